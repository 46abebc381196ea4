apiVersion: v2
name: kube-tether
description: 'An admission webhook and controller for Kubernetes: nothing outlives what it was made for'
type: application
# `npm run manifests` copies these two from package.json.
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.30.0-0'

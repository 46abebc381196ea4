{{- /* docs/security.md gives the reason for each right. policy.yaml confines them. */ -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kube-tether.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-tether
  {{- with include "kube-tether.heldKinds" . | fromJsonArray }}
  annotations:
    kube-tether.io/held-kinds: {{ join "," . | quote }}
  {{- end }}
  labels:
    {{- include "kube-tether.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces, nodes]
    verbs: [get, list, watch]

  # Pods and parents.
  - apiGroups: [""]
    resources: [pods, replicationcontrollers]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  # For pending-action=fail-fast, which any namespace may ask for.
  - apiGroups: [batch]
    resources: [jobs/status]
    verbs: [patch]
  {{- if include "kube-tether.usesConstraints" . }}
  # OpenShift checks a pod again at each patch. No name is given, since a pod can require any constraint.
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    verbs: [use]
  {{- end }}

  # What can be given an owner. None is ever deleted, but OwnerReferencesPermissionEnforcement asks for that right.
  - apiGroups: [""]
    resources: [services, configmaps]
    verbs: [list, watch, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [list, watch, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch, patch, delete]
  {{- with include "kube-tether.kindRules" . | trim }}

  # lifetimeKinds and parentKinds. RBAC has no right to metadata alone.
  {{- . | nindent 2 }}
  {{- end }}

  # The history. It is made by an apply, which RBAC can limit to one name.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kube-tether-history]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    resourceNames: [v1.apps.openshift.io]
    verbs: [list, watch]

  # RBAC cannot limit a create to one name. The policy does.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [kube-tether]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-tether
  labels:
    {{- include "kube-tether.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-tether
subjects:
  - kind: ServiceAccount
    name: kube-tether
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "kube-tether.metadata" . | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kube-tether-key]
    verbs: [get]
  {{- if eq .Values.certificate.source "self" }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kube-tether-tls]
    verbs: [get, list, watch, patch]
  {{- end }}
  {{- if include "kube-tether.readsSessions" . }}
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [kube-tether-kubelet]
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "kube-tether.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kube-tether
subjects:
  - kind: ServiceAccount
    name: kube-tether
    namespace: {{ .Release.Namespace | quote }}

# Rendered from the chart by `npm run manifests`. Replace the image with the one that you pushed.
# Run `tether uninstall` before you delete these objects.
apiVersion: v1
kind: Namespace
metadata:
  name: kube-tether
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kube-tether
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: kube-tether
      app.kubernetes.io/component: server
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kube-tether
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kube-tether-kubelet
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-tether
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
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
  # OpenShift checks a pod again at each patch. No name is given, since a pod can require any constraint.
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    verbs: [use]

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

  # The history. RBAC cannot limit a create to one name.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kube-tether-history]
    verbs: [get]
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

  # RBAC cannot limit a create to one name.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [kube-tether]
    verbs: [get, list, watch, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-tether-reader
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
rules:
  # It names the service's namespace.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [kube-tether]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-tether-kubelet
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [nodes/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-tether
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-tether
subjects:
  - kind: ServiceAccount
    name: kube-tether
    namespace: "kube-tether"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-tether-reader
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-tether-reader
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-tether-kubelet
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-tether-kubelet
subjects:
  - kind: ServiceAccount
    name: kube-tether-kubelet
    namespace: "kube-tether"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kube-tether
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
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
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kube-tether-tls]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [kube-tether-kubelet]
    verbs: [create]

  # For `tether uninstall`.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kube-tether-tls, kube-tether-key]
    verbs: [delete]
  - apiGroups: [apps]
    resources: [deployments/scale]
    resourceNames: [kube-tether]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kube-tether-reader
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kube-tether]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kube-tether-pause, kube-tether-approvals, kube-tether-history]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kube-tether
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kube-tether
subjects:
  - kind: ServiceAccount
    name: kube-tether
    namespace: "kube-tether"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kube-tether-reader
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kube-tether-reader
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
apiVersion: v1
kind: Service
metadata:
  name: kube-tether
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/component: server
  ports:
    - name: reviews
      port: 443
      targetPort: reviews
    - name: metrics
      port: 8080
      targetPort: metrics
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-tether
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  revisionHistoryLimit: 3
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  selector:
    matchLabels:
      app.kubernetes.io/name: kube-tether
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        app.kubernetes.io/component: server
        app.kubernetes.io/name: kube-tether
      annotations:
        openshift.io/required-scc: restricted-v2
    spec:
      serviceAccountName: kube-tether
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kube-tether
              app.kubernetes.io/component: server
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kube-tether
              app.kubernetes.io/component: server
      containers:
        - name: server
          image: "localhost/kube-tether:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          args:
            - serve
            - "--namespace=kube-tether"
            - "--kubelet-insecure-tls=false"
            - "--log-level=info"
            - "--max-actions-per-minute=600"
            - "--port=10250"
            - "--probe-port=8080"
            - "--shutdown-delay=5s"
          ports:
            - name: reviews
              containerPort: 10250
            - name: metrics
              containerPort: 8080
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6

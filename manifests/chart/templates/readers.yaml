{{- with .Values.readers -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-tether-reader
  labels:
    {{- include "kube-tether.labels" $ | nindent 4 }}
rules:
  # It names the service's namespace.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [kube-tether]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [kube-tether, kube-tether-own-namespace, kube-tether-not-enforced, kube-tether-never-managed]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-tether-reader
  labels:
    {{- include "kube-tether.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-tether-reader
subjects:
  {{- toYaml . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kube-tether-reader
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "kube-tether.labels" $ | nindent 4 }}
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
  name: kube-tether-reader
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "kube-tether.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kube-tether-reader
subjects:
  {{- toYaml . | nindent 2 }}
{{- end }}

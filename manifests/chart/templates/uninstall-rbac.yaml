{{- /* The hook's account. No policy confines it, so that nothing can stand in its way, and it exists only while it runs. */ -}}
{{- define "kube-tether.hookMetadata" -}}
name: kube-tether-uninstall
labels:
  {{- include "kube-tether.labels" . | nindent 2 }}
annotations:
  helm.sh/hook: pre-delete
  helm.sh/hook-weight: "-1"
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
{{- end }}
{{- if .Values.uninstallHook.enabled -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "kube-tether.hookMetadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "kube-tether.hookMetadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [pods, replicationcontrollers, services, configmaps]
    verbs: [list, patch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list, patch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, patch]
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs]
    verbs: [list, patch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, patch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [list, patch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, patch]
  {{- range include "kube-tether.grantedKinds" . | fromJsonArray }}
  {{- include "kube-tether.kindRule" (dict "resource" . "verbs" "list, patch") | nindent 2 }}
  {{- end }}
  {{- if include "kube-tether.usesConstraints" . }}
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    verbs: [use]
  {{- end }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [kube-tether]
    verbs: [get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "kube-tether.hookMetadata" . | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, delete]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kube-tether-tls, kube-tether-key]
    verbs: [delete]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kube-tether-pause, kube-tether-approvals]
    verbs: [delete]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [kube-tether]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments/scale]
    resourceNames: [kube-tether]
    verbs: [patch]
{{- range $role := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata:
  {{- if eq $role "Role" }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
  {{- include "kube-tether.hookMetadata" $ | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $role }}
  name: kube-tether-uninstall
subjects:
  - kind: ServiceAccount
    name: kube-tether-uninstall
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}

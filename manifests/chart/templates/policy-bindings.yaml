{{- /*
The API server asks the policy about everybody's requests, and an answer to one of ours costs as much as a pod's delete.
So selectors keep out of its way what is frequent and needs no answer: Secrets and Leases but for our own, and the
deletes of pods under enforce. A selector has no "or", so the other deletes of pods take two bindings.
*/}}
{{- define "kube-tether.binding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ last . }}
  labels:
    {{- include "kube-tether.labels" (first .) | nindent 4 }}
spec:
  policyName: kube-tether
  validationActions: [Deny]
  matchResources:
{{- end }}
{{- if include "kube-tether.hasPolicy" . }}
{{- $own := .Release.Namespace }}
{{- $named := include "kube-tether.grantedKinds" . | fromJsonArray }}
{{- $podDeletes := `{ apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [DELETE] }` }}
{{- $ownKinds := dict "secrets" "" "leases" "coordination.k8s.io" }}
---
{{ include "kube-tether.binding" (list . "kube-tether") }}
    excludeResourceRules:
      - {{ $podDeletes }}
      {{- range $plural, $group := $ownKinds }}
      - apiGroups: [{{ quote $group }}]
        apiVersions: ["*"]
        resources: [{{ $plural }}]
        operations: {{ has (printf "%s.%s" $plural $group | trimSuffix ".") $named | ternary "[CREATE]" "[CREATE, UPDATE, DELETE]" }}
      {{- end }}
---
{{ include "kube-tether.binding" (list . "kube-tether-own-namespace") }}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ quote $own }}
    resourceRules:
      - apiGroups: ["", coordination.k8s.io]
        apiVersions: ["*"]
        resources: [secrets, leases]
        operations: [CREATE, UPDATE, DELETE]
---
{{ include "kube-tether.binding" (list . "kube-tether-not-enforced") }}
    namespaceSelector:
      matchExpressions:
        - { key: kube-tether.io/mode, operator: NotIn, values: [enforce] }
    resourceRules:
      - {{ $podDeletes }}
---
{{ include "kube-tether.binding" (list . "kube-tether-never-managed") }}
    namespaceSelector:
      matchExpressions:
        - { key: kube-tether.io/mode, operator: In, values: [enforce] }
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ list "kube-system" "kube-public" "kube-node-lease" $own | uniq | toJson }}
    resourceRules:
      - {{ $podDeletes }}
{{- end }}

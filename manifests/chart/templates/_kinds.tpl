{{/* lifetimeKinds and parentKinds, as flags and as rights. */}}

{{/* The entries of one list, as JSON: each as PLURAL or PLURAL.GROUP, which is how RBAC knows it. */}}
{{- define "kube-tether.kindList" -}}
{{- $known := dict
  "namespaces" "namespace ns" "secrets" "secret" "configmaps" "configmap cm" "services" "service svc"
  "persistentvolumeclaims" "persistentvolumeclaim pvc" "serviceaccounts" "serviceaccount sa" "endpoints" "ep"
  "resourcequotas" "resourcequota quota" "limitranges" "limitrange limits" "podtemplates" "podtemplate"
  "ingresses.networking.k8s.io" "ingress ing" "networkpolicies.networking.k8s.io" "networkpolicy netpol"
  "horizontalpodautoscalers.autoscaling" "horizontalpodautoscaler hpa" "poddisruptionbudgets.policy" "poddisruptionbudget pdb"
  "roles.rbac.authorization.k8s.io" "role" "rolebindings.rbac.authorization.k8s.io" "rolebinding"
  "leases.coordination.k8s.io" "lease" "pods" "pod po" "replicationcontrollers" "replicationcontroller rc"
  "deployments.apps" "deployment deploy" "replicasets.apps" "replicaset rs" "statefulsets.apps" "statefulset sts"
  "daemonsets.apps" "daemonset ds" "jobs.batch" "job" "cronjobs.batch" "cronjob cj" }}
{{- $builtIn := `^(pods|replicationcontrollers|\w+\.(apps|batch)|deploymentconfigs\.apps\.openshift\.io)$` }}
{{- $typed := get .Values .list }}
{{- $resources := list }}
{{- range $entry := regexFindAll `[^\s,]+` (kindIs "slice" $typed | ternary (join "," $typed) (toString $typed)) -1 }}
{{- $word := regexReplaceAll `^([^.]+)\.v\d+((alpha|beta)\d+)?(\.|$)` (lower $entry) "${1}." | trimSuffix "." }}
{{- $resource := "" }}
{{- range $full, $others := $known }}
{{- $plural := regexFind `^[^.]+` $full }}
{{- range append (splitList " " $others) $plural }}
{{- if has $word (list . (print . (trimPrefix $plural $full))) }}
{{- $resource = $full }}
{{- end }}
{{- end }}
{{- end }}
{{- $isCustom := and (regexMatch `^[a-z][a-z0-9-]*(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?){2,}$` $word) (regexMatch `^[a-z]` $entry) }}
{{- if not (or $resource $isCustom) }}
{{- fail (printf "%s: %q is not valid. Use a namespaced kind's plural and group, as in rollouts.argoproj.io, or one of Kubernetes' own, such as namespaces, secrets or pvc." $.list $entry) }}
{{- end }}
{{- if and $resource (eq $.list "parentKinds") (or (eq $resource "pods") (not (regexMatch $builtIn $resource))) }}
{{- fail (printf "parentKinds: %q is no custom resource. Put it in lifetimeKinds." $entry) }}
{{- end }}
{{- if not (regexMatch $builtIn (or $resource $word)) }}
{{- $resources = append $resources (or $resource $word) }}
{{- end }}
{{- end }}
{{- if and (eq .list "lifetimeKinds") (include "kube-tether.profilesEndNamespaces" .) }}
{{- $resources = append $resources "namespaces" }}
{{- end }}
{{- uniq $resources | toJson }}
{{- end }}

{{- define "kube-tether.kindFlags" -}}
{{- range $list := list "lifetimeKinds" "parentKinds" }}
{{- with include "kube-tether.kindList" (dict "Values" $.Values "list" $list) | fromJsonArray }}
- {{ printf "--%s=%s" (kebabcase $list) (join "," .) | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/*
The kinds that may have our finalizer, as JSON: parentKinds, and those that an earlier upgrade had there until the
service has taken it off them. The service can write its Lease, so that may only ever shorten the ClusterRole's list.
*/}}
{{- define "kube-tether.heldKinds" -}}
{{- $held := include "kube-tether.kindList" (dict "Values" .Values "list" "parentKinds") | fromJsonArray }}
{{- $role := lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" "kube-tether" }}
{{- with dig "metadata" "annotations" "kube-tether.io/held-kinds" "" $role }}
{{- $lease := lookup "coordination.k8s.io/v1" "Lease" $.Release.Namespace "kube-tether" }}
{{- $bulletin := dig "metadata" "annotations" "kube-tether.io/bulletin" "{}" $lease | fromJson }}
{{- $published := list }}
{{- range $bulletin.kinds }}
{{- if ne .role "lifetime" }}
{{- $published = append $published (printf "%s.%s" .plural .group) }}
{{- end }}
{{- end }}
{{- range splitList "," . }}
{{- if has . $published }}
{{- $held = append $held . }}
{{- end }}
{{- end }}
{{- end }}
{{- uniq $held | toJson }}
{{- end }}

{{- define "kube-tether.namedKinds" -}}
{{- $named := list }}
{{- range $list := list "lifetimeKinds" "parentKinds" }}
{{- $named = concat $named (include "kube-tether.kindList" (dict "Values" $.Values "list" $list) | fromJsonArray) }}
{{- end }}
{{- uniq $named | toJson }}
{{- end }}

{{/* The kinds besides the built-in ones that the service may write to, as JSON. */}}
{{- define "kube-tether.grantedKinds" -}}
{{- concat (include "kube-tether.namedKinds" . | fromJsonArray) (include "kube-tether.heldKinds" . | fromJsonArray) | uniq | toJson }}
{{- end }}

{{- define "kube-tether.kindRule" -}}
{{- $plural := regexFind `^[^.]+` .resource -}}
- apiGroups: [{{ trimPrefix $plural .resource | trimPrefix "." | quote }}]
  resources: [{{ $plural | quote }}]
  verbs: [{{ .verbs }}]
{{- end }}

{{- define "kube-tether.kindRules" -}}
{{- $named := include "kube-tether.namedKinds" . | fromJsonArray }}
{{- range include "kube-tether.grantedKinds" . | fromJsonArray }}
{{ include "kube-tether.kindRule" (dict "resource" . "verbs" (has . $named | ternary "get, list, watch, patch, delete" "get, list, watch, patch")) }}
{{- end }}
{{- end }}

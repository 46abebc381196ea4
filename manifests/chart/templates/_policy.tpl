{{/* On unless it is false: `helm upgrade --reuse-values` from an older chart leaves the value out. */}}
{{- define "kube-tether.hasPolicy" -}}
{{- if ne (toString (.Values.policy).enabled) "false" }}true{{ end }}
{{- end }}

{{/* The labels and annotations that others add to our writes, as JSON. OpenShift chooses a patched pod's constraint anew. */}}
{{- define "kube-tether.othersKeys" -}}
{{- $keys := (.Values.policy).othersKeys | default list }}
{{- if include "kube-tether.usesConstraints" . }}
{{- $keys = concat $keys (list "openshift.io/scc" "security.openshift.io/validated-scc-subject-type") }}
{{- end }}
{{- toJson $keys }}
{{- end }}

{{/* The keys of one map of the metadata that a write adds, changes or removes. */}}
{{- define "kube-tether.changedKeys" -}}
variables.{{ . }}.filter(k, variables.{{ . }}[?k] != variables.old{{ title . }}[?k]) +
variables.old{{ title . }}.filter(k, !(k in variables.{{ . }}))
{{- end }}

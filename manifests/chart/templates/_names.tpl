{{/* Names are fixed: a cluster has one installation, and the service and `tether uninstall` find it by name. */}}

{{- define "kube-tether.labels" -}}
app.kubernetes.io/name: kube-tether
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "kube-tether.metadata" -}}
name: kube-tether
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "kube-tether.labels" . | nindent 2 }}
{{- end }}

{{- define "kube-tether.selector" -}}
app.kubernetes.io/name: kube-tether
app.kubernetes.io/component: server
{{- end }}

{{/* A published chart names its image in Chart.yaml. In values.yaml, --reuse-values would keep the old one. */}}
{{- define "kube-tether.image" -}}
{{- $image := .Values.image }}
{{- $published := index (.Chart.Annotations | default dict) "kube-tether.io/image" | default "" }}
{{- $repository := $image.repository | default (splitList "@" $published | first) }}
{{- $_ := required "image.repository is required: this chart is not a published one, so say where you pushed the image" $repository }}
{{- $tag := $image.tag | default .Chart.AppVersion }}
{{- if $image.digest }}
{{- printf "%s@%s" $repository $image.digest }}
{{- else if not (or $image.repository $image.tag) }}
{{- $published }}
{{- else }}
{{- printf "%s:%v" $repository (kindIs "string" $tag | ternary $tag (int64 $tag)) }}
{{- end }}
{{- end }}

{{/* The Secret to mount, if the service does not issue its own certificate. */}}
{{- define "kube-tether.mountedSecret" -}}
{{- if eq .Values.certificate.source "cert-manager" -}}
kube-tether-serving
{{- else if eq .Values.certificate.source "secret" }}
{{- required "certificate.secretName is required when certificate.source is secret" .Values.certificate.secretName }}
{{- end }}
{{- end }}

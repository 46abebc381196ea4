{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "kube-tether.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kube-tether
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "kube-tether.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- $docs := .Values.prometheusRule.docsUrl | default "docs" | trimSuffix "/" }}
  {{- .Files.Get "files/alerts.yaml" | replace "runbook_url: docs/" (printf "runbook_url: %s/" $docs) | trim | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-tether-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "kube-tether.labels" . | fromYaml) .Values.dashboard.labels | toYaml | nindent 4 }}
data:
  kube-tether.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}

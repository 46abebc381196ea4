{{- if .Values.uninstallHook.enabled -}}
apiVersion: batch/v1
kind: Job
metadata:
  name: kube-tether-uninstall
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kube-tether.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels:
        {{- $own := dict "app.kubernetes.io/name" "kube-tether" "app.kubernetes.io/component" "uninstall" }}
        {{- merge $own .Values.podLabels | toYaml | nindent 8 }}
      {{- with include "kube-tether.podAnnotations" (dict "Values" .Values "hostNetwork" false) }}
      annotations:
        {{- . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: kube-tether-uninstall
      {{- include "kube-tether.podSpec" . | nindent 6 }}
      {{- with .Values.affinity.nodeAffinity }}
      affinity:
        nodeAffinity:
          {{- toYaml . | nindent 10 }}
      {{- end }}
      restartPolicy: Never
      containers:
        - name: uninstall
          {{- include "kube-tether.container" . | nindent 10 }}
          {{- with .Values.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          args: [uninstall, --yes, --namespace, {{ .Release.Namespace | quote }}]
{{- end }}

{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "kube-tether.metadata" . | nindent 2 }}
spec:
  # The uninstall hook's pod too.
  podSelector:
    matchLabels:
      app.kubernetes.io/name: kube-tether
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: {{ .Values.server.port }}
      {{- with $policy.reviewsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    - ports:
        - port: {{ .Values.server.probePort }}
      {{- with $policy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  egress:
    - ports:
        {{- range $policy.apiServerPorts }}
        - port: {{ . }}
        {{- end }}
      {{- with $policy.apiServer }}
      to:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if or $policy.kubelets (include "kube-tether.readsSessions" .) }}
    - ports:
        - port: {{ $policy.kubeletPort | default 10250 }}
      {{- with $policy.kubelets }}
      to:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
    {{- if or $policy.receivers (include "kube-tether.receivers" .) }}
    - ports:
        {{- range $policy.receiverPorts | default (list 443 9093) }}
        - port: {{ . }}
        {{- end }}
      {{- with $policy.receivers }}
      to:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    # A receiver has a name to look up. OpenShift's DNS pods listen on 5353.
    - ports:
        {{- range list 53 5353 }}
        - { port: {{ . }}, protocol: UDP }
        - { port: {{ . }}, protocol: TCP }
        {{- end }}
    {{- end }}
{{- end }}

{{/* The addresses for messages, as variables: a command line shows in every list of a node's processes. */}}

{{- define "kube-tether.receivers" -}}
{{- range $key, $variable := dict "notifyUrl" "TETHER_NOTIFY_URL" "alertmanagerUrl" "TETHER_ALERTMANAGER_URL" }}
{{- $url := get $.Values.server $key | default "" | trim }}
{{- $secret := get $.Values.server (printf "%sSecret" $key) | default dict }}
{{- if and $url $secret.name }}
{{- fail (printf "server.%s and server.%sSecret are both set. Use one." $key $key) }}
{{- else if $secret.name }}
- name: {{ $variable }}
  valueFrom:
    secretKeyRef:
      name: {{ quote $secret.name }}
      key: {{ $secret.key | default "url" | quote }}
{{- else if $url }}
{{- if not (regexMatch `(?i)^https?://[^\s/?#]\S*$` $url) }}
{{- fail (printf "server.%s is not valid. Use one URL that begins with https:// or http://." $key) }}
{{- end }}
- name: {{ $variable }}
  value: {{ replace "$" "$$" $url | quote }}
{{- end }}
{{- end }}
{{- end }}

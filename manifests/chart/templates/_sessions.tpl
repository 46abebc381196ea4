{{/* On unless switched off: `--reuse-values` after a chart that had no such value gives none. */}}
{{- define "kube-tether.readsSessions" -}}
{{- if dig "readSessions" true (.Values.kubelet | default dict) }}
{{- true }}
{{- else }}
{{- $places := dict "settings" (.Values.settings | default dict) }}
{{- range $name, $profile := include "kube-tether.profiles" . | fromJson }}
{{- $_ := set $places (printf "profiles.%s.settings" $name) $profile.settings }}
{{- end }}
{{- range $place, $settings := $places }}
{{- if not (has (get $settings "detached-ttl" | toString | trim | lower) (list "" "never" "forever")) }}
{{- fail (printf "%s.detached-ttl needs kubelet.readSessions: without it no kubelet can be read" $place) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "kube-tether.kubeletCa" -}}
{{- with dig "ca" "" (.Values.kubelet | default dict) }}
{{- $certificates := regexFindAll `-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----` (replace "\r" "" .) -1 }}
{{- if not $certificates }}
{{- fail "kubelet.ca holds no certificate in PEM. Give the file's content: --set-file kubelet.ca=ca.crt" }}
{{- end }}
{{- join "\n" $certificates }}
{{- end }}
{{- end }}

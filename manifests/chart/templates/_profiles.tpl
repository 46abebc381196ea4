{{/* The profiles as JSON, checked as src/model/profile-values.ts checks them. */}}
{{- define "kube-tether.profiles" -}}
{{- $profiles := dict }}
{{- range $name, $typed := .Values.profiles }}
{{- if not (kindIs "invalid" $typed) }}
{{- if not (regexMatch `(?i)^[a-z0-9]([-\w.]{0,61}[a-z0-9])?$` $name) }}
{{- fail (printf "profiles: %q is not valid: a profile's name is the value of a label. Use up to 63 letters, digits, hyphens, underscores and dots, with a letter or digit at each end." $name) }}
{{- end }}
{{- $_ := set $profiles $name (include "kube-tether.profile" (dict "at" (print "profiles." $name) "typed" $typed) | fromJson) }}
{{- end }}
{{- end }}
{{- if gt (len $profiles) 50 }}
{{- fail "profiles has more than 50 profiles." }}
{{- end }}
{{- toJson $profiles }}
{{- end }}

{{- define "kube-tether.profile" -}}
{{- $at := .at }}
{{- $keys := include "kube-tether.profileKeys" . | splitList " " }}
{{- if not (kindIs "map" .typed) }}
{{- fail (printf "%s is no map. Give it names, mode and settings." $at) }}
{{- end }}
{{- range $field, $_ := omit .typed "names" "mode" "settings" }}
{{- fail (printf "%s takes no %q. %s" $at $field (has $field $keys | ternary "Put it under settings." "Use names, mode or settings.")) }}
{{- end }}

{{- $names := regexFindAll `[^\s,]+` (include "kube-tether.text" (dict "name" (print $at ".names") "value" .typed.names)) -1 }}
{{- if gt (len $names) 20 }}
{{- fail (printf "%s has more than 20 names." $at) }}
{{- end }}
{{- range $names }}
{{- if not (regexMatch `^[a-z0-9*]([-a-z0-9*]{0,61}[a-z0-9*])?$` .) }}
{{- fail (printf "%s.names: %q is not valid: no Namespace has such a name. Use lower-case letters, digits and hyphens, and * for any text, as in pr-*." $at .) }}
{{- end }}
{{- end }}
{{- $mode := include "kube-tether.text" (dict "name" (print $at ".mode") "value" .typed.mode) | lower }}
{{- if not (has $mode (list "" "audit" "enforce")) }}
{{- fail (printf "%s.mode: %q is not valid. Use audit or enforce." $at (eq $mode "false" | ternary "off" $mode)) }}
{{- else if and $names (not $mode) }}
{{- fail (printf "%s has names, and so needs a mode for those Namespaces: audit or enforce." $at) }}
{{- else if and $mode (not $names) }}
{{- fail (printf "%s has a mode and no names to give it to. Add names, or leave the mode out." $at) }}
{{- end }}

{{- if not (has (kindOf .typed.settings) (list "map" "invalid")) }}
{{- fail (printf "%s.settings is no map. Give it each value under its key, as in idle-ttl: 3d." $at) }}
{{- end }}
{{- $settings := dict }}
{{- range $key, $value := .typed.settings }}
{{- if not (has $key $keys) }}
{{- fail (printf "%s.settings takes no %q. Use one of: %s." $at $key (join ", " $keys)) }}
{{- end }}
{{- with include "kube-tether.checked" (dict "name" (printf "%s.settings.%s" $at $key) "as" (print "settings." $key) "value" $value) }}
{{- $_ := set $settings $key . }}
{{- end }}
{{- end }}
{{- toJson (empty $names | ternary (dict "settings" $settings) (dict "names" $names "mode" $mode "settings" $settings)) }}
{{- end }}

{{/* Not empty if a profile gives a Namespace a lifetime, which makes namespaces one of the lifetimeKinds. */}}
{{- define "kube-tether.profilesEndNamespaces" -}}
{{- range include "kube-tether.profiles" . | fromJson }}
{{- range pick .settings "ttl" "idle-ttl" }}
{{- if not (has (lower .) (list "never" "forever")) }}true{{ end }}
{{- end }}
{{- end }}
{{- end }}

{{/* The server's flags. A value that it would refuse fails here, by name, and not later in a crashing pod. */}}

{{- define "kube-tether.flags" -}}
{{- $groups := dict "server" (omit .Values.server "notifyUrl" "notifyUrlSecret" "alertmanagerUrl" "alertmanagerUrlSecret") "settings" .Values.settings }}
{{- if eq .Values.certificate.source "self" }}
{{- $_ := set $groups "certificate" (pick .Values.certificate "validity") }}
{{- end }}
{{- /* Kubernetes reads $(NAME) in an argument as a variable, and $$ as $. */}}
{{- range $group, $values := $groups }}
{{- range $key, $value := $values }}
{{- $name := printf "%s.%s" $group $key }}
{{- with include "kube-tether.checked" (dict "name" $name "as" $name "value" $value) }}
- {{ printf "--%s=%s" (eq $key "validity" | ternary "cert-validity" (kebabcase $key)) (eq $key "contact" | ternary (replace "$" "$$" .) .) | quote }}
{{- end }}
{{- end }}
{{- end }}
{{- include "kube-tether.kindFlags" . }}
{{- with include "kube-tether.profiles" . | fromJson }}
- {{ toJson . | replace "$" "$$" | print "--profiles=" | quote }}
{{- end }}
{{- end }}

{{/* A value as text. YAML reads a bare 25 or off as a number or a boolean. A list is its items with commas between. */}}
{{- define "kube-tether.text" -}}
{{- $items := list }}
{{- range kindIs "slice" .value | ternary .value (list .value) }}
{{- if or (kindIs "map" .) (kindIs "slice" .) }}
{{- fail (printf "%s is not valid: it is no text, and no list of texts." $.name) }}
{{- else if kindIs "float64" . }}
{{- $items = append $items (toJson .) }}
{{- else if not (kindIs "invalid" .) }}
{{- $items = append $items (toString .) }}
{{- end }}
{{- end }}
{{- join ", " $items | trim }}
{{- end }}

{{/* The text of the value `name`, checked as the value `as`. Empty if it is unset. */}}
{{- define "kube-tether.checked" -}}
{{- $choices := dict
  "server.logLevel" (list "debug" "info" "warn" "warning" "error" "silent")
  "server.kubeletInsecureTls" (list "true" "false")
  "settings.pending-action" (list "auto" "fail-fast" "fail" "report")
  "settings.auto-owner" (list "run" "all" "off")
  "settings.teardown" (list "on" "off")
  "settings.ignore" (list "true" "false") }}
{{- $brakes := list "settings.brake" "server.clusterBrake" }}
{{- $off := dict "false" "off" }}
{{- $asTyped := dict "settings.auto-owner" $off "settings.teardown" (dict "true" "on" "false" "off") "settings.sleep" $off "settings.brake" $off "server.clusterBrake" $off }}
{{- $plain := list "server.port" "server.probePort" "server.bindAddress" "server.maxActionsPerMinute" }}
{{- $text := include "kube-tether.text" . }}
{{- $text = dig .as $text $text $asTyped }}
{{- $typed := dict "name" .name "text" $text }}
{{- if not $text }}
{{- else if hasKey $choices .as }}
{{- if not (has (lower $text) (get $choices .as)) }}
{{- fail (printf "%s: %q is not valid. Use one of: %s." .name $text (get $choices .as | join ", ")) }}
{{- end }}
{{- else if has .as $brakes }}
{{- if not (regexMatch `(?i)^(off|0*(\d{1,6}|1000000))$` $text) }}
{{- fail (printf "%s: %q is not valid. Use a whole number such as 25, or off." .name $text) }}
{{- end }}
{{- else if eq .as "server.reviewTimeout" }}
{{- if not (regexMatch `(?i)^([1-9]|[12]\d|30) *s(ecs?|econds?)?$` $text) }}
{{- fail (printf "%s: %q is not valid. Use whole seconds from 1s to 30s." .name $text) }}
{{- end }}
{{- else if eq .as "settings.finished-owners" }}
{{- if or (gt (len $text) 1000) (not (regexMatch `(?i)^[\s,]*([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\.?([\s,]+|$))+$` $text)) }}
{{- fail (printf "%s: %q is not valid. Use a list of kinds such as Workflow.argoproj.io, Pod; or none." .name $text) }}
{{- end }}
{{- else if eq .as "settings.ceilings" }}
{{- include "kube-tether.checkCeilings" $typed }}
{{- else if eq .as "settings.default-ttl" }}
{{- include "kube-tether.checkDefaultTtl" $typed }}
{{- else if eq .as "settings.contact" }}
{{- if not (regexMatch `(?s)^.{1,200}$` $text) }}
{{- fail (printf "%s is not valid: it is longer than 200 characters." .name) }}
{{- end }}
{{- else if and (eq .as "settings.sleep") (has (lower $text) (list "off" "false")) }}
{{- else if has .as (list "settings.expiry-notice" "settings.sleep") }}
{{- include "kube-tether.checkDuration" $typed }}
{{- else if and (hasSuffix "ttl" .as) (eq (lower $text) "forever") }}
{{- else if not (or (has .as $plain) (and (hasPrefix "settings." .as) (eq (lower $text) "never"))) }}
{{- include "kube-tether.checkDuration" $typed }}
{{- end }}
{{- $text }}
{{- end }}

{{/* Checks the durations of what src/model/default-ttl.ts accepts. Which kinds there are takes a cluster to say. */}}
{{- define "kube-tether.checkDefaultTtl" -}}
{{- range $typed := regexSplit `[\n\r;]` (regexReplaceAll `(?i)[,\s]([a-z][\w./-]*\s*[=:])` .text "\n$1") -1 }}
{{- $value := regexReplaceAll `(?i)^[a-z][\w.-]*\s*=` (trimAll ", \t" $typed) "" | trim }}
{{- if and (trimAll ", \t" $typed) (not (has (lower $value) (list "never" "forever" "none"))) }}
{{- include "kube-tether.checkDuration" (dict "name" $.name "text" $value) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Accepts what src/model/ceilings.ts accepts. */}}
{{- define "kube-tether.checkCeilings" -}}
{{- $keys := include "kube-tether.cappedKeys" . | splitList " " }}
{{- $seen := list }}
{{- $lines := regexReplaceAll `(?i)[,\s]([a-z][\w./-]*\s*[=:])` .text "\n$1" }}
{{- range $typed := eq (lower .text) "none" | ternary list (regexSplit `[\n\r;]` $lines -1) }}
{{- with $entry := trimAll ", \t" $typed }}
{{- $key := regexFind `^[^=]*` $entry | trim | lower | trimPrefix "kube-tether.io/" }}
{{- $value := regexReplaceAll `^[^=]*=?` $entry "" | trim }}
{{- if has $key $seen }}
{{- fail (printf "%s: it has %s twice." $.name $key) }}
{{- else if has $key $keys }}
{{- include "kube-tether.checkDuration" (dict "name" (printf "%s, in %s" $.name $key) "text" $value) }}
{{- else if not (and (eq $key "ignore") (eq (lower $value) "false")) }}
{{- fail (printf "%s: %q is not valid. Use ignore=false, or KEY=DURATION with one of: %s." $.name $entry (join ", " $keys)) }}
{{- end }}
{{- $seen = append $seen $key }}
{{- end }}
{{- end }}
{{- end }}

{{/* Accepts what src/base/duration.ts accepts. */}}
{{- define "kube-tether.checkDuration" -}}
{{- $units := dict
  "ns" 0.000000001 "us|µs|μs" 0.000001 "ms|msecs?|milliseconds?" 0.001 "s|secs?|seconds?" 1 "m|mins?|minutes?" 60
  "h|hrs?|hours?" 3600 "d|days?" 86400 "w|wks?|weeks?" 604800 }}
{{- $term := `(\d+(\.\d*)?|\.\d+)\s*\pL+` }}
{{- $valid := regexMatch (printf `(?i)^\+?%s(([\s,]+(and\s+)?)?%s)*$` $term $term) .text }}
{{- $seconds := 0.0 }}
{{- range $each := regexFindAll $term .text -1 }}
{{- $unit := regexFind `\pL+` $each }}
{{- $size := 0 }}
{{- range $spellings, $length := $units }}
{{- if regexMatch (printf "^(%s)$" $spellings) (lower $unit) }}
{{- $size = $length }}
{{- end }}
{{- end }}
{{- $valid = and $valid $size (ne $unit "M") }}
{{- $seconds = addf $seconds (mulf (regexFind `[\d.]+` $each) $size) }}
{{- end }}
{{- $isValidity := eq .name "certificate.validity" }}
{{- if or (not $valid) (le $seconds 0.0) (gt $seconds 315619200.0) (and $isValidity (lt $seconds 60.0)) }}
{{- $least := $isValidity | ternary "of a minute or more" "above zero" }}
{{- fail (printf "%s: %q is not valid. Use a duration with a unit, %s and up to ten years, such as 90s, 10m, 1h30m or 2d." .name .text $least) }}
{{- end }}
{{- end }}

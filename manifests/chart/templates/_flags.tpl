{{/* The server's flags. A value that it would refuse fails here, by name, and not later in a crashing pod. */}}

{{- define "kube-tether.flags" -}}
{{- $choices := dict
  "server.logLevel" (list "debug" "info" "warn" "warning" "error" "silent")
  "server.kubeletInsecureTls" (list "true" "false")
  "settings.pending-action" (list "auto" "fail-fast" "fail" "report")
  "settings.auto-owner" (list "run" "all" "off")
  "settings.teardown" (list "on" "off")
  "settings.ignore" (list "true" "false") }}
{{- /* YAML reads a bare on or off as a boolean. */}}
{{- $asTyped := dict "settings.auto-owner" (dict "false" "off") "settings.teardown" (dict "true" "on" "false" "off") "settings.sleep" (dict "false" "off") }}
{{- $brakes := list "settings.brake" "server.clusterBrake" }}
{{- $plain := list "server.port" "server.probePort" "server.bindAddress" "server.maxActionsPerMinute" }}
{{- $groups := dict "server" (omit .Values.server "notifyUrl" "notifyUrlSecret" "alertmanagerUrl" "alertmanagerUrlSecret") "settings" .Values.settings }}
{{- if eq .Values.certificate.source "self" }}
{{- $_ := set $groups "certificate" (pick .Values.certificate "validity") }}
{{- end }}
{{- range $group, $values := $groups }}
{{- range $key, $value := $values }}
{{- $name := printf "%s.%s" $group $key }}
{{- $text := kindIs "slice" $value | ternary (join ", " $value) (toString $value) | trim }}
{{- $text = dig $name $text $text $asTyped }}
{{- if $text }}
{{- if hasKey $choices $name }}
{{- if not (has (lower $text) (get $choices $name)) }}
{{- fail (printf "%s: %q is not valid. Use one of: %s." $name $text (get $choices $name | join ", ")) }}
{{- end }}
{{- else if has $name $brakes }}
{{- $text = kindIs "float64" $value | ternary (printf "%.0f" $value) (eq $text "false" | ternary "off" $text) }}
{{- if not (regexMatch `(?i)^(off|0*(\d{1,6}|1000000))$` $text) }}
{{- fail (printf "%s: %q is not valid. Use a whole number such as 25, or off." $name $text) }}
{{- end }}
{{- else if eq $name "server.reviewTimeout" }}
{{- if not (regexMatch `(?i)^([1-9]|[12]\d|30) *s(ecs?|econds?)?$` $text) }}
{{- fail (printf "%s: %q is not valid. Use whole seconds from 1s to 30s." $name $text) }}
{{- end }}
{{- else if eq $name "settings.finished-owners" }}
{{- if or (gt (len $text) 1000) (not (regexMatch `(?i)^[\s,]*([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\.?([\s,]+|$))+$` $text)) }}
{{- fail (printf "%s: %q is not valid. Use a list of kinds such as Workflow.argoproj.io, Pod; or none." $name $text) }}
{{- end }}
{{- else if eq $name "settings.ceilings" }}
{{- include "kube-tether.checkCeilings" $text }}
{{- else if eq $name "settings.default-ttl" }}
{{- include "kube-tether.checkDefaultTtl" $text }}
{{- else if eq $name "settings.contact" }}
{{- if not (regexMatch `(?s)^.{1,200}$` $text) }}
{{- fail "settings.contact is not valid: it is longer than 200 characters." }}
{{- end }}
{{- /* Kubernetes reads $(NAME) in an argument as a variable. */}}
{{- $text = replace "$" "$$" $text }}
{{- else if and (eq $name "settings.sleep") (has (lower $text) (list "off" "false")) }}
{{- else if has $name (list "settings.expiry-notice" "settings.sleep") }}
{{- include "kube-tether.checkDuration" (dict "name" $name "text" $text) }}
{{- else if and (hasSuffix "ttl" $key) (eq (lower $text) "forever") }}
{{- else if not (or (has $name $plain) (and (eq $group "settings") (eq (lower $text) "never"))) }}
{{- include "kube-tether.checkDuration" (dict "name" $name "text" $text) }}
{{- end }}
- {{ printf "--%s=%s" (eq $key "validity" | ternary "cert-validity" (kebabcase $key)) $text | quote }}
{{- end }}
{{- end }}
{{- end }}
{{- include "kube-tether.kindFlags" . }}
{{- end }}

{{/* Checks the durations of what src/model/default-ttl.ts accepts. Which kinds there are takes a cluster to say. */}}
{{- define "kube-tether.checkDefaultTtl" -}}
{{- range $typed := regexSplit `[\n\r;]` (regexReplaceAll `(?i)[,\s]([a-z][\w./-]*\s*[=:])` . "\n$1") -1 }}
{{- $value := regexReplaceAll `(?i)^[a-z][\w.-]*\s*=` (trimAll ", \t" $typed) "" | trim }}
{{- if and (trimAll ", \t" $typed) (not (has (lower $value) (list "never" "forever" "none"))) }}
{{- include "kube-tether.checkDuration" (dict "name" "settings.default-ttl" "text" $value) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Accepts what src/model/ceilings.ts accepts. */}}
{{- define "kube-tether.checkCeilings" -}}
{{- $keys := list "pending-timeout" "image-timeout" "init-timeout" "scratch-ttl" "detached-ttl" "creations-ttl" "finished-ttl" "job-ttl" "failed-ttl" "teardown-timeout" "ttl" "idle-ttl" "sleep" "expiry-notice" }}
{{- $seen := list }}
{{- $lines := regexReplaceAll `(?i)[,\s]([a-z][\w./-]*\s*[=:])` . "\n$1" }}
{{- range $typed := eq (lower .) "none" | ternary list (regexSplit `[\n\r;]` $lines -1) }}
{{- with $entry := trimAll ", \t" $typed }}
{{- $key := regexFind `^[^=]*` $entry | trim | lower | trimPrefix "kube-tether.io/" }}
{{- $value := regexReplaceAll `^[^=]*=?` $entry "" | trim }}
{{- if has $key $seen }}
{{- fail (printf "settings.ceilings: it has %s twice." $key) }}
{{- else if has $key $keys }}
{{- include "kube-tether.checkDuration" (dict "name" (printf "settings.ceilings, in %s" $key) "text" $value) }}
{{- else if not (and (eq $key "ignore") (eq (lower $value) "false")) }}
{{- fail (printf "settings.ceilings: %q is not valid. Use ignore=false, or KEY=DURATION with one of: %s." $entry (join ", " $keys)) }}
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

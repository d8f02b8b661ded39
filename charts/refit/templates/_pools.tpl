{{- /* Mirrors deploy/templates/pools.star. Each takes a list of a pool and the pools before it. */}}

{{- define "refit.checkPool" }}
  {{- $pool := first . }}
  {{- $at := printf "value agent.pools[%d]" (len (last .)) }}
  {{- $driver := lower $pool.driver }}
  {{- $command := $pool.command }}
  {{- range last . }}
    {{- if eq .name $pool.name }}
      {{- fail (print $at ".name must differ from that of every other pool") }}
    {{- end }}
  {{- end }}
  {{- if and (eq $driver "bottlerocket") (trim $pool.rebootCommand) }}
    {{- fail (print $at ".rebootCommand is not for the driver bottlerocket") }}
  {{- else if and (not (eq $driver "auto" "bottlerocket")) $pool.bottlerocket.ignoreWaves }}
    {{- fail (print $at ".bottlerocket needs the driver bottlerocket or auto") }}
  {{- else if and (not (eq $driver "auto" "sentinel")) (or $pool.sentinel.file $pool.sentinel.timeout (trim $pool.sentinel.command)) }}
    {{- fail (print $at ".sentinel needs the driver sentinel or auto") }}
  {{- else if and $pool.sentinel.file (trim $pool.sentinel.command) }}
    {{- fail (print $at ".sentinel must have a file or a command, not both") }}
  {{- else if and (ne $driver "command") (values $command | join "" | trim) }}
    {{- fail (print $at ".command needs the driver command") }}
  {{- else if and (eq $driver "command") (not (or $command.recipe (and (trim $command.check) (trim $command.apply)))) }}
    {{- fail (print $at ".command must have a recipe, or check and apply") }}
  {{- end }}
{{- end }}

{{- define "refit.poolAffinity" }}
  {{- $pool := first . }}
  {{- $required := "requiredDuringSchedulingIgnoredDuringExecution" }}
  {{- $opposites := dict "In" "NotIn" "NotIn" "In" "Exists" "DoesNotExist" "DoesNotExist" "Exists" }}
  {{- $ownHosts := dict "key" "eks.amazonaws.com/compute-type" "operator" "NotIn" "values" (list "fargate" "auto") }}
  {{- $labels := $pool.nodeSelector | default dict }}
  {{- $affinity := $pool.affinity | default dict | deepCopy }}
  {{- $terms := list }}
  {{- range dig "nodeAffinity" $required "nodeSelectorTerms" list $affinity | default (list dict) }}
    {{- $terms = append $terms (set . "matchExpressions" (append (.matchExpressions | default list) $ownHosts)) }}
  {{- end }}

  {{- range $index, $earlier := last . }}
    {{- $apart := false }}
    {{- $labelMisses := list }}
    {{- range $key, $value := $earlier.nodeSelector }}
      {{- if not (hasKey $labels $key) }}
        {{- $labelMisses = append $labelMisses (list "matchExpressions" (dict "key" $key "operator" "NotIn" "values" (list $value))) }}
      {{- else if ne (get $labels $key) $value }}
        {{- $apart = true }}
      {{- end }}
    {{- end }}
    {{- if $apart }}{{ continue }}{{ end }}

    {{- range $theirs := dig "nodeAffinity" $required "nodeSelectorTerms" list ($earlier.affinity | default dict) | default (list dict) }}
      {{- $misses := $labelMisses }}
      {{- range $field := list "matchExpressions" "matchFields" }}
        {{- range get $theirs $field | default list }}
          {{- if not (hasKey $opposites .operator) }}
            {{- fail (printf "value agent.pools[%d].affinity must not use Gt or Lt, or later pools cannot leave its nodes out" $index) }}
          {{- end }}
          {{- $misses = append $misses (list $field (set (deepCopy .) "operator" (get $opposites .operator))) }}
        {{- end }}
      {{- end }}
      {{- $narrowed := list }}
      {{- range $term := $terms }}
        {{- range $misses }}
          {{- $narrowed = append $narrowed (set (deepCopy $term) (first .) (append (get $term (first .) | default list) (last .))) }}
        {{- end }}
      {{- end }}
      {{- $terms = $narrowed }}
      {{- if gt (len $terms) 256 }}
        {{- fail (printf "value agent.pools[%d] is too hard for later pools to leave out: select all pools by different values of one label" $index) }}
      {{- end }}
    {{- end }}
    {{- if not $terms }}
      {{- fail (printf "value agent.pools[%d] would get no node, because the pool %s comes first and selects them all" (len (last $)) $earlier.name) }}
    {{- end }}
  {{- end }}
  {{- set $affinity "nodeAffinity" (set ($affinity.nodeAffinity | default dict) $required (dict "nodeSelectorTerms" $terms)) | toYaml }}
{{- end }}

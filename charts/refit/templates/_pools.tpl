{{- /*
These two do for Helm what deploy/templates/pools.star does for ytt: change both.
Its comments explain them, and TestHelmRendersWhatYttDoes compares the results.
*/}}

{{- /* Takes the root. Returns the pools as JSON, each with its defaults and its index. */}}
{{- define "refit.pools" }}
  {{- $pools := list }}
  {{- range $index, $given := .Values.agent.pools | default (list (dict "name" "default")) }}
    {{- range $pools }}
      {{- if eq .name $given.name }}
        {{- fail (printf "value agent.pools[%d].name must differ from that of every other pool" $index) }}
      {{- end }}
    {{- end }}
    {{- $pools = append $pools (mergeOverwrite (include "refit.poolDefaults" $ | fromYaml) $given (dict "index" $index)) }}
  {{- end }}
  {{- toJson $pools }}
{{- end }}

{{- /* Takes a list of the root and a pool's index. Returns the pool's affinity as JSON. */}}
{{- define "refit.poolAffinity" }}
  {{- $pools := include "refit.pools" (first .) | fromJsonArray }}
  {{- $pool := index $pools (last .) }}
  {{- $required := "requiredDuringSchedulingIgnoredDuringExecution" }}
  {{- $opposites := dict "In" "NotIn" "NotIn" "In" "Exists" "DoesNotExist" "DoesNotExist" "Exists" }}
  {{- $notManagedByAWS := dict "key" "eks.amazonaws.com/compute-type" "operator" "NotIn" "values" (list "fargate" "auto") }}
  {{- $labels := $pool.nodeSelector | default dict }}
  {{- $affinity := $pool.affinity | default dict | deepCopy }}
  {{- $terms := list }}
  {{- range dig "nodeAffinity" $required "nodeSelectorTerms" list $affinity | default (list dict) }}
    {{- $terms = append $terms (set . "matchExpressions" (append (.matchExpressions | default list) $notManagedByAWS)) }}
  {{- end }}

  {{- range $index, $earlier := slice $pools 0 (last .) }}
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
            {{- fail (printf "value agent.pools[%d].affinity must not use Gt or Lt, because later pools could not exclude its nodes" $index) }}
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
        {{- fail (printf "value agent.pools[%d] is too hard for later pools to exclude, as that takes more than 256 node selector terms: give every pool a nodeSelector with a different value of the same label" $index) }}
      {{- end }}
    {{- end }}
    {{- if not $terms }}
      {{- fail (printf "value agent.pools[%d] would get no node, because the pool %s comes first and selects all of its nodes: put the narrower pool first" (last $) $earlier.name) }}
    {{- end }}
  {{- end }}
  {{- set $affinity "nodeAffinity" (set ($affinity.nodeAffinity | default dict) $required (dict "nodeSelectorTerms" $terms)) | toJson }}
{{- end }}

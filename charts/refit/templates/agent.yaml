{{- $values := .Values }}
{{- $agent := $values.agent }}
{{- $earlier := list }}
{{- range $agent.pools | default (list (dict "name" "default")) }}
{{- $pool := mergeOverwrite (include "refit.poolDefaults" $ | fromYaml) . }}
{{- include "refit.checkPool" (list $pool $earlier) }}
{{- $access := include "refit.hostAccess" $pool | fromYaml }}
{{- $labels := set (include "refit.labels" "agent" | fromYaml) "refit.dev/agent-pool" $pool.name | toYaml }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: refit-agent{{ if ne $pool.name "default" }}-{{ $pool.name }}{{ end }}
  namespace: {{ quote $values.namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        {{- $labels | nindent 8 }}
        {{- with $values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: refit-agent
      automountServiceAccountToken: false
      {{- include "refit.podBasics" (list $values $agent.priorityClassName $pool.nodeSelector) | nindent 6 }}
      {{- if $values.hostNetwork }}
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- if $access.hostPID }}
      hostPID: true
      {{- end }}
      affinity:
        {{- include "refit.poolAffinity" (list $pool $earlier) | nindent 8 }}
      tolerations:
      {{- $pool.tolerations | default (list (dict "operator" "Exists")) | toYaml | nindent 6 }}
      containers:
      - name: agent
        image: {{ quote $values.image }}
        imagePullPolicy: {{ $values.imagePullPolicy }}
        command: [/refit-agent]
        env:
        - {name: GOMAXPROCS, value: "1"}
        args:
        {{- include "refit.busClientFlags" . | nindent 8 }}
        - --state-dir=/var/lib/refit
        - --host-root=/host
        {{- range list
          (list "driver" (lower $pool.driver))
          (list "check-interval" $pool.checkInterval)
          (list "reboot-command" $pool.rebootCommand)
          (list "sentinel-file" $pool.sentinel.file)
          (list "sentinel-command" $pool.sentinel.command)
          (list "recipe" (lower $pool.command.recipe))
          (list "check-command" $pool.command.check)
          (list "stage-command" $pool.command.stage)
          (list "apply-command" $pool.command.apply)
          (list "command-timeout" (or $pool.command.timeout $pool.sentinel.timeout)) }}
        {{- if trim (last .) }}
        - {{ printf "--%s=%s" (first .) (last . | trim | replace "$" "$$") | quote }}
        {{- end }}
        {{- end }}
        {{- range $access.flags }}
        - {{ . }}
        {{- end }}
        {{- if and (ne (lower $pool.driver) "bottlerocket") (not (trim $pool.rebootCommand)) }}
        - {{ if $access.flags }}--reboot-command=systemctl reboot{{ else }}--reboot-signal=SIGRTMIN+5{{ end }}
        {{- end }}
        {{- if $pool.bottlerocket.ignoreWaves }}
        - --ignore-waves
        {{- end }}
        {{- if $agent.probes.enabled }}
        - --probe-dns=resolv.conf
        - --probe-address=$(KUBERNETES_SERVICE_HOST):$(KUBERNETES_SERVICE_PORT)
        {{- range $agent.probes.addresses }}
        - --probe-address={{ . }}
        {{- end }}
        {{- end }}
        {{- include "refit.logFlags" $values | nindent 8 }}
        resources:
          {{- coalesce $pool.resources $agent.resources (dict "requests" (dict "cpu" "5m" "memory" "32Mi")) | toYaml | nindent 10 }}
        securityContext:
          {{- toYaml $access.securityContext | nindent 10 }}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        {{- include "refit.busClientMounts" . | nindent 8 }}
        - {name: state, mountPath: /var/lib/refit}
        {{- range $access.paths }}
        - name: {{ .name }}
          mountPath: {{ print "/host" (trimSuffix "/" .hostPath.path) | quote }}
          readOnly: true
          {{- if not (or $pool.privateMounts (eq .name "boot-id" "os-release" "dpkg" "rpm")) }}
          mountPropagation: HostToContainer
          {{- end }}
        {{- end }}
      volumes:
      {{- include "refit.busClientVolumes" 3600 | nindent 6 }}
      - name: state
        hostPath: {path: /var/lib/refit, type: DirectoryOrCreate}
      {{- toYaml $access.paths | nindent 6 }}
{{- $earlier = append $earlier $pool }}
{{- end }}

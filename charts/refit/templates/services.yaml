{{- $values := .Values }}
{{- $hostMetricsPorts := dict "bus" 4223 "scheduler" 4224 "drainer" 4225 "verifier" 4226 "status-writer" 4227 }}
{{- $hostPort := int $values.bus.hostPort }}
{{- $port := 4222 }}
{{- if $values.hostNetwork }}
  {{- $hostPort = $hostPort | default 4222 }}
  {{- $port = $hostPort }}
  {{- if has $port (values $hostMetricsPorts) }}
    {{- fail "value bus.hostPort must not be from 4223 to 4227, where the services serve metrics on the host's network" }}
  {{- end }}
{{- end }}
{{- $external := $values.bus.external }}
{{- if ne (empty $external.addresses) (empty $external.serverName) }}
  {{- fail "value bus.external needs both addresses and serverName" }}
{{- end }}
{{- if $external.serverName }}
  {{- if or (int $values.bus.hostPort) $values.bus.volumeClaim.enabled }}
    {{- fail "value bus.external rules out bus.hostPort and bus.volumeClaim, which are for the embedded server" }}
  {{- end }}
  {{- $hostPort = 0 }}
  {{- $port = 4228 }}
{{- end }}
{{- range $component, $service := dict "bus" $values.bus "scheduler" $values.scheduler "drainer" $values.drainer "verifier" $values.verifier "status-writer" $values.statusWriter }}
{{- $isBus := eq $component "bus" }}
{{- $isExternal := and $isBus (not (empty $external.serverName)) }}
{{- $isEmbedded := and $isBus (not $isExternal) }}
{{- $notifies := and (eq $component "status-writer") $values.notifications.secretName }}
{{- $metricsPort := ternary (get $hostMetricsPorts $component) 8080 $values.hostNetwork }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "refit.metadata" (list $ $component) | nindent 2 }}
spec:
  replicas: {{ ternary $external.replicas $service.replicas $isExternal | default 1 | int }}
  strategy:
    type: {{ ternary "Recreate" "RollingUpdate" $isEmbedded }}
    {{- if not $isEmbedded }}
    rollingUpdate: {maxSurge: {{ ternary 0 1 $values.hostNetwork }}, maxUnavailable: {{ ternary 1 0 $values.hostNetwork }}}
    {{- end }}
  selector:
    matchLabels:
      {{- include "refit.labels" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "refit.labels" $component | nindent 8 }}
        {{- with $values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: refit-{{ $component }}
      {{- include "refit.podBasics" (list $values $service.priorityClassName $service.nodeSelector) | nindent 6 }}
      {{- with $service.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      tolerations:
      - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      {{- with $service.tolerations }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: {{ $component }}
        image: {{ quote $values.image }}
        imagePullPolicy: {{ $values.imagePullPolicy }}
        command: [/refit-service]
        args:
        - {{ $component }}
        - --namespace={{ $values.namespace }}
        - --metrics-address=:{{ $metricsPort }}
        {{- include "refit.logFlags" $values | nindent 8 }}
        {{- with $values.apiServer }}
        - --api-server={{ trimSuffix "/" . }}
        {{- end }}
        {{- if $isExternal }}
        - --listen=127.0.0.1:{{ $port }}
        - {{ join "," $external.addresses | print "--external-addresses=" | quote }}
        - {{ print "--external-server-name=" $external.serverName | quote }}
        - --external-secret-dir=/etc/refit/nats
        - --external-stream-replicas={{ int $external.streamReplicas }}
        {{- else if $isBus }}
        - --listen=:{{ $port }}
        - --store-dir=/var/lib/refit-bus
        {{- with $hostPort }}
        - --advertise-also=$(HOST_IP):{{ . }}
        {{- end }}
        {{- else }}
        {{- include "refit.busClientFlags" . | nindent 8 }}
        {{- end }}
        {{- if eq $component "scheduler" }}
        {{- if $values.metrics.perNode }}
        - --metrics-per-node
        {{- end }}
        {{- if $values.compatibility.brupopMetrics }}
        - --metrics-brupop
        {{- end }}
        {{- if $values.compatibility.kuredMetrics }}
        - --metrics-kured
        {{- end }}
        {{- end }}
        {{- if $notifies }}
        - --notify-urls-file=/etc/refit/notifications/urls
        {{- if $values.notifications.nodeSteps }}
        - --notify-node-steps
        {{- end }}
        {{- with $values.notifications.clusterName }}
        - {{ print "--notify-cluster-name=" . | replace "$" "$$" | toJson }}
        {{- end }}
        {{- range $step, $text := $values.notifications.templates }}
        {{- if $text }}
        - {{ printf "--notify-template-%s=%s" $step $text | replace "$" "$$" | toJson }}
        {{- end }}
        {{- end }}
        {{- end }}
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: "1"}
        {{- if and $isBus $hostPort }}
        - name: HOST_IP
          valueFrom:
            fieldRef: {fieldPath: status.hostIP}
        {{- end }}
        ports:
        - name: metrics
          containerPort: {{ $metricsPort }}
        {{- if $isBus }}
        - name: nats
          containerPort: {{ $port }}
          {{- with $hostPort }}
          hostPort: {{ . }}
          {{- end }}
        {{- end }}
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          periodSeconds: 5
          timeoutSeconds: 5
        resources:
          {{- $service.resources | default (dict "requests" (dict "cpu" "10m" "memory" (ternary "128Mi" "64Mi" $isEmbedded)) "limits" (dict "memory" (ternary "2Gi" "1Gi" $isEmbedded))) | toYaml | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        terminationMessagePolicy: FallbackToLogsOnError
      {{- if $isExternal }}
        volumeMounts:
        - {name: nats, mountPath: /etc/refit/nats, readOnly: true}
      volumes:
      - name: nats
        secret:
          secretName: {{ quote $external.secretName }}
      {{- else if $isBus }}
        volumeMounts:
        - {name: store, mountPath: /var/lib/refit-bus}
      volumes:
      - name: store
        {{- if $service.volumeClaim.enabled }}
        persistentVolumeClaim: {claimName: refit-bus}
        {{- else }}
        emptyDir: {}
        {{- end }}
      {{- else }}
        volumeMounts:
        {{- include "refit.busClientMounts" . | nindent 8 }}
        {{- if $notifies }}
        - {name: notifications, mountPath: /etc/refit/notifications, readOnly: true}
        {{- end }}
      volumes:
      {{- include "refit.busClientVolumes" 600 | nindent 6 }}
      {{- if $notifies }}
      - name: notifications
        secret:
          secretName: {{ quote $values.notifications.secretName }}
          optional: true
      {{- end }}
      {{- end }}
{{- end }}

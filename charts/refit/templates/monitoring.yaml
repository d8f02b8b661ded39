{{- /* Takes a list of the root, a name, a component and further labels. */}}
{{- define "refit.monitoringMetadata" -}}
name: {{ index . 1 }}
namespace: {{ quote (first .).Values.namespace }}
labels:
  {{- merge (include "refit.labels" (index . 2) | fromYaml) (index . 3 | default dict) | toYaml | nindent 2 }}
{{- end }}

{{- $metrics := .Values.metrics }}
{{- if $metrics.serviceMonitor.enabled }}
{{- range list "bus" "scheduler" "drainer" "verifier" "status-writer" }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "refit.monitoringMetadata" (list $ (printf "refit-%s-metrics" .) . dict) | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "refit.labels" . | nindent 4 }}
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "refit.monitoringMetadata" (list . "refit-metrics" "monitoring" $metrics.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: refit}
  endpoints:
  - port: metrics
    interval: {{ $metrics.serviceMonitor.interval }}
    {{- if .Values.compatibility.kuredMetrics }}
    honorLabels: true
    {{- end }}
{{- end }}
{{- if $metrics.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "refit.monitoringMetadata" (list . "refit-alerts" "monitoring" $metrics.prometheusRule.labels) | nindent 2 }}
spec:
  {{- .Files.Get "generated/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $metrics.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "refit.monitoringMetadata" (list . "refit-dashboard" "monitoring" ($metrics.dashboard.labels | default (dict "grafana_dashboard" "1"))) | nindent 2 }}
data:
  {{- dict "refit.json" (.Files.Get "generated/dashboard.json" | trim) | toYaml | nindent 2 }}
{{- end }}

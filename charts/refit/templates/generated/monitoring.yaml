{{- /* Generated from deploy/ by make generate. Do not edit. */}}
{{- if $.Values.metrics.serviceMonitor.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: refit-bus-metrics
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: bus
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: bus
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
---
apiVersion: v1
kind: Service
metadata:
  name: refit-scheduler-metrics
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: scheduler
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: scheduler
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
---
apiVersion: v1
kind: Service
metadata:
  name: refit-drainer-metrics
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: drainer
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: drainer
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
---
apiVersion: v1
kind: Service
metadata:
  name: refit-verifier-metrics
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: verifier
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: verifier
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
---
apiVersion: v1
kind: Service
metadata:
  name: refit-status-writer-metrics
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: status-writer
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: status-writer
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
---
apiVersion: v1
kind: Service
metadata:
  name: refit-integrator-metrics
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: integrator
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: integrator
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: refit-metrics
  namespace: {{ $.Values.namespace | toJson }}
  labels: {{ (mergeOverwrite (dict) (or $.Values.metrics.serviceMonitor.labels (dict)) (dict "app.kubernetes.io/name" "refit" "app.kubernetes.io/component" "monitoring")) | toJson }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: refit
  endpoints:
  - port: metrics
    interval: {{ $.Values.metrics.serviceMonitor.interval | toJson }}
    {{- if $.Values.compatibility.kuredMetrics }}
    honorLabels: true
    {{- end }}
{{- end }}
{{- if $.Values.metrics.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: refit-alerts
  namespace: {{ $.Values.namespace | toJson }}
  labels: {{ (mergeOverwrite (dict) (or $.Values.metrics.prometheusRule.labels (dict)) (dict "app.kubernetes.io/name" "refit" "app.kubernetes.io/component" "monitoring")) | toJson }}
spec:
  groups:
  - name: refit
    rules:
    - record: refit:service_healthy:max
      expr: |
        max by (component) (
          refit_service_healthy{component!="scheduler"}
          or refit_service_healthy{component="scheduler"} * ignoring (component) group_left refit_scheduler_leading
        )
    - record: refit:nodes_in_flight:sum
      expr: sum(max by (policy) (refit_nodes_in_flight)) or 0 * max(refit:service_healthy:max{component="scheduler"} == 1)
    - record: refit:nodes_cordoned:max
      expr: max(refit_nodes_cordoned)
    - alert: RefitRolloutHalted
      expr: max by (policy, reason) (max_over_time(refit_policy_halt_reason[5m])) > 0
      labels:
        severity: critical
      annotations:
        summary: Policy {{ "{{" }} $labels.policy }} has halted with {{ "{{" }} $labels.reason }}.
        description: Refit starts no more updates under this policy until you act. Run "refit status" to see the cause and what to do.
    - alert: RefitSuspicionLasts
      expr: |
        max by (policy) (max_over_time(refit_policy_suspicion_lasts[5m])) > 0
        unless on (policy) max_over_time(refit_policy_halt_reason[5m])
      labels:
        severity: critical
      annotations:
        summary: Something keeps failing on a node that policy {{ "{{" }} $labels.policy }} has updated.
        description: Refit cannot tell whether the release is the cause, and starts no more updates. Run "refit status" to see the evidence and what to do.
    - alert: RefitNodeDidNotReturn
      expr: max by (policy) (max_over_time(refit_nodes{phase="Failed", reason="DidNotReturn"}[5m])) > 0
      labels:
        severity: critical
      annotations:
        summary: A node of policy {{ "{{" }} $labels.policy }} did not come back from its reboot.
        description: Run "refit status" to see which node it is, and look at that node's console.
    - alert: RefitDownWithNodeInFlight
      expr: |
        (
          max(last_over_time(refit:nodes_in_flight:sum[1d])) > 0
          or max(last_over_time(refit:nodes_cordoned:max[1d])) > 0
        )
        unless sum(refit:service_healthy:max{component=~"bus|scheduler|drainer|verifier"}) == 4
      for: 15m
      labels:
        severity: critical
      annotations:
        summary: Refit is down while a node is in the middle of its update.
        description: The node may stay cordoned until the bus, scheduler, drainer and verifier all work. Run "refit doctor".
    - alert: RefitServiceDown
      expr: |
        max by (component) (max_over_time(refit:service_healthy:max[1d]))
        unless on (component) refit:service_healthy:max == 1
      for: 30m
      labels:
        severity: warning
      annotations:
        summary: Refit's {{ "{{" }} $labels.component }} has been down or unhealthy for 30 minutes.
        description: It is not running, or cannot reach the bus or the API server. Run "refit doctor".
    - alert: RefitPolicyNotReady
      expr: max by (policy) (refit_policy_ready) == 0
      for: 30m
      labels:
        severity: warning
      annotations:
        summary: Policy {{ "{{" }} $labels.policy }} is not ready, so some or all of its nodes are not being updated.
        description: The policy's Ready condition says why. Run "refit status".
    - alert: RefitNodesUnknown
      expr: max by (policy, reason) (max_over_time(refit_nodes{phase="Unknown", reason!="Checking"}[5m])) > 0
      for: 1h
      labels:
        severity: warning
      annotations:
        summary: Refit cannot tell whether nodes of policy {{ "{{" }} $labels.policy }} need an update ({{ "{{" }} $labels.reason }}).
        description: Run "refit doctor" to find the cause.
    - alert: RefitNodesBlocked
      expr: max by (policy) (max_over_time(refit_nodes{phase="Blocked"}[1h])) > 0
      for: 1d
      labels:
        severity: warning
      annotations:
        summary: Policy {{ "{{" }} $labels.policy }} has had blocked nodes for a day.
        description: Run "refit status" to see which nodes they are, and "refit why NODE" to see what to do.
    - alert: RefitRolloutStalled
      expr: |
        max by (policy) (max_over_time(refit_nodes{
          reason=~"GateClosed|BudgetSpent|ControlPlaneBusy|PackageManagerRunning|PodUnschedulable|PodMissing|NewTemplateNotReady|MovedPodsDown|NoEvidence"
        }[23h])) > 0
        unless sum by (policy) (increase(refit_updates_total{outcome="updated"}[1h])) > 0
      for: 1d
      labels:
        severity: warning
      annotations:
        summary: Policy {{ "{{" }} $labels.policy }} has had nodes waiting for a day, and has updated none.
        description: The rollout is waiting for something such as a gate, the budget or a pod. Run "refit status" to see what.
    - alert: RefitOverrideForgotten
      expr: max by (policy, action) (max_over_time(refit_policy_overrides{action=~"Pause|Rollback", expires="false"}[1h])) > 0
      for: 3d
      labels:
        severity: warning
      annotations:
        summary: A {{ "{{" }} $labels.action }} of policy {{ "{{" }} $labels.policy }} has been in force for three days, and has no end.
        description: The policy's nodes get no new release meanwhile. Run "refit status" to see who asked for it, and how to end it or commit it.
    - alert: RefitNodesOverdue
      expr: max by (policy) (max_over_time(refit_nodes_overdue[5m])) > 0
      labels:
        severity: warning
      annotations:
        summary: Nodes of policy {{ "{{" }} $labels.policy }} have lacked an update for longer than its deadline.
        description: Run "refit compliance" to see which nodes they are, what they lack and what holds them.
    - alert: RefitDeadlineAtRisk
      expr: max by (policy) (max_over_time(refit_nodes_deadline_at_risk[5m])) > 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Nodes of policy {{ "{{" }} $labels.policy }} are expected to miss their deadline.
        description: The policy's DeadlineAtRisk condition says why. Run "refit status".
    - alert: RefitMaintenanceOverdue
      expr: max(max_over_time(refit_maintenance_requests{state="Overdue"}[5m])) > 0
      labels:
        severity: warning
      annotations:
        summary: A MaintenanceRequest has not given its node back in the time that it expected.
        description: The node stays cordoned, and counts against the budgets. Run "kubectl get maintenancerequests" to see who has it.
    - alert: RefitBusStoreFailed
      expr: max(refit_bus_store_failed) == 1
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Refit's bus cannot write its store, and keeps events in memory.
        description: Rollouts continue. Free space on the bus's volume or enlarge it, then restart the bus.
    - alert: RefitNotificationsLost
      expr: sum(increase(refit_notifications_total{outcome!="sent"}[1h])) > 0
      labels:
        severity: warning
      annotations:
        summary: Some of Refit's notifications did not reach their receiver in the last hour.
        description: Read the log of the Deployment refit-status-writer to find the cause.
{{- end }}
{{- if $.Values.metrics.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: refit-dashboard
  namespace: {{ $.Values.namespace | toJson }}
  labels: {{ (mergeOverwrite (dict) (or (or $.Values.metrics.dashboard.labels (dict "grafana_dashboard" "1")) (dict)) (dict "app.kubernetes.io/name" "refit" "app.kubernetes.io/component" "monitoring")) | toJson }}
data:
  refit.json: |-
    {
      "uid": "refit",
      "title": "Refit",
      "tags": ["refit"],
      "schemaVersion": 39,
      "refresh": "30s",
      "time": {"from": "now-6h", "to": "now"},
      "graphTooltip": 1,
      "templating": {"list": [
        {
          "name": "datasource",
          "label": "Data source",
          "type": "datasource",
          "query": "prometheus"
        },
        {
          "name": "policy",
          "label": "Policy",
          "type": "query",
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "query": "label_values(refit_policy_halted, policy)",
          "refresh": 2,
          "sort": 1,
          "multi": true,
          "includeAll": true,
          "allValue": ".*",
          "current": {"text": "All", "value": "$__all"}
        }
      ]},
      "panels": [
        {
          "id": 1,
          "type": "row",
          "title": "Now",
          "gridPos": {"x": 0, "y": 0, "w": 24, "h": 1}
        },
        {
          "id": 2,
          "type": "stat",
          "title": "Up to date",
          "gridPos": {"x": 0, "y": 1, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "(sum(max by (policy, phase, reason) (refit_nodes{policy=~\"$policy\", phase=\"UpToDate\"})) or 0 * sum(max by (policy, phase, reason) (refit_nodes{policy=~\"$policy\"}))) / sum(max by (policy, phase, reason) (refit_nodes{policy=~\"$policy\", phase!=\"Unmanaged\"}))", "legendFormat": "", "instant": true}],
          "fieldConfig": {"defaults": {"unit": "percentunit", "thresholds": {"mode": "absolute", "steps": [{"color": "text", "value": null}]}}},
          "options": {"graphMode": "none", "textMode": "value"}
        },
        {
          "id": 3,
          "type": "stat",
          "title": "In flight",
          "gridPos": {"x": 4, "y": 1, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum(max by (policy) (refit_nodes_in_flight{policy=~\"$policy\"}))", "legendFormat": "", "instant": true}],
          "fieldConfig": {"defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "text", "value": null}]}}},
          "options": {"graphMode": "none", "textMode": "value"}
        },
        {
          "id": 4,
          "type": "stat",
          "title": "Blocked",
          "gridPos": {"x": 8, "y": 1, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum(max by (policy, phase, reason) (refit_nodes{policy=~\"$policy\", phase=\"Blocked\"})) or 0 * sum(max by (policy, phase, reason) (refit_nodes{policy=~\"$policy\"}))", "legendFormat": "", "instant": true}],
          "fieldConfig": {"defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "green", "value": null}, {"color": "orange", "value": 1}]}}},
          "options": {"graphMode": "none", "textMode": "value"}
        },
        {
          "id": 5,
          "type": "stat",
          "title": "Failed",
          "gridPos": {"x": 12, "y": 1, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum(max by (policy, phase, reason) (refit_nodes{policy=~\"$policy\", phase=\"Failed\"})) or 0 * sum(max by (policy, phase, reason) (refit_nodes{policy=~\"$policy\"}))", "legendFormat": "", "instant": true}],
          "fieldConfig": {"defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "green", "value": null}, {"color": "red", "value": 1}]}}},
          "options": {"graphMode": "none", "textMode": "value"}
        },
        {
          "id": 6,
          "type": "stat",
          "title": "Unknown",
          "gridPos": {"x": 16, "y": 1, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum(max by (policy, phase, reason) (refit_nodes{policy=~\"$policy\", phase=\"Unknown\"})) or 0 * sum(max by (policy, phase, reason) (refit_nodes{policy=~\"$policy\"}))", "legendFormat": "", "instant": true}],
          "fieldConfig": {"defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "green", "value": null}, {"color": "orange", "value": 1}]}}},
          "options": {"graphMode": "none", "textMode": "value"}
        },
        {
          "id": 7,
          "type": "stat",
          "title": "Halted policies",
          "gridPos": {"x": 20, "y": 1, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum(max by (policy) (refit_policy_halted{policy=~\"$policy\"}))", "legendFormat": "", "instant": true}],
          "fieldConfig": {"defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "green", "value": null}, {"color": "red", "value": 1}]}}},
          "options": {"graphMode": "none", "textMode": "value"}
        },
        {
          "id": 8,
          "type": "stat",
          "title": "Pause",
          "gridPos": {"x": 0, "y": 5, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "max by (policy) (refit_policy_paused{policy=~\"$policy\"})", "legendFormat": "{{ "{{" }}policy}}", "instant": true}],
          "fieldConfig": {"defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "green", "value": null}, {"color": "orange", "value": 1}]}, "mappings": [{"type": "value", "options": {"0": {"text": "Not paused"}, "1": {"text": "Paused"}}}]}},
          "options": {"graphMode": "none", "textMode": "value_and_name"}
        },
        {
          "id": 29,
          "type": "stat",
          "title": "Overrides in force",
          "gridPos": {"x": 4, "y": 5, "w": 8, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum by (policy, action) (refit_policy_overrides{policy=~\"$policy\"}) > 0", "legendFormat": "{{ "{{" }}policy}}: {{ "{{" }}action}}", "instant": true}],
          "fieldConfig": {"defaults": {"noValue": "None", "thresholds": {"mode": "absolute", "steps": [{"color": "green", "value": null}, {"color": "orange", "value": 1}]}}},
          "options": {"graphMode": "none", "textMode": "value_and_name"}
        },
        {
          "id": 9,
          "type": "stat",
          "title": "Window",
          "gridPos": {"x": 12, "y": 5, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "max by (policy) (refit_policy_window_open{policy=~\"$policy\"})", "legendFormat": "{{ "{{" }}policy}}", "instant": true}],
          "fieldConfig": {"defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "text", "value": null}, {"color": "green", "value": 1}]}, "mappings": [{"type": "value", "options": {"0": {"text": "Closed"}, "1": {"text": "Open"}}}]}},
          "options": {"graphMode": "none", "textMode": "value_and_name"}
        },
        {
          "id": 10,
          "type": "stat",
          "title": "Window opens",
          "gridPos": {"x": 16, "y": 5, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "1000 * max by (policy) (refit_policy_window_opens_timestamp_seconds{policy=~\"$policy\"})", "legendFormat": "{{ "{{" }}policy}}", "instant": true}],
          "fieldConfig": {"defaults": {"unit": "dateTimeFromNow", "noValue": "-", "thresholds": {"mode": "absolute", "steps": [{"color": "text", "value": null}]}}},
          "options": {"graphMode": "none", "textMode": "value_and_name"}
        },
        {
          "id": 11,
          "type": "stat",
          "title": "Window closes",
          "gridPos": {"x": 20, "y": 5, "w": 4, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "1000 * max by (policy) (refit_policy_window_closes_timestamp_seconds{policy=~\"$policy\"})", "legendFormat": "{{ "{{" }}policy}}", "instant": true}],
          "fieldConfig": {"defaults": {"unit": "dateTimeFromNow", "noValue": "-", "thresholds": {"mode": "absolute", "steps": [{"color": "text", "value": null}]}}},
          "options": {"graphMode": "none", "textMode": "value_and_name"}
        },
        {
          "id": 12,
          "type": "row",
          "title": "Rollouts",
          "gridPos": {"x": 0, "y": 9, "w": 24, "h": 1}
        },
        {
          "id": 13,
          "type": "timeseries",
          "title": "Nodes by phase",
          "gridPos": {"x": 0, "y": 10, "w": 12, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum by (phase) (max by (policy, phase, reason) (refit_nodes{policy=~\"$policy\"}))", "legendFormat": "{{ "{{" }}phase}}"}],
          "fieldConfig": {"defaults": {"unit": "short", "min": 0, "custom": {"stacking": {"mode": "normal"}, "fillOpacity": 60, "lineInterpolation": "stepAfter"}}}
        },
        {
          "id": 14,
          "type": "timeseries",
          "title": "Nodes by version",
          "gridPos": {"x": 12, "y": 10, "w": 12, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum by (version) (max by (policy, version) (refit_nodes_by_version{policy=~\"$policy\"}))", "legendFormat": "{{ "{{" }}version}}"}],
          "fieldConfig": {"defaults": {"unit": "short", "min": 0, "custom": {"stacking": {"mode": "normal"}, "fillOpacity": 60, "lineInterpolation": "stepAfter"}}}
        },
        {
          "id": 15,
          "type": "timeseries",
          "title": "Why nodes are not up to date",
          "gridPos": {"x": 0, "y": 18, "w": 12, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum by (phase, reason) (max by (policy, phase, reason) (refit_nodes{policy=~\"$policy\", phase!=\"UpToDate\"}))", "legendFormat": "{{ "{{" }}phase}}: {{ "{{" }}reason}}"}],
          "fieldConfig": {"defaults": {"unit": "short", "min": 0, "custom": {"stacking": {"mode": "normal"}, "fillOpacity": 60, "lineInterpolation": "stepAfter"}}}
        },
        {
          "id": 16,
          "type": "timeseries",
          "title": "Updates in the last hour",
          "gridPos": {"x": 12, "y": 18, "w": 12, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum by (outcome) (increase(refit_updates_total{policy=~\"$policy\"}[1h]))", "legendFormat": "{{ "{{" }}outcome}}"}],
          "fieldConfig": {"defaults": {"unit": "short", "min": 0}}
        },
        {
          "id": 17,
          "type": "timeseries",
          "title": "Step time, 90th percentile over an hour",
          "gridPos": {"x": 0, "y": 26, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "histogram_quantile(0.9, sum by (step, le) (rate(refit_step_duration_seconds_bucket{policy=~\"$policy\"}[1h])))", "legendFormat": "{{ "{{" }}step}}"}],
          "fieldConfig": {"defaults": {"unit": "s", "min": 0}}
        },
        {
          "id": 18,
          "type": "timeseries",
          "title": "Halts",
          "gridPos": {"x": 8, "y": 26, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "max by (policy, reason) (refit_policy_halt_reason{policy=~\"$policy\"})", "legendFormat": "{{ "{{" }}policy}}: {{ "{{" }}reason}}"}],
          "fieldConfig": {"defaults": {"unit": "short", "min": 0, "custom": {"stacking": {"mode": "normal"}, "fillOpacity": 60, "lineInterpolation": "stepAfter"}}}
        },
        {
          "id": 30,
          "type": "timeseries",
          "title": "Nodes by compliance",
          "gridPos": {"x": 16, "y": 26, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum by (state) (max by (policy, state) (refit_nodes_by_compliance{policy=~\"$policy\"}))", "legendFormat": "{{ "{{" }}state}}"}],
          "fieldConfig": {"defaults": {"unit": "short", "min": 0, "custom": {"stacking": {"mode": "normal"}, "fillOpacity": 60, "lineInterpolation": "stepAfter"}}}
        },
        {
          "id": 19,
          "type": "row",
          "title": "Refit itself",
          "gridPos": {"x": 0, "y": 34, "w": 24, "h": 1}
        },
        {
          "id": 20,
          "type": "stat",
          "title": "Services",
          "gridPos": {"x": 0, "y": 35, "w": 16, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "max by (component) (refit_service_healthy)", "legendFormat": "{{ "{{" }}component}}", "instant": true}],
          "fieldConfig": {"defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "red", "value": null}, {"color": "green", "value": 1}]}, "mappings": [{"type": "value", "options": {"0": {"text": "Down"}, "1": {"text": "Healthy"}}}]}},
          "options": {"graphMode": "none", "textMode": "value_and_name"}
        },
        {
          "id": 21,
          "type": "stat",
          "title": "Pods by release",
          "gridPos": {"x": 16, "y": 35, "w": 8, "h": 4},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "count by (version) (refit_build_info)", "legendFormat": "{{ "{{" }}version}}", "instant": true}],
          "fieldConfig": {"defaults": {"thresholds": {"mode": "absolute", "steps": [{"color": "text", "value": null}]}}},
          "options": {"graphMode": "none", "textMode": "value_and_name"}
        },
        {
          "id": 22,
          "type": "timeseries",
          "title": "Bus connections",
          "gridPos": {"x": 0, "y": 39, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "max(refit_bus_connections)", "legendFormat": "clients"}],
          "fieldConfig": {"defaults": {"unit": "short", "min": 0}}
        },
        {
          "id": 23,
          "type": "timeseries",
          "title": "Bus queue depth",
          "gridPos": {"x": 8, "y": 39, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "max by (stream, consumer) (refit_bus_consumer_backlog)", "legendFormat": "{{ "{{" }}stream}}: {{ "{{" }}consumer}}"}],
          "fieldConfig": {"defaults": {"unit": "short", "min": 0}}
        },
        {
          "id": 24,
          "type": "timeseries",
          "title": "Refused bus tokens",
          "gridPos": {"x": 16, "y": 39, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum by (cause) (rate(refit_bus_auth_refusals_total[$__rate_interval])) > 0", "legendFormat": "{{ "{{" }}cause}}"}],
          "fieldConfig": {"defaults": {"unit": "ops", "min": 0}}
        },
        {
          "id": 25,
          "type": "timeseries",
          "title": "Cache staleness",
          "gridPos": {"x": 0, "y": 47, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "max by (resource) (refit_cache_staleness_seconds)", "legendFormat": "{{ "{{" }}resource}}"}],
          "fieldConfig": {"defaults": {"unit": "s", "min": 0}}
        },
        {
          "id": 26,
          "type": "timeseries",
          "title": "API requests",
          "gridPos": {"x": 8, "y": 47, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum by (method, code) (rate(refit_api_requests_total[$__rate_interval]))", "legendFormat": "{{ "{{" }}method}} {{ "{{" }}code}}"}],
          "fieldConfig": {"defaults": {"unit": "reqps", "min": 0}}
        },
        {
          "id": 27,
          "type": "timeseries",
          "title": "Scheduler reconcile time, 99th percentile",
          "gridPos": {"x": 16, "y": 47, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "histogram_quantile(0.99, sum by (le) (rate(refit_scheduler_pass_seconds_bucket[$__rate_interval])))", "legendFormat": "pass"}],
          "fieldConfig": {"defaults": {"unit": "s", "min": 0}}
        },
        {
          "id": 28,
          "type": "timeseries",
          "title": "Notifications in the last hour",
          "gridPos": {"x": 0, "y": 55, "w": 8, "h": 8},
          "datasource": {"type": "prometheus", "uid": "${datasource}"},
          "targets": [{"refId": "A", "expr": "sum by (outcome) (increase(refit_notifications_total[1h]))", "legendFormat": "{{ "{{" }}outcome}}"}],
          "fieldConfig": {"defaults": {"unit": "short", "min": 0}}
        }
      ]
    }
{{- end }}

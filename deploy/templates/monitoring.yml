#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")
#@ load("@ytt:template", "template")
#@ load("@ytt:yaml", "yaml")
#@ load("common.lib.yml", "labels")
#@ load("compute.star", "either", "merge")
#@ load("service.lib.yml", "host_metrics_ports")

#@ metrics = data.values.metrics

#! The user's labels cannot replace Refit's own.
#@ def metadata(name, component, user_labels={}):
name: #@ name
namespace: #@ data.values.namespace
labels: #@ merge(user_labels, labels(component))
#@ end

#@ def service_monitor():
#! Each service gets a Service of its own, because a shared selector would match the agents too.
#@ for/end component in host_metrics_ports:
---
apiVersion: v1
kind: Service
metadata: #@ metadata("refit-{}-metrics".format(component), component)
spec:
  clusterIP: None
  selector: #@ labels(component)
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: #@ metadata("refit-metrics", "monitoring", metrics.serviceMonitor.labels)
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: refit}
  endpoints:
  - port: metrics
    interval: #@ metrics.serviceMonitor.interval
    #! Keeps the node label of kured_reboot_required, even if Prometheus gives its targets one too.
    #@ if/end data.values.compatibility.kuredMetrics:
    honorLabels: true
#@ end

#@ if/end metrics.serviceMonitor.enabled:
--- #@ template.replace(service_monitor())

#@ if/end metrics.prometheusRule.enabled:
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: #@ metadata("refit-alerts", "monitoring", metrics.prometheusRule.labels)
spec: #@ yaml.decode(data.read("/monitoring/alerts.yaml"))

#@ if/end metrics.dashboard.enabled:
---
apiVersion: v1
kind: ConfigMap
metadata: #@ metadata("refit-dashboard", "monitoring", either(metrics.dashboard.labels, {"grafana_dashboard": "1"}))
data:
  refit.json: #@ data.read("/monitoring/dashboard.json").strip()

#! ytt prints every YAML file that it is given, so this removes the plain copy of alerts.yaml.
#@overlay/match by=lambda index, document, _: "groups" in document
#@overlay/remove
---
groups: []

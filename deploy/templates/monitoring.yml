#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")
#@ load("@ytt:yaml", "yaml")
#@ load("common.lib.yml", "labels", "plain")
#@ load("service.lib.yml", "host_metrics_ports")

#@ metrics = data.values.metrics

#! Refit's own labels win.
#@ def metadata(name, component, further={}):
name: #@ name
namespace: #@ data.values.namespace
labels: #@ dict(further, **dict(**labels(component)))
#@ end

#@ if metrics.serviceMonitor.enabled:
#! One Service for all would select every agent too.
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
metadata: #@ metadata("refit-metrics", "monitoring", plain(metrics.serviceMonitor.labels))
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: refit}
  endpoints:
  - port: metrics
    interval: #@ metrics.serviceMonitor.interval
    #! Or a node label that Prometheus gives its targets would replace that of kured_reboot_required.
    #@ if/end data.values.compatibility.kuredMetrics:
    honorLabels: true
#@ end

#@ if/end metrics.prometheusRule.enabled:
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: #@ metadata("refit-alerts", "monitoring", plain(metrics.prometheusRule.labels))
spec: #@ yaml.decode(data.read("/monitoring/alerts.yaml"))

#@ if/end metrics.dashboard.enabled:
---
apiVersion: v1
kind: ConfigMap
metadata: #@ metadata("refit-dashboard", "monitoring", plain(metrics.dashboard.labels) or {"grafana_dashboard": "1"})
data:
  refit.json: #@ data.read("/monitoring/dashboard.json").strip()

#! ytt prints every YAML file that it is given, and the rules are no Kubernetes object.
#@overlay/match by=lambda index, document, _: "groups" in document
#@overlay/remove
---
groups: []

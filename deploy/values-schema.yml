#@ load("@ytt:template", "template")
#@ load("rules.star", "rule")
#@ load("values.lib.yml", "placement_values", "pool_values", "service_values")

#@data/values-schema
---
#@schema/desc "The namespace to create and run in. It admits privileged pods and is deleted with Refit, so put nothing else in it."
#@schema/validation rule("namespace")
namespace: refit-system

#@schema/desc "The image that holds /refit-service and /refit-agent. None is published, so name your own build."
#@schema/validation rule("image")
image: localhost/refit:dev

#@schema/desc "With Always, a node that has just rebooted cannot start its agent while the registry is away."
#@schema/validation rule("pullPolicy")
imagePullPolicy: IfNotPresent

#@schema/desc "Names of Secrets in Refit's namespace."
imagePullSecrets:
#@schema/validation rule("name")
- ""

#@schema/desc "Further labels for all of Refit's pods. Keys that its selectors use are refused."
#@schema/type any=True
#@schema/validation rule("podLabels")
podLabels: {}

#@schema/desc "The logs of the services and the agent."
log:
  #@schema/desc "debug, info, warn or error."
  #@schema/validation rule("logLevel")
  level: info
  #@schema/desc "json or text."
  #@schema/validation rule("logFormat")
  format: json

#@schema/desc "Where the services reach the API server, as https://IP:PORT. A host name works too, but needs DNS. If empty, they use the kubernetes Service."
#@schema/validation rule("apiServer")
apiServer: ""

#@schema/desc "Run the services and the agent on their nodes' network, for clusters whose pod network may be down."
hostNetwork: false

#@schema/desc "A NetworkPolicy for traffic to Refit's pods."
networkPolicy:
  #@schema/desc "Admit only metrics, probes and the bus's clients."
  enabled: false

#@schema/desc "A ValidatingAdmissionPolicy that confines the drainer to the fields of a Node that are Refit's."
admissionPolicy:
  #@schema/desc "Without it, the drainer's account may change any part of a Node but its status."
  enabled: true
  #@schema/desc "Keys of further Node labels that the drainer may set and remove."
  extraNodeLabels:
  #@schema/validation rule("labelKey")
  - ""

#@schema/desc "[Metrics, alerts and the dashboard](../guides/monitoring.md). Every service serves /metrics whatever is set here."
metrics:
  #@schema/desc "Add refit_node_info, which has a series for each node."
  perNode: false
  #@schema/desc "A ServiceMonitor for the five services, and a headless Service for each."
  serviceMonitor:
    #@schema/desc "Needs the Prometheus Operator's CRDs."
    enabled: false
    #@schema/desc "Further labels, such as those by which your Prometheus selects ServiceMonitors."
    #@schema/type any=True
    #@schema/validation rule("labels")
    labels: {}
    #@schema/desc "The time between scrapes, up to 2m."
    #@schema/validation rule("scrapeInterval")
    interval: 30s
  #@schema/desc "The alert rules as a PrometheusRule."
  prometheusRule:
    #@schema/desc "Needs the Prometheus Operator's CRDs."
    enabled: false
    #@schema/desc "Further labels, such as those by which your Prometheus selects rules."
    #@schema/type any=True
    #@schema/validation rule("labels")
    labels: {}
  #@schema/desc "The dashboard as a ConfigMap for Grafana's sidecar."
  dashboard:
    #@schema/desc "The sidecar must search Refit's namespace."
    enabled: false
    #@schema/desc "Labels that the sidecar looks for. If empty, grafana_dashboard is 1."
    #@schema/type any=True
    #@schema/validation rule("labels")
    labels: {}

#@schema/desc "[Notifications](../guides/notifications.md), which the status writer sends."
notifications:
  #@schema/desc "A Secret in Refit's namespace whose key urls has one shoutrrr URL a line. If empty, nothing is sent."
  #@schema/validation rule("optionalName")
  secretName: ""
  #@schema/desc "Also tell of each node's steps."
  nodeSteps: false
  #@schema/desc "Names the cluster in each notification."
  clusterName: ""
  #@schema/desc "Your own text for a node's steps, in which {node} is its name. A step that has one is told even without nodeSteps."
  templates:
    #@schema/desc "Sent when the node's drain starts."
    drain: ""
    #@schema/desc "Sent when the node is drained and told to reboot."
    reboot: ""
    #@schema/desc "Sent when the node has been updated and is back in service."
    uncordon: ""

#@schema/desc "Names that dashboards and scripts written for brupop or kured expect."
compatibility:
  #@schema/desc "Add the [metrics](../guides/monitoring.md) brupop_hosts_state and brupop_hosts_version."
  brupopMetrics: false
  #@schema/desc "Add the metric kured_reboot_required, which has a series for each node."
  kuredMetrics: false
  #@schema/desc "Make brs a short name of NodeUpdate. While brupop's CRD exists, kubectl takes brs to mean that."
  brupopShortName: false

#@schema/desc "The bus, which is one pod with an embedded NATS server unless external is set."
bus:
  #@schema/desc "If empty, it requests 10m of CPU and 128Mi, and may use 2Gi. With external, those are 64Mi and 1Gi."
  #@schema/type any=True
  #@schema/validation rule("resources")
  resources: {}
  _: #@ template.replace(placement_values())
  #@schema/desc "A port on the bus's node that clients try when the Service and the pod's IP fail, or 0 for none."
  #@schema/type any=True
  #@schema/validation rule("port"), not_null=True
  hostPort: 0
  #@schema/desc "A volume for the history of events."
  volumeClaim:
    #@schema/desc "Keep events when the bus's pod is replaced. The bus can then run only where the volume can attach."
    enabled: false
    #@schema/desc "Events take up to 128 MiB."
    #@schema/validation rule("size")
    size: 1Gi
    #@schema/desc "If empty, the cluster's default class."
    #@schema/validation rule("optionalName")
    storageClassName: ""
  #@schema/desc "[Your own NATS cluster](../guides/own-nats.md), in place of the embedded server."
  external:
    #@schema/desc "IP:PORT of each server. If empty, the bus embeds its own."
    addresses:
    #@schema/validation rule("address")
    - ""
    #@schema/desc "A name in every server's certificate. It is never looked up."
    #@schema/validation rule("serverName")
    serverName: ""
    #@schema/desc "A Secret in Refit's namespace with the cluster's CA and the bus's keys."
    #@schema/validation rule("name")
    secretName: refit-nats
    #@schema/desc "How many servers keep each stream."
    #@schema/type any=True
    #@schema/validation rule("streamReplicas"), not_null=True
    streamReplicas: 3
    #@schema/desc "Pods of the bus. They share the logins and the agents' messages."
    #@schema/type any=True
    #@schema/validation rule("replicas"), not_null=True
    replicas: 2

#@schema/desc "The scheduler, which decides which node goes next."
scheduler: #@ service_values(replicas="One replica leads, and the others stand by.")

#@schema/desc "The drainer, which cordons, evicts and restores."
drainer: #@ service_values()

#@schema/desc "The verifier, which proves that nodes and workloads came back."
verifier: #@ service_values()

#@schema/desc "The status writer, which writes statuses and Events."
statusWriter: #@ service_values()

#@schema/desc "The agent, which runs on Linux nodes except those of Fargate and EKS Auto Mode."
agent:
  #@schema/desc "If empty, it requests 5m of CPU and 32Mi, with no limit."
  #@schema/type any=True
  #@schema/validation rule("resources")
  resources: {}
  #@schema/desc "The pod's priority class, or empty for none."
  #@schema/validation rule("optionalName")
  priorityClassName: system-node-critical
  #@schema/desc "Network probes. What passed before a reboot must pass after it."
  probes:
    #@schema/desc "Probe the kubernetes Service, cluster DNS and the addresses below."
    enabled: true
    #@schema/desc "Up to 6 further IP:PORT pairs to connect to over TCP."
    addresses:
    #@schema/validation rule("address")
    - ""
  #@schema/desc "One DaemonSet each. A node belongs to the first pool that selects it. If empty, one pool named default has every node."
  pools:
  - #@ pool_values()

#@ load("@ytt:template", "template")
#@ load("rules.star", "rule")
#@ load("values.lib.yml", "placement_values", "pool_values", "service_values")

#@data/values-schema
---
#@schema/desc "The namespace that Refit creates and runs in. It allows privileged pods and is deleted with Refit, so put nothing else in it."
#@schema/validation rule("namespace")
namespace: refit-system

#@schema/desc "The image that holds /refit-service and /refit-agent. No image is published, so set this to your own build."
#@schema/validation rule("image")
image: localhost/refit:dev

#@schema/desc "The pull policy of all containers. With Always, a node that has just rebooted cannot start its agent while the registry is unreachable."
#@schema/validation rule("pullPolicy")
imagePullPolicy: IfNotPresent

#@schema/desc "Names of Secrets in Refit's namespace that hold credentials for the image's registry."
imagePullSecrets:
#@schema/validation rule("name")
- ""

#@schema/desc "The image of the placeholder pods of drain.spareRoom. They only need to be scheduled, so it does no harm if the image cannot be pulled."
#@schema/validation rule("image")
placeholderImage: registry.k8s.io/pause:3.10

#@schema/desc "Extra labels for all of Refit's pods. The keys that Refit's own selectors use are not allowed."
#@schema/type any=True
#@schema/validation rule("podLabels")
podLabels: {}

#@schema/desc "The logs of the services and the agent."
log:
  #@schema/desc "The lowest level that is logged: debug, info, warn or error."
  #@schema/validation rule("logLevel")
  level: info
  #@schema/desc "The format of each line: json or text."
  #@schema/validation rule("logFormat")
  format: json

#@schema/desc "Where the services reach the API server, as https://IP:PORT. A host name works too, but needs DNS. If empty, they use the kubernetes Service."
#@schema/validation rule("apiServer")
apiServer: ""

#@schema/desc "Run the services and the agent on their nodes' network, for clusters whose pod network may be down."
hostNetwork: false

#@schema/desc "A NetworkPolicy for traffic to Refit's pods."
networkPolicy:
  #@schema/desc "Allow only traffic to the metrics and probe port, and from Refit's own pods to the bus. With bus.hostPort, the bus's port is open to all. With hostNetwork, no NetworkPolicy is created."
  enabled: false

#@schema/desc "Two ValidatingAdmissionPolicies. One lets the drainer change only a Node's cordon and Refit's own labels, annotations and taints. The other checks that an UpdateOverride names the user who creates it."
admissionPolicy:
  #@schema/desc "Create the policies. Without them, the drainer's account may change any part of a Node but its status, and an UpdateOverride may name anyone as its author."
  enabled: true
  #@schema/desc "Keys of other Node labels that the drainer may set and remove."
  extraNodeLabels:
  #@schema/validation rule("labelKey")
  - ""

#@schema/desc "[Metrics, alerts and the dashboard](../guides/monitoring.md). Every service serves /metrics whatever is set here."
metrics:
  #@schema/desc "Add the metric refit_node_info, which has a series for each node."
  perNode: false
  #@schema/desc "A ServiceMonitor for Refit's services, and a headless Service for each of them."
  serviceMonitor:
    #@schema/desc "Create it. This needs the Prometheus Operator's CRDs."
    enabled: false
    #@schema/desc "Extra labels, such as those by which your Prometheus selects ServiceMonitors."
    #@schema/type any=True
    #@schema/validation rule("labels")
    labels: {}
    #@schema/desc "The time between scrapes, up to 2m."
    #@schema/validation rule("scrapeInterval")
    interval: 30s
  #@schema/desc "The alert rules as a PrometheusRule."
  prometheusRule:
    #@schema/desc "Create it. This needs the Prometheus Operator's CRDs."
    enabled: false
    #@schema/desc "Extra labels, such as those by which your Prometheus selects rules."
    #@schema/type any=True
    #@schema/validation rule("labels")
    labels: {}
  #@schema/desc "The dashboard as a ConfigMap for Grafana's sidecar."
  dashboard:
    #@schema/desc "Create it. The sidecar must search Refit's namespace."
    enabled: false
    #@schema/desc "Labels that the sidecar looks for. If empty, the ConfigMap gets grafana_dashboard=1."
    #@schema/type any=True
    #@schema/validation rule("labels")
    labels: {}

#@schema/desc "[The record](../guides/history.md#the-record-of-deleted-nodes) of deleted nodes and of all update attempts, which the status writer keeps."
history:
  #@schema/desc "How many days it keeps them, as far as its size limit allows. With 0, nothing more is recorded."
  #@schema/type any=True
  #@schema/validation rule("days"), not_null=True
  days: 400

#@schema/desc "[Notifications](../guides/notifications.md), which the status writer sends."
notifications:
  #@schema/desc "A Secret in Refit's namespace with the key urls, which holds one shoutrrr URL per line. If empty, nothing is sent."
  #@schema/validation rule("optionalName")
  secretName: ""
  #@schema/desc "Also send a notification for each step of each node's update."
  nodeSteps: false
  #@schema/desc "A name for this cluster, shown in each notification."
  clusterName: ""
  #@schema/desc "Your own text for a node's steps, in which {node} stands for the node's name. A step with a template is sent even if nodeSteps is false."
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

#@schema/desc "The bus, which carries the messages between the services and the agents. It is one pod with an embedded NATS server, unless external is set."
bus:
  #@schema/desc "Requests and limits. If empty, the bus requests 10m of CPU and 128Mi of memory, with a memory limit of 2Gi. With external, it requests 64Mi, with a limit of 1Gi."
  #@schema/type any=True
  #@schema/validation rule("resources")
  resources: {}
  _: #@ template.replace(placement_values())
  #@schema/desc "A host port for the bus, or 0 for none. Clients try it when they can reach neither the Service nor the pod's IP."
  #@schema/type any=True
  #@schema/validation rule("port"), not_null=True
  hostPort: 0
  #@schema/desc "A PersistentVolumeClaim for the bus's history of events."
  volumeClaim:
    #@schema/desc "Keep events when the bus's pod is replaced. The bus can then run only where the volume can attach."
    enabled: false
    #@schema/desc "The size of the claim. Events take up to 128 MiB."
    #@schema/validation rule("size")
    size: 1Gi
    #@schema/desc "The claim's storage class. If empty, the cluster's default class is used."
    #@schema/validation rule("optionalName")
    storageClassName: ""
  #@schema/desc "[Your own NATS cluster](../guides/own-nats.md), in place of the embedded server."
  external:
    #@schema/desc "IP:PORT of each server. If empty, the bus runs its embedded server."
    addresses:
    #@schema/validation rule("address")
    - ""
    #@schema/desc "A name that every server's TLS certificate has. It is never looked up in DNS."
    #@schema/validation rule("serverName")
    serverName: ""
    #@schema/desc "A Secret in Refit's namespace with the cluster's CA and the bus's keys."
    #@schema/validation rule("name")
    secretName: refit-nats
    #@schema/desc "How many servers keep each stream."
    #@schema/type any=True
    #@schema/validation rule("streamReplicas"), not_null=True
    streamReplicas: 3
    #@schema/desc "The number of bus pods. They share the work of authenticating clients and passing on the agents' messages."
    #@schema/type any=True
    #@schema/validation rule("replicas"), not_null=True
    replicas: 2

#@schema/desc "The scheduler, which decides which node is updated next."
scheduler: #@ service_values(replicas="The number of pods. One is the leader, and the others stand by.")

#@schema/desc "The drainer, which cordons nodes, evicts their pods and uncordons them."
drainer: #@ service_values()

#@schema/desc "The verifier, which checks that nodes and workloads are healthy after an update."
verifier: #@ service_values()

#@schema/desc "The integrator, which runs hooks, keeps silences, surges pods and asks for spare room. It does nothing until a policy uses one of those."
integrator: #@ service_values()

#@schema/desc "The status writer, which writes statuses and Events."
statusWriter: #@ service_values()

#@schema/desc "The agent, which runs on Linux nodes except those of Fargate and EKS Auto Mode."
agent:
  #@schema/desc "Requests and limits. If empty, the agent requests 5m of CPU and 32Mi of memory, with no limit."
  #@schema/type any=True
  #@schema/validation rule("resources")
  resources: {}
  #@schema/desc "The pod's priority class, or empty for none."
  #@schema/validation rule("optionalName")
  priorityClassName: system-node-critical
  #@schema/desc "The agent's network probes. A probe that passed before a reboot must pass after it."
  probes:
    #@schema/desc "Probe the kubernetes Service, cluster DNS and the addresses below."
    enabled: true
    #@schema/desc "Up to 6 more IP:PORT pairs to connect to over TCP."
    addresses:
    #@schema/validation rule("address")
    - ""
  #@schema/desc "Groups of nodes with the same agent settings. Each pool is one DaemonSet. A node belongs to the first pool that selects it. If empty, one pool named default has every node."
  pools:
  - #@ pool_values()

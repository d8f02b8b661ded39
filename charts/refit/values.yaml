# Generated from deploy/ by make generate. Do not edit.

# The namespace that Refit creates and runs in. It allows privileged pods and is deleted with Refit, so put nothing else in it.
namespace: refit-system

# The image that holds /refit-service and /refit-agent. No image is published, so set this to your own build.
image: localhost/refit:dev

# The pull policy of all containers. With Always, a node that has just rebooted cannot start its agent while the registry is unreachable.
imagePullPolicy: IfNotPresent

# Names of Secrets in Refit's namespace that hold credentials for the image's registry.
imagePullSecrets: []

# The image of the placeholder pods of drain.spareRoom. They only need to be scheduled, so it does no harm if the image cannot be pulled.
placeholderImage: registry.k8s.io/pause:3.10

# Extra labels for all of Refit's pods. The keys that Refit's own selectors use are not allowed.
podLabels: {}

# The logs of the services and the agent.
log:
  # The lowest level that is logged: debug, info, warn or error.
  level: info
  # The format of each line: json or text.
  format: json

# Where the services reach the API server, as https://IP:PORT. A host name works too, but needs DNS. If empty, they use the kubernetes Service.
apiServer: ""

# Run the services and the agent on their nodes' network, for clusters whose pod network may be down.
hostNetwork: false

# A NetworkPolicy for traffic to Refit's pods.
networkPolicy:
  # Allow only traffic to the metrics and probe port, and from Refit's own pods to the bus. With bus.hostPort, the bus's port is open to all. With hostNetwork, no NetworkPolicy is created.
  enabled: false

# Two ValidatingAdmissionPolicies. One lets the drainer change only a Node's cordon and Refit's own labels, annotations and taints. The other checks that an UpdateOverride names the user who creates it.
admissionPolicy:
  # Create the policies. Without them, the drainer's account may change any part of a Node but its status, and an UpdateOverride may name anyone as its author.
  enabled: true
  # Keys of other Node labels that the drainer may set and remove.
  extraNodeLabels: []

# [Metrics, alerts and the dashboard](../guides/monitoring.md). Every service serves /metrics whatever is set here.
metrics:
  # Add the metric refit_node_info, which has a series for each node.
  perNode: false
  # A ServiceMonitor for Refit's services, and a headless Service for each of them.
  serviceMonitor:
    # Create it. This needs the Prometheus Operator's CRDs.
    enabled: false
    # Extra labels, such as those by which your Prometheus selects ServiceMonitors.
    labels: {}
    # The time between scrapes, up to 2m.
    interval: 30s
  # The alert rules as a PrometheusRule.
  prometheusRule:
    # Create it. This needs the Prometheus Operator's CRDs.
    enabled: false
    # Extra labels, such as those by which your Prometheus selects rules.
    labels: {}
  # The dashboard as a ConfigMap for Grafana's sidecar.
  dashboard:
    # Create it. The sidecar must search Refit's namespace.
    enabled: false
    # Labels that the sidecar looks for. If empty, the ConfigMap gets grafana_dashboard=1.
    labels: {}

# [The record](../guides/history.md#the-record-of-deleted-nodes) of deleted nodes and of all update attempts, which the status writer keeps.
history:
  # How many days it keeps them, as far as its size limit allows. With 0, nothing more is recorded.
  days: 400

# [Notifications](../guides/notifications.md), which the status writer sends.
notifications:
  # A Secret in Refit's namespace with the key urls, which holds one shoutrrr URL per line. If empty, nothing is sent.
  secretName: ""
  # Also send a notification for each step of each node's update.
  nodeSteps: false
  # A name for this cluster, shown in each notification.
  clusterName: ""
  # Your own text for a node's steps, in which {node} stands for the node's name. A step with a template is sent even if nodeSteps is false.
  templates:
    # Sent when the node's drain starts.
    drain: ""
    # Sent when the node is drained and told to reboot.
    reboot: ""
    # Sent when the node has been updated and is back in service.
    uncordon: ""

# Names that dashboards and scripts written for brupop or kured expect.
compatibility:
  # Add the [metrics](../guides/monitoring.md) brupop_hosts_state and brupop_hosts_version.
  brupopMetrics: false
  # Add the metric kured_reboot_required, which has a series for each node.
  kuredMetrics: false
  # Make brs a short name of NodeUpdate. While brupop's CRD exists, kubectl takes brs to mean that.
  brupopShortName: false

# The bus, which carries the messages between the services and the agents. It is one pod with an embedded NATS server, unless external is set.
bus:
  # Requests and limits. If empty, the bus requests 10m of CPU and 128Mi of memory, with a memory limit of 2Gi. With external, it requests 64Mi, with a limit of 1Gi.
  resources: {}
  # Labels that a node must have to run the pod.
  nodeSelector: {}
  # Tolerations that are added to the built-in ones.
  tolerations: []
  # The pod's affinity.
  affinity: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-cluster-critical
  # A host port for the bus, or 0 for none. Clients try it when they can reach neither the Service nor the pod's IP.
  hostPort: 0
  # A PersistentVolumeClaim for the bus's history of events.
  volumeClaim:
    # Keep events when the bus's pod is replaced. The bus can then run only where the volume can attach.
    enabled: false
    # The size of the claim. Events take up to 128 MiB.
    size: 1Gi
    # The claim's storage class. If empty, the cluster's default class is used.
    storageClassName: ""
  # [Your own NATS cluster](../guides/own-nats.md), in place of the embedded server.
  external:
    # IP:PORT of each server. If empty, the bus runs its embedded server.
    addresses: []
    # A name that every server's TLS certificate has. It is never looked up in DNS.
    serverName: ""
    # A Secret in Refit's namespace with the cluster's CA and the bus's keys.
    secretName: refit-nats
    # How many servers keep each stream.
    streamReplicas: 3
    # The number of bus pods. They share the work of authenticating clients and passing on the agents' messages.
    replicas: 2

# The scheduler, which decides which node is updated next.
scheduler:
  # The number of pods. One is the leader, and the others stand by.
  replicas: 1
  # Requests and limits. If empty, the service requests 10m of CPU and 64Mi of memory, with a memory limit of 1Gi.
  resources: {}
  # Labels that a node must have to run the pod.
  nodeSelector: {}
  # Tolerations that are added to the built-in ones.
  tolerations: []
  # The pod's affinity.
  affinity: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-cluster-critical

# The drainer, which cordons nodes, evicts their pods and uncordons them.
drainer:
  # The number of pods. They share the work.
  replicas: 1
  # Requests and limits. If empty, the service requests 10m of CPU and 64Mi of memory, with a memory limit of 1Gi.
  resources: {}
  # Labels that a node must have to run the pod.
  nodeSelector: {}
  # Tolerations that are added to the built-in ones.
  tolerations: []
  # The pod's affinity.
  affinity: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-cluster-critical

# The verifier, which checks that nodes and workloads are healthy after an update.
verifier:
  # The number of pods. They share the work.
  replicas: 1
  # Requests and limits. If empty, the service requests 10m of CPU and 64Mi of memory, with a memory limit of 1Gi.
  resources: {}
  # Labels that a node must have to run the pod.
  nodeSelector: {}
  # Tolerations that are added to the built-in ones.
  tolerations: []
  # The pod's affinity.
  affinity: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-cluster-critical

# The integrator, which runs hooks, keeps silences, surges pods and asks for spare room. It does nothing until a policy uses one of those.
integrator:
  # The number of pods. They share the work.
  replicas: 1
  # Requests and limits. If empty, the service requests 10m of CPU and 64Mi of memory, with a memory limit of 1Gi.
  resources: {}
  # Labels that a node must have to run the pod.
  nodeSelector: {}
  # Tolerations that are added to the built-in ones.
  tolerations: []
  # The pod's affinity.
  affinity: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-cluster-critical

# The status writer, which writes statuses and Events.
statusWriter:
  # The number of pods. They share the work.
  replicas: 1
  # Requests and limits. If empty, the service requests 10m of CPU and 64Mi of memory, with a memory limit of 1Gi.
  resources: {}
  # Labels that a node must have to run the pod.
  nodeSelector: {}
  # Tolerations that are added to the built-in ones.
  tolerations: []
  # The pod's affinity.
  affinity: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-cluster-critical

# The agent, which runs on Linux nodes except those of Fargate and EKS Auto Mode.
agent:
  # Requests and limits. If empty, the agent requests 5m of CPU and 32Mi of memory, with no limit.
  resources: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-node-critical
  # The agent's network probes. A probe that passed before a reboot must pass after it.
  probes:
    # Probe the kubernetes Service, cluster DNS and the addresses below.
    enabled: true
    # Up to 6 more IP:PORT pairs to connect to over TCP.
    addresses: []
  # Groups of nodes with the same agent settings. Each pool is one DaemonSet. A node belongs to the first pool that selects it. If empty, one pool named default has every node.
  pools: []

# Generated from deploy/ by make generate. Do not edit.

# The namespace to create and run in. It admits privileged pods and is deleted with Refit, so put nothing else in it.
namespace: refit-system

# The image that holds /refit-service and /refit-agent. None is published, so name your own build.
image: localhost/refit:dev

# With Always, a node that has just rebooted cannot start its agent while the registry is away.
imagePullPolicy: IfNotPresent

# Names of Secrets in Refit's namespace.
imagePullSecrets: []

# Further labels for all of Refit's pods. Keys that its selectors use are refused.
podLabels: {}

# The logs of the services and the agent.
log:
  # debug, info, warn or error.
  level: info
  # json or text.
  format: json

# Where the services reach the API server, as https://IP:PORT. A host name works too, but needs DNS. If empty, they use the kubernetes Service.
apiServer: ""

# Run the services and the agent on their nodes' network, for clusters whose pod network may be down.
hostNetwork: false

# A NetworkPolicy for traffic to Refit's pods.
networkPolicy:
  # Admit only metrics, probes and the bus's clients.
  enabled: false

# A ValidatingAdmissionPolicy that confines the drainer to the fields of a Node that are Refit's.
admissionPolicy:
  # Without it, the drainer's account may change any part of a Node but its status.
  enabled: true
  # Keys of further Node labels that the drainer may set and remove.
  extraNodeLabels: []

# [Metrics, alerts and the dashboard](../guides/monitoring.md). Every service serves /metrics whatever is set here.
metrics:
  # Add refit_node_info, which has a series for each node.
  perNode: false
  # A ServiceMonitor for the five services, and a headless Service for each.
  serviceMonitor:
    # Needs the Prometheus Operator's CRDs.
    enabled: false
    # Further labels, such as those by which your Prometheus selects ServiceMonitors.
    labels: {}
    # The time between scrapes, up to 2m.
    interval: 30s
  # The alert rules as a PrometheusRule.
  prometheusRule:
    # Needs the Prometheus Operator's CRDs.
    enabled: false
    # Further labels, such as those by which your Prometheus selects rules.
    labels: {}
  # The dashboard as a ConfigMap for Grafana's sidecar.
  dashboard:
    # The sidecar must search Refit's namespace.
    enabled: false
    # Labels that the sidecar looks for. If empty, grafana_dashboard is 1.
    labels: {}

# [Notifications](../guides/notifications.md), which the status writer sends.
notifications:
  # A Secret in Refit's namespace whose key urls has one shoutrrr URL a line. If empty, nothing is sent.
  secretName: ""
  # Also tell of each node's steps.
  nodeSteps: false
  # Names the cluster in each notification.
  clusterName: ""
  # Your own text for a node's steps, in which {node} is its name. A step that has one is told even without nodeSteps.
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

# The bus, which is one pod with an embedded NATS server unless external is set.
bus:
  # If empty, it requests 10m of CPU and 128Mi, and may use 2Gi. With external, those are 64Mi and 1Gi.
  resources: {}
  # Labels that its nodes must have.
  nodeSelector: {}
  # Added to the built-in tolerations.
  tolerations: []
  # The pod's affinity.
  affinity: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-cluster-critical
  # A port on the bus's node that clients try when the Service and the pod's IP fail, or 0 for none.
  hostPort: 0
  # A volume for the history of events.
  volumeClaim:
    # Keep events when the bus's pod is replaced. The bus can then run only where the volume can attach.
    enabled: false
    # Events take up to 128 MiB.
    size: 1Gi
    # If empty, the cluster's default class.
    storageClassName: ""
  # [Your own NATS cluster](../guides/own-nats.md), in place of the embedded server.
  external:
    # IP:PORT of each server. If empty, the bus embeds its own.
    addresses: []
    # A name in every server's certificate. It is never looked up.
    serverName: ""
    # A Secret in Refit's namespace with the cluster's CA and the bus's keys.
    secretName: refit-nats
    # How many servers keep each stream.
    streamReplicas: 3
    # Pods of the bus. They share the logins and the agents' messages.
    replicas: 2

# The scheduler, which decides which node goes next.
scheduler:
  # One replica leads, and the others stand by.
  replicas: 1
  # If empty, it requests 10m of CPU and 64Mi, and may use 1Gi.
  resources: {}
  # Labels that its nodes must have.
  nodeSelector: {}
  # Added to the built-in tolerations.
  tolerations: []
  # The pod's affinity.
  affinity: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-cluster-critical

# The drainer, which cordons, evicts and restores.
drainer:
  # Replicas share the work.
  replicas: 1
  # If empty, it requests 10m of CPU and 64Mi, and may use 1Gi.
  resources: {}
  # Labels that its nodes must have.
  nodeSelector: {}
  # Added to the built-in tolerations.
  tolerations: []
  # The pod's affinity.
  affinity: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-cluster-critical

# The verifier, which proves that nodes and workloads came back.
verifier:
  # Replicas share the work.
  replicas: 1
  # If empty, it requests 10m of CPU and 64Mi, and may use 1Gi.
  resources: {}
  # Labels that its nodes must have.
  nodeSelector: {}
  # Added to the built-in tolerations.
  tolerations: []
  # The pod's affinity.
  affinity: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-cluster-critical

# The status writer, which writes statuses and Events.
statusWriter:
  # Replicas share the work.
  replicas: 1
  # If empty, it requests 10m of CPU and 64Mi, and may use 1Gi.
  resources: {}
  # Labels that its nodes must have.
  nodeSelector: {}
  # Added to the built-in tolerations.
  tolerations: []
  # The pod's affinity.
  affinity: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-cluster-critical

# The agent, which runs on Linux nodes except those of Fargate and EKS Auto Mode.
agent:
  # If empty, it requests 5m of CPU and 32Mi, with no limit.
  resources: {}
  # The pod's priority class, or empty for none.
  priorityClassName: system-node-critical
  # Network probes. What passed before a reboot must pass after it.
  probes:
    # Probe the kubernetes Service, cluster DNS and the addresses below.
    enabled: true
    # Up to 6 further IP:PORT pairs to connect to over TCP.
    addresses: []
  # One DaemonSet each. A node belongs to the first pool that selects it. If empty, one pool named default has every node.
  pools: []

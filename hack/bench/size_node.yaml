# A ready node, as the API server stores it.
apiVersion: v1
kind: Node
metadata:
  labels:
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    beta.kubernetes.io/os: linux
    beta.kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: m7i.2xlarge
    beta.kubernetes.io/instance-type: m7i.2xlarge
    topology.kubernetes.io/region: eu-west-1
    failure-domain.beta.kubernetes.io/region: eu-west-1
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: workers
    karpenter.sh/initialized: "true"
    karpenter.sh/registered: "true"
    karpenter.k8s.aws/instance-family: m7i
    karpenter.k8s.aws/instance-size: 2xlarge
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
    csi.volume.kubernetes.io/nodeid: '{"ebs.csi.aws.com":"i-0123456789abcdef0"}'
  managedFields:
  - {manager: kubelet, operation: Update, apiVersion: v1, time: "2026-01-05T08:00:00Z", fieldsType: FieldsV1,
    fieldsV1: {"f:metadata":{"f:labels":{"f:kubernetes.io/os":{},"f:kubernetes.io/arch":{},"f:beta.kubernetes.io/os":{},"f:beta.kubernetes.io/arch":{},"f:node.kubernetes.io/instance-type":{},"f:beta.kubernetes.io/instance-type":{},"f:topology.kubernetes.io/region":{},"f:failure-domain.beta.kubernetes.io/region":{},"f:karpenter.sh/capacity-type":{},"f:karpenter.sh/nodepool":{},"f:karpenter.sh/initialized":{},"f:karpenter.sh/registered":{},"f:karpenter.k8s.aws/instance-family":{},"f:karpenter.k8s.aws/instance-size":{}}},"f:spec":{"f:providerID":{}}}}
  - {manager: kubelet, operation: Update, apiVersion: v1, time: "2026-01-05T08:00:00Z", subresource: status, fieldsType: FieldsV1,
    fieldsV1: {"f:status":{"f:conditions":{"k:{\"type\":\"MemoryPressure\"}":{".":{},"f:lastHeartbeatTime":{},"f:lastTransitionTime":{},"f:message":{},"f:reason":{},"f:status":{}},"k:{\"type\":\"DiskPressure\"}":{".":{},"f:lastHeartbeatTime":{},"f:lastTransitionTime":{},"f:message":{},"f:reason":{},"f:status":{}},"k:{\"type\":\"PIDPressure\"}":{".":{},"f:lastHeartbeatTime":{},"f:lastTransitionTime":{},"f:message":{},"f:reason":{},"f:status":{}},"k:{\"type\":\"Ready\"}":{".":{},"f:lastHeartbeatTime":{},"f:lastTransitionTime":{},"f:message":{},"f:reason":{},"f:status":{}}},"f:images":{}}}}
spec: {providerID: "aws:///eu-west-1a/i-0123456789abcdef0"}
status:
  capacity: {cpu: "8", memory: 32Gi, pods: "110", ephemeral-storage: 100Gi}
  allocatable: {cpu: 7910m, memory: 30Gi, pods: "110", ephemeral-storage: 90Gi}
  nodeInfo: {architecture: amd64, operatingSystem: linux, kernelVersion: 6.12.40, kubeletVersion: v1.34.1, osImage: Simulated 1.20.0 (k8s)}
  conditions:
  - {type: MemoryPressure, status: "False", reason: KubeletHasSufficientMemory, lastHeartbeatTime: "2026-01-05T08:00:00Z", lastTransitionTime: "2026-01-05T08:00:00Z"}
  - {type: DiskPressure, status: "False", reason: KubeletHasNoDiskPressure, lastHeartbeatTime: "2026-01-05T08:00:00Z", lastTransitionTime: "2026-01-05T08:00:00Z"}
  - {type: PIDPressure, status: "False", reason: KubeletHasSufficientPID, lastHeartbeatTime: "2026-01-05T08:00:00Z", lastTransitionTime: "2026-01-05T08:00:00Z"}
  - {type: Ready, status: "True", reason: KubeletReady, lastHeartbeatTime: "2026-01-05T08:00:00Z", lastTransitionTime: "2026-01-05T08:00:00Z"}

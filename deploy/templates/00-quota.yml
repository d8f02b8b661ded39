#@ load("common.lib.yml", "metadata")

#! GKE admits pods of these classes outside kube-system only under a quota that
#! names them. It comes before the workloads, and is too high to limit them.
---
apiVersion: v1
kind: ResourceQuota
metadata: #@ metadata("critical-pods")
spec:
  hard:
    pods: 1M
  scopeSelector:
    matchExpressions:
    - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical, system-node-critical]}

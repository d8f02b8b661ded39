#@ load("common.lib.yml", "metadata")

#! Outside kube-system, GKE admits pods of these priority classes only if a quota names
#! the classes. This file's name puts the quota before the workloads. It is too high to limit them.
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

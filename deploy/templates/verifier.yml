#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "metadata")
#@ load("rbac.lib.yml", "account", "role")
#@ load("service.lib.yml", "deployment")

#@ def cluster_rules():
- apiGroups: [""]
  resources: [nodes, pods]
  verbs: [list, watch]
#! When a pod is not replaced, these show whether its workload was scaled down or deleted.
- apiGroups: [apps]
  resources: [daemonsets, deployments/scale, replicasets/scale, statefulsets/scale]
  verbs: [get]
- apiGroups: [refit.dev]
  resources: [updatepolicies]
  verbs: [list, watch]
#@ end

#! Limited to one Secret, because the namespace also holds the key of the bus's CA.
#@ def namespace_rules():
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [refit-gates]
  verbs: [get]
#! It records the URLs with which each gate's credentials were first used.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [refit-gate-urls]
  verbs: [get, create, patch, update]
#@ end

--- #@ template.replace(account("verifier"))
--- #@ template.replace(role("verifier", cluster_rules()))
--- #@ template.replace(role("verifier", namespace_rules(), data.values.namespace))
---
#! Lets gates read further resources. Kubernetes copies in the rules of every ClusterRole with this label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: #@ metadata("gates", None)
aggregationRule:
  clusterRoleSelectors:
  - matchLabels: {refit.dev/aggregate-to-gates: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: #@ metadata("gates", None)
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: refit-gates
subjects:
- kind: ServiceAccount
  name: refit-verifier
  namespace: #@ data.values.namespace
--- #@ deployment("verifier", data.values.verifier)

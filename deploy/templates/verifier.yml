#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "metadata")
#@ load("rbac.lib.yml", "account", "role")
#@ load("service.lib.yml", "deployment")

#@ def cluster_rules():
- apiGroups: [""]
  resources: [nodes, pods]
  verbs: [list, watch]
#! To tell a workload that was scaled down or deleted from one whose pods were not created again.
- apiGroups: [apps]
  resources: [daemonsets, deployments/scale, replicasets/scale, statefulsets/scale]
  verbs: [get]
- apiGroups: [refit.dev]
  resources: [updatepolicies]
  verbs: [list, watch]
#@ end

#! By name, as the namespace also holds the key of the bus's CA.
#@ def namespace_rules():
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [refit-gates]
  verbs: [get]
#@ end

--- #@ template.replace(account("verifier"))
--- #@ template.replace(role("verifier", cluster_rules()))
--- #@ template.replace(role("verifier", namespace_rules(), data.values.namespace))
---
#! Kubernetes fills in its rules from the roles that users label.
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

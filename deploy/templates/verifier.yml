#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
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
#@ end

--- #@ template.replace(account("verifier"))
--- #@ template.replace(role("verifier", cluster_rules()))
--- #@ deployment("verifier", data.values.verifier)

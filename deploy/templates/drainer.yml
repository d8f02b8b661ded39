#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("rbac.lib.yml", "account", "role")
#@ load("service.lib.yml", "deployment")

#@ def cluster_rules():
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch, patch]
- apiGroups: [""]
  resources: [pods]
  #! The drainer deletes only the pods that a policy lists in drain.deletePastBudget.
  verbs: [list, watch, delete]
- apiGroups: [""]
  resources: [persistentvolumes]
  verbs: [list, watch]
- apiGroups: [storage.k8s.io]
  resources: [volumeattachments]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [refit.dev]
  resources: [updateledgers]
  verbs: [get]
- apiGroups: [refit.dev]
  resources: [updatepolicies]
  verbs: [list, watch]
#@ end

--- #@ template.replace(account("drainer"))
--- #@ template.replace(role("drainer", cluster_rules()))
--- #@ deployment("drainer", data.values.drainer)

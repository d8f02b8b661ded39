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
#@ end

--- #@ template.replace(account("drainer"))
--- #@ template.replace(role("drainer", cluster_rules()))
--- #@ deployment("drainer", data.values.drainer)

#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("rbac.lib.yml", "account", "role")
#@ load("service.lib.yml", "deployment")

#@ def cluster_rules():
- apiGroups: [refit.dev]
  resources: [nodeupdates]
  verbs: [get, list, watch, create, delete]
- apiGroups: [refit.dev]
  resources: [updatepolicies]
  verbs: [get, list, watch]
- apiGroups: [refit.dev]
  resources: [nodeupdates/status, updatepolicies/status]
  verbs: [update]
#@ end

#! Events about cluster-scoped objects live in the default namespace.
#@ def event_rules():
- apiGroups: [""]
  resources: [events]
  verbs: [create]
#@ end

--- #@ template.replace(account("status-writer"))
--- #@ template.replace(role("status-writer", cluster_rules()))
--- #@ template.replace(role("status-writer", event_rules(), "default"))
--- #@ deployment("status-writer", data.values.statusWriter)

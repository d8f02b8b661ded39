#@ load("@ytt:template", "template")
#@ load("rbac.lib.yml", "account", "role")
#@ load("service.lib.yml", "deployment")

#@ def cluster_rules():
- apiGroups: [""]
  resources: [nodes, pods]
  verbs: [list, watch]
#@ end

--- #@ template.replace(account("verifier"))
--- #@ template.replace(role("verifier", cluster_rules()))
--- #@ deployment("verifier")

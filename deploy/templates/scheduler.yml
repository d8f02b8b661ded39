#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "bus_client_flags")
#@ load("rbac.lib.yml", "account", "role")
#@ load("service.lib.yml", "deployment")

#@ def cluster_rules():
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [""]
  #! A volume's node affinity shows whether its pod could run on another node.
  resources: [persistentvolumes]
  verbs: [list, watch]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [refit.dev]
  resources: [updatepolicies]
  verbs: [get, list, watch]
- apiGroups: [refit.dev]
  resources: [nodeupdates, maintenancerequests]
  verbs: [get, list, watch]
- apiGroups: [refit.dev]
  resources: [updatebudgets, promotionrecords]
  verbs: [list, watch]
- apiGroups: [refit.dev]
  #! The scheduler deletes those that have ended.
  resources: [updateoverrides]
  verbs: [list, watch, delete]
- apiGroups: [refit.dev]
  resources: [patchsets]
  verbs: [list, watch, create, delete]
- apiGroups: [refit.dev]
  resources: [updatecatalogs]
  verbs: [list, create, update]
- apiGroups: [refit.dev]
  resources: [updateledgers]
  verbs: [get, list, watch, create, update]
#@ end

#@ def namespace_rules():
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [refit-scheduler]
  verbs: [get, update]
#@ end

#@ def flags():
- #@ template.replace(bus_client_flags)
#@ if/end data.values.metrics.perNode:
- --metrics-per-node
#@ if/end data.values.compatibility.brupopMetrics:
- --metrics-brupop
#@ if/end data.values.compatibility.kuredMetrics:
- --metrics-kured
#@ end

--- #@ template.replace(account("scheduler"))
--- #@ template.replace(role("scheduler", cluster_rules()))
--- #@ template.replace(role("scheduler", namespace_rules(), data.values.namespace))
--- #@ deployment("scheduler", data.values.scheduler, flags=flags())

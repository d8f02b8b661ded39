#@ load("common.lib.yml", "metadata")

#! For people who steer rollouts and may not edit policies. It is bound to nobody.
#! It cannot list pods, as refit plan does, since their specs may hold credentials.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: #@ metadata("on-call", None)
rules:
- apiGroups: [refit.dev]
  resources: [updateoverrides]
  verbs: [get, list, watch, create, delete]
- apiGroups: [refit.dev]
  resources: [nodeupdates]
  verbs: [get, list, watch, patch]
- apiGroups: [refit.dev]
  resources: [updatepolicies, updateledgers, patchsets, updatebudgets, maintenancerequests, promotionrecords, updatecatalogs]
  verbs: [get, list, watch]
- apiGroups: [refit.dev]
  resources: [nodehistories]
  verbs: [get, list]
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [list]
#! With these two, refit status can tell that a status is stale.
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [refit-bus, refit-scheduler, refit-status-writer]
  verbs: [list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [refit-scheduler]
  verbs: [get, list, watch]

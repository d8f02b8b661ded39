#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "bus_client_flags", "metadata")
#@ load("rbac.lib.yml", "account", "role")
#@ load("service.lib.yml", "deployment")

#@ def cluster_rules():
#! A silence names a node's addresses, and a placeholder pod has the shape of a pod on the node.
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
- apiGroups: [refit.dev]
  resources: [updateledgers, updatepolicies]
  verbs: [get]
#@ end

#@ def namespace_rules():
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [refit-gates]
  verbs: [get]
#! It records where it has made something, so that it can undo that after a restart.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [refit-integrator]
  verbs: [get, create, patch, update]
#@ end

#@ def flags():
- #@ template.replace(bus_client_flags)
- #@ "--placeholder-image=" + data.values.placeholderImage
#@ end

--- #@ template.replace(account("integrator"))
--- #@ template.replace(role("integrator", cluster_rules()))
--- #@ template.replace(role("integrator", namespace_rules(), data.values.namespace))
---
#! This role and the next two are bound to nobody. An administrator binds each to the
#! account refit-integrator, in the namespaces where its feature may be used.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: #@ metadata("hooks", None)
rules:
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [get]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: #@ metadata("surge", None)
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [patch]
#! These show whether two of the pods can run at once.
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [get]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: #@ metadata("spare-room", None)
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [create, delete]
---
#! Any real pod can take a placeholder's place. cluster-autoscaler adds no node for a pod below -10.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: #@ metadata("placeholder", None)
value: -10
preemptionPolicy: Never
description: For the pods with which Refit asks an autoscaler for room before a drain.
--- #@ deployment("integrator", data.values.integrator, flags=flags())

{{- /* Generated from deploy/ by make generate. Do not edit. */}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-on-call
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: on-call
rules:
- apiGroups:
  - refit.dev
  resources:
  - updateoverrides
  verbs:
  - get
  - list
  - watch
  - create
  - delete
- apiGroups:
  - refit.dev
  resources:
  - nodeupdates
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - refit.dev
  resources:
  - updatepolicies
  - updateledgers
  - patchsets
  - updatebudgets
  - maintenancerequests
  - promotionrecords
  - updatecatalogs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - refit.dev
  resources:
  - nodehistories
  verbs:
  - get
  - list
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - list
- apiGroups:
  - apps
  resources:
  - deployments
  resourceNames:
  - refit-bus
  - refit-scheduler
  - refit-status-writer
  verbs:
  - list
  - watch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  resourceNames:
  - refit-scheduler
  verbs:
  - get
  - list
  - watch

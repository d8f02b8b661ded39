{{- /* Generated from deploy/ by make generate. Do not edit. */}}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: refit-critical-pods
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: critical-pods
spec:
  hard:
    pods: 1M
  scopeSelector:
    matchExpressions:
    - scopeName: PriorityClass
      operator: In
      values:
      - system-cluster-critical
      - system-node-critical
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-agent
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: agent
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-bus
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: bus
automountServiceAccountToken: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-bus
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: bus
rules:
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- nonResourceURLs:
  - /openid/v1/jwks
  - /.well-known/openid-configuration
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: refit-bus
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: bus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: refit-bus
subjects:
- kind: ServiceAccount
  name: refit-bus
  namespace: {{ quote .Values.namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: refit-bus
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: bus
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  - configmaps
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - secrets
  resourceNames:
  - refit-bus-ca
  verbs:
  - get
  - update
- apiGroups:
  - ""
  resources:
  - configmaps
  resourceNames:
  - refit-bus
  verbs:
  - get
  - update
- apiGroups:
  - ""
  resources:
  - services
  resourceNames:
  - refit-bus
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: refit-bus
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: bus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: refit-bus
subjects:
- kind: ServiceAccount
  name: refit-bus
  namespace: {{ quote .Values.namespace }}
---
apiVersion: v1
kind: Service
metadata:
  name: refit-bus
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: bus
spec:
  selector:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: bus
  ports:
  - name: nats
    port: 4222
    targetPort: nats
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-drainer
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: drainer
automountServiceAccountToken: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-drainer
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: drainer
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - watch
  - delete
- apiGroups:
  - ""
  resources:
  - persistentvolumes
  verbs:
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - volumeattachments
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods/eviction
  verbs:
  - create
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
  - watch
- apiGroups:
  - refit.dev
  resources:
  - updateledgers
  verbs:
  - get
- apiGroups:
  - refit.dev
  resources:
  - updatepolicies
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: refit-drainer
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: drainer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: refit-drainer
subjects:
- kind: ServiceAccount
  name: refit-drainer
  namespace: {{ quote .Values.namespace }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-scheduler
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: scheduler
automountServiceAccountToken: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-scheduler
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: scheduler
rules:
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
  - pods
  verbs:
  - list
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
  - watch
- apiGroups:
  - refit.dev
  resources:
  - updatepolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - refit.dev
  resources:
  - nodeupdates
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - refit.dev
  resources:
  - updateledgers
  verbs:
  - get
  - list
  - watch
  - create
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: refit-scheduler
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: scheduler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: refit-scheduler
subjects:
- kind: ServiceAccount
  name: refit-scheduler
  namespace: {{ quote .Values.namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: refit-scheduler
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: scheduler
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  resourceNames:
  - refit-scheduler
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: refit-scheduler
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: scheduler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: refit-scheduler
subjects:
- kind: ServiceAccount
  name: refit-scheduler
  namespace: {{ quote .Values.namespace }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-status-writer
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: status-writer
automountServiceAccountToken: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-status-writer
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: status-writer
rules:
- apiGroups:
  - refit.dev
  resources:
  - nodeupdates
  verbs:
  - get
  - list
  - watch
  - create
  - delete
- apiGroups:
  - refit.dev
  resources:
  - updatepolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - refit.dev
  resources:
  - nodeupdates/status
  - updatepolicies/status
  verbs:
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: refit-status-writer
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: status-writer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: refit-status-writer
subjects:
- kind: ServiceAccount
  name: refit-status-writer
  namespace: {{ quote .Values.namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: refit-status-writer
  namespace: default
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: status-writer
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: refit-status-writer
  namespace: default
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: status-writer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: refit-status-writer
subjects:
- kind: ServiceAccount
  name: refit-status-writer
  namespace: {{ quote .Values.namespace }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-verifier
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: verifier
automountServiceAccountToken: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-verifier
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: verifier
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  - pods
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments/scale
  - replicasets/scale
  - statefulsets/scale
  verbs:
  - get
- apiGroups:
  - refit.dev
  resources:
  - updatepolicies
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: refit-verifier
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: verifier
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: refit-verifier
subjects:
- kind: ServiceAccount
  name: refit-verifier
  namespace: {{ quote .Values.namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: refit-verifier
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: verifier
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  resourceNames:
  - refit-gates
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: refit-verifier
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: verifier
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: refit-verifier
subjects:
- kind: ServiceAccount
  name: refit-verifier
  namespace: {{ quote .Values.namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-gates
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: gates
aggregationRule:
  clusterRoleSelectors:
  - matchLabels:
      refit.dev/aggregate-to-gates: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: refit-gates
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: gates
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: refit-gates
subjects:
- kind: ServiceAccount
  name: refit-verifier
  namespace: {{ quote .Values.namespace }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-viewer
  namespace: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: viewer
automountServiceAccountToken: false

{{- /* Generated from deploy/ by make generate. Do not edit. */}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-scheduler
  namespace: {{ $.Values.namespace | toJson }}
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
  - ""
  resources:
  - persistentvolumes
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
  - maintenancerequests
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - refit.dev
  resources:
  - updatebudgets
  - promotionrecords
  verbs:
  - list
  - watch
- apiGroups:
  - refit.dev
  resources:
  - updateoverrides
  verbs:
  - list
  - watch
  - delete
- apiGroups:
  - refit.dev
  resources:
  - patchsets
  verbs:
  - list
  - watch
  - create
  - delete
- apiGroups:
  - refit.dev
  resources:
  - updatecatalogs
  verbs:
  - list
  - create
  - update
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
  namespace: {{ $.Values.namespace | toJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: refit-scheduler
  namespace: {{ $.Values.namespace | toJson }}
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
  namespace: {{ $.Values.namespace | toJson }}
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
  namespace: {{ $.Values.namespace | toJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: refit-scheduler
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: scheduler
spec:
  replicas: {{ (int $.Values.scheduler.replicas) | toJson }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {{ (ternary (dict "maxSurge" 1 "maxUnavailable" 0) (dict "maxSurge" 0 "maxUnavailable" 1) (not $.Values.hostNetwork)) | toJson }}
  selector:
    matchLabels:
      app.kubernetes.io/name: refit
      app.kubernetes.io/component: scheduler
  template:
    metadata:
      labels: {{ (mergeOverwrite (dict) (or $.Values.podLabels (dict)) (dict "app.kubernetes.io/name" "refit" "app.kubernetes.io/component" "scheduler")) | toJson }}
    spec:
      serviceAccountName: refit-scheduler
      {{- if $.Values.scheduler.priorityClassName }}
      priorityClassName: {{ $.Values.scheduler.priorityClassName | toJson }}
      {{- end }}
      {{- if $.Values.imagePullSecrets }}
      imagePullSecrets:
      {{- range $name := $.Values.imagePullSecrets }}
      - name: {{ $name | toJson }}
      {{- end }}
      {{- end }}
      {{- if $.Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      enableServiceLinks: false
      nodeSelector: {{ (mergeOverwrite (dict) (dict "kubernetes.io/os" "linux") (or $.Values.scheduler.nodeSelector (dict))) | toJson }}
      {{- if $.Values.scheduler.affinity }}
      affinity: {{ $.Values.scheduler.affinity | toJson }}
      {{- end }}
      tolerations:
      - key: node.kubernetes.io/unschedulable
        operator: Exists
        effect: NoSchedule
      - key: node-role.kubernetes.io/control-plane
        operator: Exists
        effect: NoSchedule
      - key: node-role.kubernetes.io/master
        operator: Exists
        effect: NoSchedule
      - key: node.kubernetes.io/not-ready
        operator: Exists
        effect: NoExecute
        tolerationSeconds: 30
      - key: node.kubernetes.io/unreachable
        operator: Exists
        effect: NoExecute
        tolerationSeconds: 30
      {{- range $toleration := (or $.Values.scheduler.tolerations (list)) }}
      - {{ $toleration | toJson }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: scheduler
        image: {{ $.Values.image | toJson }}
        imagePullPolicy: {{ $.Values.imagePullPolicy | toJson }}
        command:
        - /refit-service
        args:
        - scheduler
        - {{ print "--namespace=" $.Values.namespace | quote }}
        - {{ print "--metrics-address=:" (ternary 8080 4224 (not $.Values.hostNetwork)) | quote }}
        - {{ print "--log-level=" (lower $.Values.log.level) | quote }}
        - {{ print "--log-format=" (lower $.Values.log.format) | quote }}
        {{- if $.Values.apiServer }}
        - {{ print "--api-server=" (trimSuffix "/" $.Values.apiServer) | quote }}
        {{- end }}
        - --bus-dir=/etc/refit/bus
        - --token-file=/etc/refit/token/token
        {{- if $.Values.metrics.perNode }}
        - --metrics-per-node
        {{- end }}
        {{- if $.Values.compatibility.brupopMetrics }}
        - --metrics-brupop
        {{- end }}
        {{- if $.Values.compatibility.kuredMetrics }}
        - --metrics-kured
        {{- end }}
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef:
              resource: limits.memory
              divisor: "1"
        ports:
        - name: metrics
          containerPort: {{ (ternary 8080 4224 (not $.Values.hostNetwork)) | toJson }}
        livenessProbe:
          httpGet:
            path: /healthz
            port: metrics
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet:
            path: /readyz
            port: metrics
          periodSeconds: 5
          timeoutSeconds: 5
        resources: {{ (or $.Values.scheduler.resources (dict "requests" (dict "cpu" "10m" "memory" "64Mi") "limits" (dict "memory" "1Gi"))) | toJson }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: bus
          mountPath: /etc/refit/bus
          readOnly: true
        - name: bus-token
          mountPath: /etc/refit/token
          readOnly: true
      volumes:
      - name: bus
        configMap:
          name: refit-bus
      - name: bus-token
        projected:
          sources:
          - serviceAccountToken:
              path: token
              audience: refit-bus
              expirationSeconds: 600

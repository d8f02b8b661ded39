{{- /* Generated from deploy/ by make generate. Do not edit. */}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-integrator
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: integrator
automountServiceAccountToken: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-integrator
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: integrator
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - refit.dev
  resources:
  - updateledgers
  - updatepolicies
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: refit-integrator
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: integrator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: refit-integrator
subjects:
- kind: ServiceAccount
  name: refit-integrator
  namespace: {{ $.Values.namespace | toJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: refit-integrator
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: integrator
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  resourceNames:
  - refit-gates
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - configmaps
  resourceNames:
  - refit-integrator
  verbs:
  - get
  - create
  - patch
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: refit-integrator
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: integrator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: refit-integrator
subjects:
- kind: ServiceAccount
  name: refit-integrator
  namespace: {{ $.Values.namespace | toJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-hooks
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: hooks
rules:
- apiGroups:
  - batch
  resources:
  - cronjobs
  verbs:
  - get
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
  - list
  - create
  - patch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-surge
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: surge
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  verbs:
  - get
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-spare-room
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: spare-room
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - create
  - delete
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: refit-placeholder
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: placeholder
value: -10
preemptionPolicy: Never
description: For the pods with which Refit asks an autoscaler for room before a drain.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: refit-integrator
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: integrator
spec:
  replicas: {{ (int $.Values.integrator.replicas) | toJson }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {{ (ternary (dict "maxSurge" 1 "maxUnavailable" 0) (dict "maxSurge" 0 "maxUnavailable" 1) (not $.Values.hostNetwork)) | toJson }}
  selector:
    matchLabels:
      app.kubernetes.io/name: refit
      app.kubernetes.io/component: integrator
  template:
    metadata:
      labels: {{ (mergeOverwrite (dict) (or $.Values.podLabels (dict)) (dict "app.kubernetes.io/name" "refit" "app.kubernetes.io/component" "integrator")) | toJson }}
    spec:
      serviceAccountName: refit-integrator
      {{- if $.Values.integrator.priorityClassName }}
      priorityClassName: {{ $.Values.integrator.priorityClassName | toJson }}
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
      nodeSelector: {{ (mergeOverwrite (dict) (dict "kubernetes.io/os" "linux") (or $.Values.integrator.nodeSelector (dict))) | toJson }}
      {{- if $.Values.integrator.affinity }}
      affinity: {{ $.Values.integrator.affinity | toJson }}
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
      {{- range $toleration := (or $.Values.integrator.tolerations (list)) }}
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
      - name: integrator
        image: {{ $.Values.image | toJson }}
        imagePullPolicy: {{ $.Values.imagePullPolicy | toJson }}
        command:
        - /refit-service
        args:
        - integrator
        - {{ print "--namespace=" $.Values.namespace | quote }}
        - {{ print "--metrics-address=:" (ternary 8080 4229 (not $.Values.hostNetwork)) | quote }}
        - {{ print "--log-level=" (lower $.Values.log.level) | quote }}
        - {{ print "--log-format=" (lower $.Values.log.format) | quote }}
        {{- if $.Values.apiServer }}
        - {{ print "--api-server=" (trimSuffix "/" $.Values.apiServer) | quote }}
        {{- end }}
        - --bus-dir=/etc/refit/bus
        - --token-file=/etc/refit/token/token
        - {{ print "--placeholder-image=" $.Values.placeholderImage | quote }}
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef:
              resource: limits.memory
              divisor: "1"
        ports:
        - name: metrics
          containerPort: {{ (ternary 8080 4229 (not $.Values.hostNetwork)) | toJson }}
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
        resources: {{ (or $.Values.integrator.resources (dict "requests" (dict "cpu" "10m" "memory" "64Mi") "limits" (dict "memory" "1Gi"))) | toJson }}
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

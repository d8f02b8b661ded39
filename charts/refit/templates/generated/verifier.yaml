{{- /* Generated from deploy/ by make generate. Do not edit. */}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-verifier
  namespace: {{ $.Values.namespace | toJson }}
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
  namespace: {{ $.Values.namespace | toJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: refit-verifier
  namespace: {{ $.Values.namespace | toJson }}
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
- apiGroups:
  - ""
  resources:
  - configmaps
  resourceNames:
  - refit-gate-urls
  verbs:
  - get
  - create
  - patch
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: refit-verifier
  namespace: {{ $.Values.namespace | toJson }}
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
  namespace: {{ $.Values.namespace | toJson }}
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
  namespace: {{ $.Values.namespace | toJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: refit-verifier
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: verifier
spec:
  replicas: {{ (int $.Values.verifier.replicas) | toJson }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {{ (ternary (dict "maxSurge" 1 "maxUnavailable" 0) (dict "maxSurge" 0 "maxUnavailable" 1) (not $.Values.hostNetwork)) | toJson }}
  selector:
    matchLabels:
      app.kubernetes.io/name: refit
      app.kubernetes.io/component: verifier
  template:
    metadata:
      labels: {{ (mergeOverwrite (dict) (or $.Values.podLabels (dict)) (dict "app.kubernetes.io/name" "refit" "app.kubernetes.io/component" "verifier")) | toJson }}
    spec:
      serviceAccountName: refit-verifier
      {{- if $.Values.verifier.priorityClassName }}
      priorityClassName: {{ $.Values.verifier.priorityClassName | toJson }}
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
      nodeSelector: {{ (mergeOverwrite (dict) (dict "kubernetes.io/os" "linux") (or $.Values.verifier.nodeSelector (dict))) | toJson }}
      {{- if $.Values.verifier.affinity }}
      affinity: {{ $.Values.verifier.affinity | toJson }}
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
      {{- range $toleration := (or $.Values.verifier.tolerations (list)) }}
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
      - name: verifier
        image: {{ $.Values.image | toJson }}
        imagePullPolicy: {{ $.Values.imagePullPolicy | toJson }}
        command:
        - /refit-service
        args:
        - verifier
        - {{ print "--namespace=" $.Values.namespace | quote }}
        - {{ print "--metrics-address=:" (ternary 8080 4226 (not $.Values.hostNetwork)) | quote }}
        - {{ print "--log-level=" (lower $.Values.log.level) | quote }}
        - {{ print "--log-format=" (lower $.Values.log.format) | quote }}
        {{- if $.Values.apiServer }}
        - {{ print "--api-server=" (trimSuffix "/" $.Values.apiServer) | quote }}
        {{- end }}
        - --bus-dir=/etc/refit/bus
        - --token-file=/etc/refit/token/token
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef:
              resource: limits.memory
              divisor: "1"
        ports:
        - name: metrics
          containerPort: {{ (ternary 8080 4226 (not $.Values.hostNetwork)) | toJson }}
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
        resources: {{ (or $.Values.verifier.resources (dict "requests" (dict "cpu" "10m" "memory" "64Mi") "limits" (dict "memory" "1Gi"))) | toJson }}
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

{{- /* Generated from deploy/ by make generate. Do not edit. */}}
{{- if (and $.Values.hostNetwork (eq (ternary 4222 (or (int $.Values.bus.hostPort) (ternary 0 4222 (not $.Values.hostNetwork))) (not $.Values.hostNetwork)) 4223 4224 4225 4226 4227 4229)) }}
{{- fail "value bus.hostPort must not be one of 4223, 4224, 4225, 4226, 4227, 4229: with hostNetwork, the services serve their metrics on those ports" }}
{{- end }}
{{- if (ternary $.Values.bus.external.addresses (not $.Values.bus.external.addresses) (not $.Values.bus.external.serverName)) }}
{{- fail "value bus.external needs both addresses and serverName" }}
{{- end }}
{{- if (and $.Values.bus.external.serverName (or (int $.Values.bus.hostPort) $.Values.bus.volumeClaim.enabled)) }}
{{- fail "value bus.external cannot be used with bus.hostPort or bus.volumeClaim, which are for the embedded server" }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-bus
  namespace: {{ $.Values.namespace | toJson }}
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
  namespace: {{ $.Values.namespace | toJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: refit-bus
  namespace: {{ $.Values.namespace | toJson }}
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
  namespace: {{ $.Values.namespace | toJson }}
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
  namespace: {{ $.Values.namespace | toJson }}
---
apiVersion: v1
kind: Service
metadata:
  name: refit-bus
  namespace: {{ $.Values.namespace | toJson }}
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
{{- if $.Values.bus.volumeClaim.enabled }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: refit-bus
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: bus
spec:
  accessModes:
  - ReadWriteOnce
  {{- if $.Values.bus.volumeClaim.storageClassName }}
  storageClassName: {{ $.Values.bus.volumeClaim.storageClassName | toJson }}
  {{- end }}
  resources:
    requests:
      storage: {{ $.Values.bus.volumeClaim.size | toJson }}
{{- end }}
{{- if (not $.Values.bus.external.serverName) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: refit-bus
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: bus
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: refit
      app.kubernetes.io/component: bus
  template:
    metadata:
      labels: {{ (mergeOverwrite (dict) (or $.Values.podLabels (dict)) (dict "app.kubernetes.io/name" "refit" "app.kubernetes.io/component" "bus")) | toJson }}
    spec:
      serviceAccountName: refit-bus
      {{- if $.Values.bus.priorityClassName }}
      priorityClassName: {{ $.Values.bus.priorityClassName | toJson }}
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
      nodeSelector: {{ (mergeOverwrite (dict) (dict "kubernetes.io/os" "linux") (or $.Values.bus.nodeSelector (dict))) | toJson }}
      {{- if $.Values.bus.affinity }}
      affinity: {{ $.Values.bus.affinity | toJson }}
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
      {{- range $toleration := (or $.Values.bus.tolerations (list)) }}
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
      - name: bus
        image: {{ $.Values.image | toJson }}
        imagePullPolicy: {{ $.Values.imagePullPolicy | toJson }}
        command:
        - /refit-service
        args:
        - bus
        - {{ print "--namespace=" $.Values.namespace | quote }}
        - {{ print "--metrics-address=:" (ternary 8080 4223 (not $.Values.hostNetwork)) | quote }}
        - {{ print "--log-level=" (lower $.Values.log.level) | quote }}
        - {{ print "--log-format=" (lower $.Values.log.format) | quote }}
        {{- if $.Values.apiServer }}
        - {{ print "--api-server=" (trimSuffix "/" $.Values.apiServer) | quote }}
        {{- end }}
        - {{ print "--listen=:" (ternary 4222 (or (int $.Values.bus.hostPort) (ternary 0 4222 (not $.Values.hostNetwork))) (not $.Values.hostNetwork)) | quote }}
        - --store-dir=/var/lib/refit-bus
        {{- if (or (int $.Values.bus.hostPort) (ternary 0 4222 (not $.Values.hostNetwork))) }}
        - {{ print "--advertise-also=$(HOST_IP):" (or (int $.Values.bus.hostPort) (ternary 0 4222 (not $.Values.hostNetwork))) | quote }}
        {{- end }}
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef:
              resource: limits.memory
              divisor: "1"
        {{- if (or (int $.Values.bus.hostPort) (ternary 0 4222 (not $.Values.hostNetwork))) }}
        - name: HOST_IP
          valueFrom:
            fieldRef:
              fieldPath: status.hostIP
        {{- end }}
        ports:
        - name: metrics
          containerPort: {{ (ternary 8080 4223 (not $.Values.hostNetwork)) | toJson }}
        - name: nats
          containerPort: {{ (ternary 4222 (or (int $.Values.bus.hostPort) (ternary 0 4222 (not $.Values.hostNetwork))) (not $.Values.hostNetwork)) | toJson }}
          {{- if (or (int $.Values.bus.hostPort) (ternary 0 4222 (not $.Values.hostNetwork))) }}
          hostPort: {{ (or (int $.Values.bus.hostPort) (ternary 0 4222 (not $.Values.hostNetwork))) | toJson }}
          {{- end }}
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
        resources: {{ (or $.Values.bus.resources (dict "requests" (dict "cpu" "10m" "memory" "128Mi") "limits" (dict "memory" "2Gi"))) | toJson }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: store
          mountPath: /var/lib/refit-bus
      volumes:
      - name: store
        {{- if $.Values.bus.volumeClaim.enabled }}
        persistentVolumeClaim:
          claimName: refit-bus
        {{- end }}
        {{- if (not $.Values.bus.volumeClaim.enabled) }}
        emptyDir: {}
        {{- end }}
{{- end }}
{{- if $.Values.bus.external.serverName }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: refit-bus
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: bus
spec:
  replicas: {{ (int $.Values.bus.external.replicas) | toJson }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {{ (ternary (dict "maxSurge" 1 "maxUnavailable" 0) (dict "maxSurge" 0 "maxUnavailable" 1) (not $.Values.hostNetwork)) | toJson }}
  selector:
    matchLabels:
      app.kubernetes.io/name: refit
      app.kubernetes.io/component: bus
  template:
    metadata:
      labels: {{ (mergeOverwrite (dict) (or $.Values.podLabels (dict)) (dict "app.kubernetes.io/name" "refit" "app.kubernetes.io/component" "bus")) | toJson }}
    spec:
      serviceAccountName: refit-bus
      {{- if $.Values.bus.priorityClassName }}
      priorityClassName: {{ $.Values.bus.priorityClassName | toJson }}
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
      nodeSelector: {{ (mergeOverwrite (dict) (dict "kubernetes.io/os" "linux") (or $.Values.bus.nodeSelector (dict))) | toJson }}
      {{- if $.Values.bus.affinity }}
      affinity: {{ $.Values.bus.affinity | toJson }}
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
      {{- range $toleration := (or $.Values.bus.tolerations (list)) }}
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
      - name: bus
        image: {{ $.Values.image | toJson }}
        imagePullPolicy: {{ $.Values.imagePullPolicy | toJson }}
        command:
        - /refit-service
        args:
        - bus
        - {{ print "--namespace=" $.Values.namespace | quote }}
        - {{ print "--metrics-address=:" (ternary 8080 4223 (not $.Values.hostNetwork)) | quote }}
        - {{ print "--log-level=" (lower $.Values.log.level) | quote }}
        - {{ print "--log-format=" (lower $.Values.log.format) | quote }}
        {{- if $.Values.apiServer }}
        - {{ print "--api-server=" (trimSuffix "/" $.Values.apiServer) | quote }}
        {{- end }}
        - --listen=127.0.0.1:4228
        - {{ print "--external-addresses=" (join "," $.Values.bus.external.addresses) | quote }}
        - {{ print "--external-server-name=" $.Values.bus.external.serverName | quote }}
        - --external-secret-dir=/etc/refit/nats
        - {{ print "--external-stream-replicas=" (int $.Values.bus.external.streamReplicas) | quote }}
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef:
              resource: limits.memory
              divisor: "1"
        ports:
        - name: metrics
          containerPort: {{ (ternary 8080 4223 (not $.Values.hostNetwork)) | toJson }}
        - name: nats
          containerPort: 4228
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
        resources: {{ (or $.Values.bus.resources (dict "requests" (dict "cpu" "10m" "memory" "64Mi") "limits" (dict "memory" "1Gi"))) | toJson }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: nats
          mountPath: /etc/refit/nats
          readOnly: true
      volumes:
      - name: nats
        secret:
          secretName: {{ $.Values.bus.external.secretName | toJson }}
{{- end }}

{{- /* Generated from deploy/ by make generate. Do not edit. */}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: refit-status-writer
  namespace: {{ $.Values.namespace | toJson }}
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
  - updatebudgets
  - maintenancerequests
  verbs:
  - get
- apiGroups:
  - refit.dev
  resources:
  - nodeupdates/status
  - updatepolicies/status
  - updatebudgets/status
  - maintenancerequests/status
  verbs:
  - update
- apiGroups:
  - refit.dev
  resources:
  - nodehistories
  verbs:
  - get
  - create
  - update
  - delete
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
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
  namespace: {{ $.Values.namespace | toJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: refit-status-writer
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: status-writer
spec:
  replicas: {{ (int $.Values.statusWriter.replicas) | toJson }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {{ (ternary (dict "maxSurge" 1 "maxUnavailable" 0) (dict "maxSurge" 0 "maxUnavailable" 1) (not $.Values.hostNetwork)) | toJson }}
  selector:
    matchLabels:
      app.kubernetes.io/name: refit
      app.kubernetes.io/component: status-writer
  template:
    metadata:
      labels: {{ (mergeOverwrite (dict) (or $.Values.podLabels (dict)) (dict "app.kubernetes.io/name" "refit" "app.kubernetes.io/component" "status-writer")) | toJson }}
    spec:
      serviceAccountName: refit-status-writer
      {{- if $.Values.statusWriter.priorityClassName }}
      priorityClassName: {{ $.Values.statusWriter.priorityClassName | toJson }}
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
      nodeSelector: {{ (mergeOverwrite (dict) (dict "kubernetes.io/os" "linux") (or $.Values.statusWriter.nodeSelector (dict))) | toJson }}
      {{- if $.Values.statusWriter.affinity }}
      affinity: {{ $.Values.statusWriter.affinity | toJson }}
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
      {{- range $toleration := (or $.Values.statusWriter.tolerations (list)) }}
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
      - name: status-writer
        image: {{ $.Values.image | toJson }}
        imagePullPolicy: {{ $.Values.imagePullPolicy | toJson }}
        command:
        - /refit-service
        args:
        - status-writer
        - {{ print "--namespace=" $.Values.namespace | quote }}
        - {{ print "--metrics-address=:" (ternary 8080 4227 (not $.Values.hostNetwork)) | quote }}
        - {{ print "--log-level=" (lower $.Values.log.level) | quote }}
        - {{ print "--log-format=" (lower $.Values.log.format) | quote }}
        {{- if $.Values.apiServer }}
        - {{ print "--api-server=" (trimSuffix "/" $.Values.apiServer) | quote }}
        {{- end }}
        - --bus-dir=/etc/refit/bus
        - --token-file=/etc/refit/token/token
        - {{ print "--history-days=" (int $.Values.history.days) | quote }}
        {{- if $.Values.notifications.secretName }}
        - --notify-urls-file=/etc/refit/notifications/urls
        {{- if $.Values.notifications.nodeSteps }}
        - --notify-node-steps
        {{- end }}
        {{- if $.Values.notifications.clusterName }}
        - {{ print "--notify-cluster-name=" (replace "$" "$$" $.Values.notifications.clusterName) | quote }}
        {{- end }}
        {{- if $.Values.notifications.templates.drain }}
        - {{ print "--notify-template-drain=" (replace "$" "$$" $.Values.notifications.templates.drain) | quote }}
        {{- end }}
        {{- if $.Values.notifications.templates.reboot }}
        - {{ print "--notify-template-reboot=" (replace "$" "$$" $.Values.notifications.templates.reboot) | quote }}
        {{- end }}
        {{- if $.Values.notifications.templates.uncordon }}
        - {{ print "--notify-template-uncordon=" (replace "$" "$$" $.Values.notifications.templates.uncordon) | quote }}
        {{- end }}
        {{- end }}
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef:
              resource: limits.memory
              divisor: "1"
        ports:
        - name: metrics
          containerPort: {{ (ternary 8080 4227 (not $.Values.hostNetwork)) | toJson }}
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
        resources: {{ (or $.Values.statusWriter.resources (dict "requests" (dict "cpu" "10m" "memory" "64Mi") "limits" (dict "memory" "1Gi"))) | toJson }}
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
        {{- if $.Values.notifications.secretName }}
        - name: notifications
          mountPath: /etc/refit/notifications
          readOnly: true
        {{- end }}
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
      {{- if $.Values.notifications.secretName }}
      - name: notifications
        secret:
          secretName: {{ $.Values.notifications.secretName | toJson }}
          optional: true
      {{- end }}

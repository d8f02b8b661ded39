#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "bus_client_flags", "bus_client_mounts", "bus_client_volumes", "labels", "metadata")

#! A Deployment of refit-service. The defaults make it a client of the bus.
#@ def deployment(component, strategy="RollingUpdate", flags=bus_client_flags, ports=[], mounts=bus_client_mounts(), volumes=bus_client_volumes(600)):
apiVersion: apps/v1
kind: Deployment
metadata: #@ metadata(component)
spec:
  replicas: 1
  strategy:
    type: #@ strategy
  selector:
    matchLabels: #@ labels(component)
  template:
    metadata:
      labels: #@ labels(component)
    spec:
      serviceAccountName: #@ "refit-" + component
      priorityClassName: system-cluster-critical
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
      #! Or nothing could ever uncordon the only node of a cluster.
      - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      #! The default of five minutes would stall a rollout that reboots this pod's node.
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: #@ component
        image: #@ data.values.image
        imagePullPolicy: IfNotPresent
        command: [/refit-service]
        args:
        - #@ component
        - #@ "--namespace=" + data.values.namespace
        - --metrics-address=:8080
        - --log-level=info
        - --log-format=json
        - #@ template.replace(flags)
        ports:
        - {name: metrics, containerPort: 8080}
        - #@ template.replace(ports)
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          periodSeconds: 5
          timeoutSeconds: 5
        #! No limits: memory grows with the cluster.
        resources:
          requests: {cpu: 10m, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts: #@ mounts
      volumes: #@ volumes
#@ end

#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "bus_client_flags", "bus_client_mounts", "bus_client_volumes", "labels", "log_flags", "metadata", "plain", "pod_basics", "with_pod_labels")

#! On the host's network each service needs a port of its own. Declaring it
#! makes Kubernetes put replicas on different nodes.
#@ host_metrics_ports = {"bus": 4223, "scheduler": 4224, "drainer": 4225, "verifier": 4226, "status-writer": 4227}

#! A Deployment of refit-service. The defaults make it a client of the bus.
#@ def deployment(component, values, replicas=None, strategy="RollingUpdate", memory="64Mi", memory_limit="1Gi", flags=bus_client_flags, env=[], ports=[], mounts=bus_client_mounts(), volumes=bus_client_volumes(600)):
#@ metrics_port = host_metrics_ports[component] if data.values.hostNetwork else 8080
apiVersion: apps/v1
kind: Deployment
metadata: #@ metadata(component)
spec:
  replicas: #@ int(replicas or getattr(values, "replicas", 1))
  strategy:
    type: #@ strategy
    #! With no spare node, a new pod would wait for ever for the old one's port. Left to its
    #! default, the field would outlast a server-side apply of Recreate, and make that invalid.
    #@ if/end strategy == "RollingUpdate":
    rollingUpdate: #@ {"maxSurge": 0, "maxUnavailable": 1} if data.values.hostNetwork else {"maxSurge": 1, "maxUnavailable": 0}
  selector:
    matchLabels: #@ labels(component)
  template:
    metadata:
      labels: #@ with_pod_labels(labels(component))
    spec:
      serviceAccountName: #@ "refit-" + component
      _: #@ template.replace(pod_basics(values.priorityClassName, values.nodeSelector))
      #@ if/end plain(values.affinity):
      affinity: #@ values.affinity
      tolerations:
      #! Or nothing could ever uncordon the only node of a cluster.
      - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      #! The default of five minutes would stall a rollout that reboots this pod's node.
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      - #@ template.replace(values.tolerations or [])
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
        imagePullPolicy: #@ data.values.imagePullPolicy
        command: [/refit-service]
        args:
        - #@ component
        - #@ "--namespace=" + data.values.namespace
        - #@ "--metrics-address=:{}".format(metrics_port)
        - #@ template.replace(log_flags)
        #@ if/end data.values.apiServer:
        - #@ "--api-server=" + data.values.apiServer.rstrip("/")
        - #@ template.replace(flags)
        env:
        #! Go collects harder near the limit, which is the node's memory if none is set.
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: "1"}
        - #@ template.replace(env)
        ports:
        - name: metrics
          containerPort: #@ metrics_port
        - #@ template.replace(ports)
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          periodSeconds: 5
          timeoutSeconds: 5
        #! No limit on CPU: a rollout comes in bursts, and a throttled leader loses its lease.
        resources: #@ plain(values.resources) or {"requests": {"cpu": "10m", "memory": memory}, "limits": {"memory": memory_limit}}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts: #@ mounts
      volumes: #@ volumes
#@ end

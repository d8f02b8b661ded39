#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "bus_client_flags", "bus_client_mounts", "bus_client_volumes", "labels", "log_flags", "metadata", "pod_basics", "with_pod_labels")
#@ load("compute.star", "choose", "either", "number", "without_final_slash")

#! Every service, with its metrics port under hostNetwork, where no two may share one.
#! The port also makes Kubernetes put replicas on different nodes. bus.yml uses 4222 and 4228.
#@ host_metrics_ports = {"bus": 4223, "scheduler": 4224, "drainer": 4225, "verifier": 4226, "status-writer": 4227, "integrator": 4229}

#! A Deployment of refit-service. The defaults make it a client of the bus.
#@ def deployment(component, values, replicas=None, strategy="RollingUpdate", memory="64Mi", memory_limit="1Gi", flags=bus_client_flags, env=[], ports=[], mounts=bus_client_mounts(), volumes=bus_client_volumes(600)):
#@ metrics_port = choose(data.values.hostNetwork, host_metrics_ports[component], 8080)
apiVersion: apps/v1
kind: Deployment
metadata: #@ metadata(component)
spec:
  replicas: #@ number(replicas or getattr(values, "replicas", 1))
  strategy:
    type: #@ strategy
    #! Under hostNetwork the old pod stops first, since the new one may need its node's port.
    #! The field is always set: a default would survive a server-side apply that switches
    #! to Recreate, and the API server would refuse the result.
    #@ if/end strategy == "RollingUpdate":
    rollingUpdate: #@ choose(data.values.hostNetwork, {"maxSurge": 0, "maxUnavailable": 1}, {"maxSurge": 1, "maxUnavailable": 0})
  selector:
    matchLabels: #@ labels(component)
  template:
    metadata:
      labels: #@ with_pod_labels(labels(component))
    spec:
      serviceAccountName: #@ "refit-" + component
      _: #@ template.replace(pod_basics(values.priorityClassName, values.nodeSelector))
      #@ if/end values.affinity:
      affinity: #@ values.affinity
      tolerations:
      #! Refit must run on a cordoned node, or it could never uncordon the only node of a cluster.
      - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      #! The default of five minutes would stall a rollout that reboots this pod's node.
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      #@ for/end toleration in either(values.tolerations, []):
      - #@ toleration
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
        - #@ "--api-server=" + without_final_slash(data.values.apiServer)
        - #@ template.replace(flags)
        env:
        #! Go collects garbage more often near this limit. With no limit set, it is the node's memory.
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
        resources: #@ either(values.resources, {"requests": {"cpu": "10m", "memory": memory}, "limits": {"memory": memory_limit}})
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts: #@ mounts
      volumes: #@ volumes
#@ end

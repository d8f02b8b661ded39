#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "bus_client_flags", "bus_client_mounts", "bus_client_volumes", "labels", "metadata")
#@ load("rbac.lib.yml", "account")

#@ agent = data.values.agent

#! A selector cannot change, so it tells this DaemonSet from any other of agents.
#@ def pod_labels():
_: #@ template.replace(labels("agent"))
refit.dev/agent-pool: default
#@ end

--- #@ template.replace(account("agent", api_token=False))
---
apiVersion: apps/v1
kind: DaemonSet
metadata: #@ metadata("agent")
spec:
  selector:
    matchLabels: #@ pod_labels()
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels: #@ pod_labels()
    spec:
      serviceAccountName: refit-agent
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate, auto]}
      tolerations:
      - operator: Exists
      containers:
      - name: agent
        image: #@ data.values.image
        imagePullPolicy: IfNotPresent
        command: [/refit-agent]
        args:
        - #@ template.replace(bus_client_flags)
        - --state-dir=/var/lib/refit
        - --host-root=/host
        - #@ "--driver=" + agent.driver.lower()
        #@ if agent.rebootCommand.strip():
        #! The kubelet expands $(NAME) and $$ in arguments; doubling keeps them as written.
        - #@ "--reboot-command=" + agent.rebootCommand.strip().replace("$", "$$")
        #@ end
        - --log-level=info
        - --log-format=json
        resources:
          requests: {cpu: 5m, memory: 32Mi}
        securityContext:
          #! On Bottlerocket this gives the SELinux type that may use the API
          #! socket. Naming that type would fail on other SELinux hosts.
          privileged: true
          runAsUser: 0
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - #@ template.replace(bus_client_mounts())
        - name: state
          mountPath: /var/lib/refit
        - name: host
          mountPath: /host
          readOnly: true
          #! Or this mount would keep the volumes of evicted pods in use.
          mountPropagation: HostToContainer
      volumes:
      - #@ template.replace(bus_client_volumes(3600))
      - name: state
        hostPath: {path: /var/lib/refit, type: DirectoryOrCreate}
      - name: host
        hostPath: {path: /, type: Directory}

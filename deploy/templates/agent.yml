#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "bus_client_flags", "bus_client_mounts", "bus_client_volumes", "labels", "log_flags", "plain", "pod_basics", "with_pod_labels")
#@ load("host-access.lib.yml", "host_access")
#@ load("pools.star", "affinity", "check", "pools")
#@ load("rbac.lib.yml", "account")

#@ agent = data.values.agent

#! The kubelet expands $(NAME) and $$ in arguments; doubling keeps them as written.
#@ def driver_flags(pool):
#@   settings = [
#@     ("driver", pool.driver.lower()),
#@     ("check-interval", pool.checkInterval),
#@     ("reboot-command", pool.rebootCommand),
#@     ("sentinel-file", pool.sentinel.file),
#@     ("sentinel-command", pool.sentinel.command),
#@     ("recipe", pool.command.recipe.lower()),
#@     ("check-command", pool.command.check),
#@     ("stage-command", pool.command.stage),
#@     ("apply-command", pool.command.apply),
#@     ("command-timeout", pool.command.timeout or pool.sentinel.timeout),
#@   ]
#@   return ["--" + flag + "=" + value.strip().replace("$", "$$") for flag, value in settings if value.strip()]
#@ end

#! A selector cannot change, so it tells this DaemonSet from any other of agents.
#@ def pod_labels(pool):
#@   return dict(dict(**labels("agent")), **{"refit.dev/agent-pool": pool.name})
#@ end

--- #@ template.replace(account("agent", api_token=False))

#@ for index in range(len(pools)):
#@ check(index)
#@ pool = pools[index]
#@ access = host_access(pool)
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: #@ "refit-agent" if pool.name == "default" else "refit-agent-" + pool.name
  namespace: #@ data.values.namespace
  labels: #@ pod_labels(pool)
spec:
  selector:
    matchLabels: #@ pod_labels(pool)
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels: #@ with_pod_labels(pod_labels(pool))
    spec:
      serviceAccountName: refit-agent
      automountServiceAccountToken: false
      _: #@ template.replace(pod_basics(agent.priorityClassName, pool.nodeSelector))
      #! So that the probe still asks cluster DNS.
      #@ if/end data.values.hostNetwork:
      dnsPolicy: ClusterFirstWithHostNet
      #@ if/end access["hostPID"]:
      hostPID: true
      affinity: #@ affinity(index)
      tolerations: #@ pool.tolerations or [{"operator": "Exists"}]
      containers:
      - name: agent
        image: #@ data.values.image
        imagePullPolicy: #@ data.values.imagePullPolicy
        command: [/refit-agent]
        #! Go takes memory for each core that it may use, some of it before main.
        env:
        - {name: GOMAXPROCS, value: "1"}
        args:
        - #@ template.replace(bus_client_flags)
        - --state-dir=/var/lib/refit
        - --host-root=/host
        - #@ template.replace(driver_flags(pool))
        - #@ template.replace(access["flags"])
        #@ if/end pool.driver.lower() != "bottlerocket" and not pool.rebootCommand.strip():
        - #@ "--reboot-command=systemctl reboot" if access["flags"] else "--reboot-signal=SIGRTMIN+5"
        #@ if/end pool.bottlerocket.ignoreWaves:
        - --ignore-waves
        #@ if agent.probes.enabled:
        - --probe-dns=resolv.conf
        - --probe-address=$(KUBERNETES_SERVICE_HOST):$(KUBERNETES_SERVICE_PORT)
        #@ for/end address in agent.probes.addresses:
        - #@ "--probe-address=" + address
        #@ end
        - #@ template.replace(log_flags)
        resources: #@ plain(pool.resources) or plain(agent.resources) or {"requests": {"cpu": "5m", "memory": "32Mi"}}
        securityContext: #@ access["securityContext"]
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - #@ template.replace(bus_client_mounts())
        - name: state
          mountPath: /var/lib/refit
        #@ for/end volume in access["paths"]:
        - name: #@ volume["name"]
          mountPath: #@ "/host" + volume["hostPath"]["path"].rstrip("/")
          readOnly: true
          #! Or this mount would keep the volumes of evicted pods in use.
          #@ if/end volume["name"] not in ["boot-id", "os-release", "dpkg", "rpm"] and not pool.privateMounts:
          mountPropagation: HostToContainer
      volumes:
      - #@ template.replace(bus_client_volumes(3600))
      - name: state
        hostPath: {path: /var/lib/refit, type: DirectoryOrCreate}
      - #@ template.replace(access["paths"])
#@ end

#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "labels", "metadata")
#@ load("rbac.lib.yml", "account", "role")
#@ load("service.lib.yml", "deployment", "host_metrics_ports")

#@ def cluster_rules():
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- nonResourceURLs: [/openid/v1/jwks, /.well-known/openid-configuration]
  verbs: [get]
#@ end

#! The bus makes its Secret and ConfigMap. RBAC cannot limit create to a name.
#@ def namespace_rules():
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [refit-bus-ca]
  verbs: [get, update]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [refit-bus]
  verbs: [get, update]
- apiGroups: [""]
  resources: [services]
  resourceNames: [refit-bus]
  verbs: [get]
#@ end

---
#@ bus = data.values.bus
#@ host_port = int(bus.hostPort)
#@ if data.values.hostNetwork:
#@   host_port = host_port or 4222
#@ end
#@ port = host_port if data.values.hostNetwork else 4222
#@ if data.values.hostNetwork and port in host_metrics_ports.values():
#@   fail("value bus.hostPort must not be from 4223 to 4227, where the services serve metrics on the host's network")
#@ end
#@ external = bus.external
#! Not 4222, which a server of that cluster may hold on the same host.
#@ external_port = 4228
#@ if bool(len(external.addresses)) != bool(external.serverName):
#@   fail("value bus.external needs both addresses and serverName")
#@ end
#@ if external.serverName and (int(bus.hostPort) or bus.volumeClaim.enabled):
#@   fail("value bus.external rules out bus.hostPort and bus.volumeClaim, which are for the embedded server")
#@ end

#! Recreate, because two buses at once would each hold half of the clients.
#@ def server():
strategy: Recreate
memory: 128Mi
memory_limit: 2Gi
flags:
- #@ "--listen=:{}".format(port)
- --store-dir=/var/lib/refit-bus
#@ if host_port:
- #@ "--advertise-also=$(HOST_IP):{}".format(host_port)
#@ end
#@ if/end host_port:
env:
- name: HOST_IP
  valueFrom:
    fieldRef: {fieldPath: status.hostIP}
ports:
- name: nats
  containerPort: #@ port
  #@ if/end host_port:
  hostPort: #@ host_port
mounts:
- {name: store, mountPath: /var/lib/refit-bus}
volumes:
- name: store
  #@ if bus.volumeClaim.enabled:
  persistentVolumeClaim: {claimName: refit-bus}
  #@ else:
  emptyDir: {}
  #@ end
#@ end

#! The port leads to the cluster, for port-forwards alone.
#@ def on_external_cluster():
replicas: #@ external.replicas
flags:
- #@ "--listen=127.0.0.1:{}".format(external_port)
- #@ "--external-addresses=" + ",".join(list(external.addresses))
- #@ "--external-server-name=" + external.serverName
- --external-secret-dir=/etc/refit/nats
- #@ "--external-stream-replicas={}".format(int(external.streamReplicas))
ports:
- name: nats
  containerPort: #@ external_port
mounts:
- {name: nats, mountPath: /etc/refit/nats, readOnly: true}
volumes:
- name: nats
  secret:
    secretName: #@ external.secretName
#@ end

--- #@ template.replace(account("bus"))
--- #@ template.replace(role("bus", cluster_rules()))
--- #@ template.replace(role("bus", namespace_rules(), data.values.namespace))
---
apiVersion: v1
kind: Service
metadata: #@ metadata("bus")
spec:
  selector: #@ labels("bus")
  ports:
  - {name: nats, port: 4222, targetPort: nats}

#@ if/end bus.volumeClaim.enabled:
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: #@ metadata("bus")
spec:
  accessModes: [ReadWriteOnce]
  #@ if/end bus.volumeClaim.storageClassName:
  storageClassName: #@ bus.volumeClaim.storageClassName
  resources:
    requests:
      storage: #@ bus.volumeClaim.size

--- #@ deployment("bus", bus, **(on_external_cluster() if external.serverName else server()))

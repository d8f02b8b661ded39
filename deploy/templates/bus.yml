#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "labels", "metadata")
#@ load("compute.star", "both", "choose", "either", "join", "negate", "number", "one_of", "refuse")
#@ load("rbac.lib.yml", "account", "role")
#@ load("service.lib.yml", "deployment", "host_metrics_ports")

#@ def cluster_rules():
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- nonResourceURLs: [/openid/v1/jwks, /.well-known/openid-configuration]
  verbs: [get]
#@ end

#! The bus creates its own Secret and ConfigMap. RBAC cannot limit create to a name.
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
#@ host_network = data.values.hostNetwork
#@ host_port = either(number(bus.hostPort), choose(host_network, 4222, 0))
#@ port = choose(host_network, host_port, 4222)
#@ external = bus.external
#! Not 4222, because a server of the user's NATS cluster may use that port on the same host.
#@ external_port = 4228

#@ metrics_ports = sorted(host_metrics_ports.values())
#@ if/end both(host_network, one_of(port, metrics_ports)):
--- #@ refuse("value bus.hostPort must not be one of {}: with hostNetwork, the services serve their metrics on those ports".format(", ".join([str(p) for p in metrics_ports])))
#@ if/end choose(external.serverName, negate(external.addresses), external.addresses):
--- #@ refuse("value bus.external needs both addresses and serverName")
#@ if/end both(external.serverName, either(number(bus.hostPort), bus.volumeClaim.enabled)):
--- #@ refuse("value bus.external cannot be used with bus.hostPort or bus.volumeClaim, which are for the embedded server")

---
#! The old pod stops first, because two servers at once would each get half of the clients.
#@ def embedded_server():
strategy: Recreate
memory: 128Mi
memory_limit: 2Gi
flags:
- #@ "--listen=:{}".format(port)
- --store-dir=/var/lib/refit-bus
#@ if/end host_port:
- #@ "--advertise-also=$(HOST_IP):{}".format(host_port)
env:
#@ if/end host_port:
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
  #@ if/end bus.volumeClaim.enabled:
  persistentVolumeClaim: {claimName: refit-bus}
  #@ if/end negate(bus.volumeClaim.enabled):
  emptyDir: {}
#@ end

#! The port on loopback forwards to the user's NATS cluster. Only kubectl port-forward uses it.
#@ def on_external_cluster():
replicas: #@ external.replicas
flags:
- #@ "--listen=127.0.0.1:{}".format(external_port)
- #@ "--external-addresses=" + join(",", external.addresses)
- #@ "--external-server-name=" + external.serverName
- --external-secret-dir=/etc/refit/nats
- #@ "--external-stream-replicas={}".format(number(external.streamReplicas))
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

#@ if/end negate(external.serverName):
--- #@ deployment("bus", bus, **embedded_server())
#@ if/end external.serverName:
--- #@ deployment("bus", bus, **on_external_cluster())

#@ load("@ytt:data", "data")
#@ load("@ytt:struct", "struct")

#@ def labels(component):
app.kubernetes.io/name: refit
app.kubernetes.io/component: #@ component
#@ end

#@ def metadata(component, namespace=data.values.namespace):
name: #@ "refit-" + component
#@ if namespace:
namespace: #@ namespace
#@ end
labels: #@ labels(component)
#@ end

---
#! The kubelet rewrites the ConfigMap and the token in place, which it would
#! not do under a subPath.
#@ bus_client_flags = ["--bus-dir=/etc/refit/bus", "--token-file=/etc/refit/token/token"]

#@ def bus_client_mounts():
- name: bus
  mountPath: /etc/refit/bus
  readOnly: true
- name: bus-token
  mountPath: /etc/refit/token
  readOnly: true
#@ end

#! The bus writes this ConfigMap, so its clients start only after it has.
#@ def bus_client_volumes(token_seconds):
- name: bus
  configMap:
    name: refit-bus
- name: bus-token
  projected:
    sources:
    - serviceAccountToken:
        path: token
        audience: refit-bus
        expirationSeconds: #@ token_seconds
#@ end

---
#@ log_flags = ["--log-level=" + data.values.log.level.lower(), "--log-format=" + data.values.log.format.lower()]

#! The part of a pod's spec that services and agents share.
#@ def pod_basics(priority_class, node_selector):
#@ if/end priority_class:
priorityClassName: #@ priority_class
#@ if/end data.values.imagePullSecrets:
imagePullSecrets: #@ [{"name": name} for name in data.values.imagePullSecrets]
#@ if/end data.values.hostNetwork:
hostNetwork: true
enableServiceLinks: false
nodeSelector: #@ dict({"kubernetes.io/os": "linux"}, **plain(node_selector))
#@ end

#! The labels of a pod, given those that select it.
#@ def with_pod_labels(own):
#@   return dict(plain(data.values.podLabels), **dict(**own))
#@ end

#! Turns a free-form map among the values into a dictionary.
#@ def plain(value):
#@   return struct.decode(value) if value else {}
#@ end

#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "labels", "metadata")
#@ load("rbac.lib.yml", "account", "role")
#@ load("service.lib.yml", "deployment")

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
#! Recreate, because two buses at once would each hold half of the clients.
#@ def server():
strategy: Recreate
flags: ["--listen=:4222", --store-dir=/var/lib/refit-bus]
ports:
- {name: nats, containerPort: 4222}
mounts:
- {name: store, mountPath: /var/lib/refit-bus}
volumes:
- {name: store, emptyDir: {}}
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
--- #@ deployment("bus", **server())

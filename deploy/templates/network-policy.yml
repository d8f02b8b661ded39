#@ load("@ytt:data", "data")
#@ load("common.lib.yml", "metadata")
#@ load("compute.star", "both", "negate", "number")

#! With hostNetwork there is no NetworkPolicy: Kubernetes does not define its effect
#! on such pods, and it might cut them off.
#@ if/end both(data.values.networkPolicy.enabled, negate(data.values.hostNetwork)):
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: #@ metadata("ingress")
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: refit}
  policyTypes: [Ingress]
  ingress:
  #! Metrics and probes are open to all, because no selector can match the kubelet.
  - ports:
    - {protocol: TCP, port: 8080}
  - ports:
    - {protocol: TCP, port: 4222}
    #! Traffic through a host port may arrive from a node's address.
    #@ if/end negate(number(data.values.bus.hostPort)):
    from:
    - podSelector:
        matchLabels: {app.kubernetes.io/name: refit}

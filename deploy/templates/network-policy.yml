#@ load("@ytt:data", "data")
#@ load("common.lib.yml", "metadata")

#! Under hostNetwork it is left out: Kubernetes does not define what a policy
#! does to such pods, and it could only lock them out.
#@ if/end data.values.networkPolicy.enabled and not data.values.hostNetwork:
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: #@ metadata("ingress")
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: refit}
  policyTypes: [Ingress]
  ingress:
  #! From anywhere, because no selector matches a kubelet. Prometheus comes in here too.
  - ports:
    - {protocol: TCP, port: 8080}
  - ports:
    - {protocol: TCP, port: 4222}
    #! Traffic through a host port may arrive from a node's address.
    #@ if/end not int(data.values.bus.hostPort):
    from:
    - podSelector:
        matchLabels: {app.kubernetes.io/name: refit}

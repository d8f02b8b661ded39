#! ytt prints files in the order of their paths: this one, crds/, templates/.
#@ load("@ytt:data", "data")
---
apiVersion: v1
kind: Namespace
metadata:
  name: #@ data.values.namespace
  labels:
    app.kubernetes.io/name: refit
    #! Only the agent needs this, to reach its host. The services meet the restricted level.
    pod-security.kubernetes.io/enforce: privileged

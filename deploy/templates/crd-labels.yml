#@ load("@ytt:overlay", "overlay")

#! The CRDs are generated, so the label that all of Refit's objects have is added here.
#@overlay/match by=overlay.subset({"kind": "CustomResourceDefinition"}), expects="1+"
---
metadata:
  #@overlay/match missing_ok=True
  labels:
    #@overlay/match missing_ok=True
    app.kubernetes.io/name: refit

#@ load("@ytt:overlay", "overlay")

#! The CRDs are generated, so they get the label of all Refit's objects here.
#@overlay/match by=overlay.subset({"kind": "CustomResourceDefinition"}), expects="1+"
---
metadata:
  #@overlay/match missing_ok=True
  labels:
    #@overlay/match missing_ok=True
    app.kubernetes.io/name: refit

#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")

#@overlay/match by=overlay.subset({"metadata": {"name": "nodeupdates.refit.dev"}})
---
spec:
  names:
    shortNames:
    #@ if/end data.values.compatibility.brupopShortName:
    - brs

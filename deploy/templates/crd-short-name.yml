#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")

#@ if data.values.compatibility.brupopShortName:
#@overlay/match by=overlay.subset({"metadata": {"name": "nodeupdates.refit.dev"}})
---
spec:
  names:
    shortNames:
    #@overlay/append
    - brs
#@ end

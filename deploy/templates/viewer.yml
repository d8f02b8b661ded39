#@ load("@ytt:template", "template")
#@ load("rbac.lib.yml", "account")

#! A token of this account lets a person read the bus. It has no role in Kubernetes.
--- #@ template.replace(account("viewer", api_token=False))

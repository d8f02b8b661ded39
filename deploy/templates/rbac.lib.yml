#@ load("@ytt:data", "data")
#@ load("common.lib.yml", "metadata")

#@ def account(component, api_token=True):
---
apiVersion: v1
kind: ServiceAccount
metadata: #@ metadata(component)
automountServiceAccountToken: #@ api_token
#@ end

#! A role and its binding to the component's account: cluster-wide, unless a
#! namespace is given.
#@ def role(component, rules, namespace=None):
#@ kind = "Role" if namespace else "ClusterRole"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: #@ kind
metadata: #@ metadata(component, namespace)
rules: #@ rules
---
apiVersion: rbac.authorization.k8s.io/v1
kind: #@ kind + "Binding"
metadata: #@ metadata(component, namespace)
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: #@ kind
  name: #@ "refit-" + component
subjects:
- kind: ServiceAccount
  name: #@ "refit-" + component
  namespace: #@ data.values.namespace
#@ end

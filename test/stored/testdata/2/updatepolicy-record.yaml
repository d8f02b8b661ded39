apiVersion: refit.dev/v1
kind: UpdatePolicy
metadata: {name: stored}
spec:
  version:
    after: {record: staging-eu}

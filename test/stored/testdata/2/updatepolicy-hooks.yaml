apiVersion: refit.dev/v1
kind: UpdatePolicy
metadata: {name: stored}
spec:
  version:
    after: {policy: staging, for: 72h}
  hooks:
  - name: gpu
    at: BeforeUncordon
    job: {namespace: gpu-operator, cronJob: burn-in, onNode: true}
    timeout: 20m
    onFailure: Stop
  - name: ticket
    at: BeforeRollout
    http: {url: "https://changes.example.com/refit", credentials: changes, proxy: "http://proxy.example.com:3128"}
  silences:
  - url: https://alertmanager.example.com
    credentials: alertmanager
    tenant: team-a
    proxy: http://proxy.example.com:3128
    nodeLabels: [node, instance]
    matchers: ['cluster="prod"']
    lapsesAfter: 10m
  drain:
    surge:
    - namespaces: [shop]
      selector: {matchLabels: {surge: "true"}}
    spareRoom: {namespace: spare, timeout: 5m}
status:
  versionsRun:
  - {group: apt/debian-12/amd64, version: 2026.3.1-1, digest: 9f2c4e6a8b0d1f3a5c7e9b2d, since: "2026-03-07T22:00:00Z", seconds: 3600, withheld: Halted}

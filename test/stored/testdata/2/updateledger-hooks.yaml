apiVersion: refit.dev/v1
kind: UpdateLedger
metadata: {name: cluster}
spec:
  schemaVersion: 2
  # No real grant has all of these at once.
  grants:
  - id: nh7lkibhagoe
    node: worker-1
    nodeUID: 5d0c1c0e-node
    policy: stored
    purpose: Maintenance
    request: {name: bios-worker-1, uid: 3e8f5a72-request, overdue: true}
    bootID: 0b7e2d1a-boot
    started: "2026-03-07T22:00:00Z"
    step: Drain
    since: "2026-03-07T22:04:05Z"
    silence: "On"
    spareRoom: {since: "2026-03-07T22:01:00Z", over: true}
    surge: {since: "2026-03-07T22:02:00Z", over: true}
    hooks:
    - name: noout
      at: BeforeDrain
      job: {namespace: rook-ceph, cronJob: noout, onNode: true}
      timeoutSeconds: 600
      onFailure: Report
      state: Running
      runs: 1
      started: "2026-03-07T22:00:00Z"
    - name: ticket
      at: AfterUncordon
      http: {url: "https://changes.example.com/refit", credentials: changes, proxy: "http://proxy.example.com:3128"}
      timeoutSeconds: 60
  hookSequences:
  - id: r4tc7xwm2bqe
    policy: stored
    node: worker-2
    from: 1.26.0
    target: 1.27.0
    result: NodeDeleted
    hooks:
    - name: noout
      at: BeforeDrain
      job: {namespace: rook-ceph, cronJob: noout, onNode: true}
      timeoutSeconds: 600
      onFailure: Report
      state: Running
      runs: 1
      started: "2026-03-07T22:00:00Z"
    - name: ticket
      at: AfterUncordon
      http: {url: "https://changes.example.com/refit", credentials: changes, proxy: "http://proxy.example.com:3128"}
      timeoutSeconds: 60
  budgets: [{name: cluster, domain: eu-west-1a}]
  backoffs:
  - {node: worker-3, nodeUID: 8b2e4f60-node, attempts: 1, until: "2026-03-07T22:10:00Z", reason: DrainTimeout, request: 6d1a9c43-request}
  policies:
  - name: stored
    versionsRun:
    - {group: apt/debian-12/amd64, version: 2026.3.1-1, digest: 9f2c4e6a8b0d1f3a5c7e9b2d, since: "2026-03-07T22:00:00Z", seconds: 3600, withheld: Halted}

# No real grant has all of these fields at once.
apiVersion: refit.dev/v1
kind: UpdateLedger
metadata: {name: cluster}
spec:
  schemaVersion: 1
  grants:
  - id: nh7lkibhagoe
    node: stored
    nodeUID: 6f1c0c0e-node
    policy: stored
    purpose: Rollback
    group: bottlerocket/aws-k8s-1.34/x86_64
    witness: true
    unscheduled: true
    bootID: 0b7e2d1a-boot
    from: 1.21.0
    target: 1.20.0
    started: "2026-03-02T12:00:00Z"
    step: Drain
    since: "2026-03-02T12:00:01Z"
    seconds: {drain: 40, reboot: 100, verify: 20, restore: 1, settle: 19}
    round: 1
    finishing: true
    overdue: true
    drained: "2026-03-02T12:01:00Z"
    emptied: "2026-03-02T12:01:00Z"
    settled: "2026-03-02T12:04:00Z"
    labels: [{key: example.com/state, before: new, during: rebooting, after: rebooted}]
    obstacle: {budgets: [{namespace: shop, uid: 41d0-budget, generation: 2}], room: 6}
    undo: {reason: Paused, message: Policy stored was paused}
    failure: {reason: BadRelease, message: A pod keeps crashing}
    daemonSets: [{name: kube-system/kube-proxy, run: 1a2b3c4d}]
    probes: ["dns 10.96.0.10:53"]
    workloads: [{name: Deployment/shop/web, revision: 5876f46bf7, ready: 3, failing: 1}]
  policies:
  - name: stored
    resumed: app-fixed
    approved: change-12
    returns: 4
    domain: eu-central-1a
    runningToEnd: true
    halt: {reason: BadRelease, message: A pod keeps crashing}
    lost: [gone]
    rollouts:
    - group: bottlerocket/aws-k8s-1.34/x86_64
      target: 1.21.0
      started: "2026-03-02T11:00:00Z"
      firstGrant: "2026-03-02T11:01:00Z"
      finished: "2026-03-02T13:00:00Z"
      from: 1.20.0
      updated: 2
      updatedSinceStart: 2
      rebooted: [stored]
      soaking: "2026-03-02T11:10:00Z"
      proven: true
      approved: true
      watched: [{name: Deployment/shop/web, revision: 5876f46bf7, ready: 3, failing: 1, moved: "2026-03-02T11:05:00Z"}]
      drainSeconds: 40
      nodeSeconds: 180
    past:
    - {group: bottlerocket/aws-k8s-1.34/x86_64, from: 1.19.0, target: 1.20.0, started: "2026-02-02T11:00:00Z", finished: "2026-02-02T13:00:00Z", superseded: true, updated: 6, nodeSeconds: 180}
  backoffs:
  - node: blocked
    nodeUID: 8d22a9b0-node
    attempts: 2
    until: "2026-03-02T12:20:00Z"
    obstacle: {budgets: [{namespace: shop, uid: 41d0-budget, generation: 2}], room: 6}
    reason: DrainTimeout
    message: The drain was undone after 15m
  versions: [{version: 1.21.0, node: stored, firstSeen: "2026-02-27T08:00:00Z"}]
  bars: [{group: bottlerocket/aws-k8s-1.34/x86_64, version: 1.21.0, policy: stored}]
  requests: [{nodeUID: 6f1c0c0e-node, retry: again, reboot: ticket-4711}]

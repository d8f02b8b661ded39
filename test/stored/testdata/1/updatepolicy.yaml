apiVersion: refit.dev/v1
kind: UpdatePolicy
metadata: {name: stored}
spec:
  nodeSelector: {matchLabels: {pool: stored}}
  paused: true
  resume: app-fixed
  approve: change-12
  version: {pin: 1.21.0, minAge: 72h, deny: [1.19.0], autoRollback: true}
  budget: {maxUnavailable: 10%, gap: 5m, topologyKey: topology.kubernetes.io/zone}
  canary: {nodes: 2, soak: 30m, requireApproval: true}
  schedule:
    timeZone: Europe/Berlin
    clockChange: Later
    runToEnd: true
    windows:
    - {days: [Sat], start: "22:00:30", end: "04:00"}
    - {days: [Tue], weeksOfMonth: [2], start: "01:30", duration: 3h}
    - {cron: "0 3 1 * *", duration: 2h}
    freezes: [{from: "2026-12-20T00:00:00Z", until: "2027-01-04T00:00:00+01:00", reason: year end}]
  gates:
  - name: alerts
    before: [Drain, Reboot]
    holdFor: 5m
    prometheusAlerts: {url: "http://127.0.0.1:9", credentials: prometheus, include: [Kube.*], includePending: true, exclude: [Watchdog]}
  - name: errors
    prometheusQuery: {url: "http://127.0.0.1:9", credentials: prometheus, query: up == 0}
  - name: pages
    alertmanagerAlerts: {url: "http://127.0.0.1:9", credentials: alertmanager, include: [Kube.*], includePending: true, exclude: [Watchdog]}
  - name: database
    objects: {apiVersion: apps/v1, kind: StatefulSet, namespace: shop, name: db, expression: object.status.readyReplicas == 3}
  - name: caches
    objects: {apiVersion: apps/v1, kind: StatefulSet, selector: {matchLabels: {tier: cache}}, expression: object.status.readyReplicas == 3}
  drain:
    timeout: 20m
    gracePeriod: 90s
    loadBalancerDelay: 30s
    delay: 10s
    podSelector: {matchLabels: {tier: web}}
    stuckPodTimeout: 2m
    mustFinish: {pods: [{namespaces: [batch], selector: {matchLabels: {app: etl}}}], timeout: 2h}
    evictOwnerless: [{namespaces: [ci], selector: {matchLabels: {app: runner}}}]
    deletePastBudget: [{namespaces: [dev], selector: {matchLabels: {app: db}}}]
  nodeLabels: {during: {example.com/state: rebooting}, after: {example.com/state: rebooted}}
  reboot: {delay: 20s, timeout: 25m}
  verify: {timeout: 5m}
status:
  observedGeneration: 1
  progress: 2/7
  target: 1.21.0
  nextWindows: [{start: "2026-03-10T00:30:00Z", end: "2026-03-10T03:30:00Z"}]
  rollouts:
  - {group: bottlerocket/aws-k8s-1.34/x86_64, from: 1.19.0, target: 1.20.0, started: "2026-02-02T11:00:00Z", finished: "2026-02-02T13:00:00Z", superseded: true, updated: 6, nodeSeconds: 180}
  nodes: {total: 7, upToDate: 2, waiting: 1, updating: 1, blocked: 1, failed: 1, unknown: 1}
  conditions: [{type: Ready, status: "True", reason: Valid, message: The policy is in force, lastTransitionTime: "2026-03-02T12:00:00Z"}]
  stamp: {term: 1772452800000, sequence: 43}

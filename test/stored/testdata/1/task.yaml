# A real task has the body of its own step only.
grant: nh7lkibhagoe
step: drain
nonce: r4tc7xwm2bqe-0-0b7e2d1a
sent: "2026-03-07T22:04:05.25Z"
drain: {policy: {name: workers, generation: 3}, overdue: true, quarantine: true}
mark: {pending: true, unshield: true}
gate: {policy: {name: workers, generation: 3}, beforeReboot: true}
verify:
  oldBootID: 0b7e2d1a-boot
  target: 1.21.0
  agentBootID: 93c1f6e4-boot
  agentVersion: 1.21.0
  daemonSets: [{name: kube-system/kube-proxy, run: 1a2b3c4d}]
  probes: [{name: "dns 10.96.0.10:53", failure: no answer}]
settle:
  workloads: [{name: Deployment/shop/web, revision: 5876f46bf7, ready: 3}]

apiVersion: refit.dev/v1
kind: NodeUpdate
metadata: {name: stored}
spec: {retry: again, hold: true, reboot: ticket-4711, ignoreSchedule: true}
status:
  phase: Waiting
  reason: Held
  message: spec.hold is true on this NodeUpdate
  policy: stored
  driver: bottlerocket
  version: 1.20.0
  target: 1.21.0
  since: "2026-03-02T12:00:00Z"
  conditions: [{type: UpToDate, status: "False", reason: Held, message: "", lastTransitionTime: "2026-03-02T12:00:00Z"}]
  history:
  - {grant: c2mzp4qwv6ya, from: 1.19.0, target: 1.20.0, started: "2026-02-02T12:00:00Z", finished: "2026-02-02T12:03:00Z", policy: stored, seconds: {drain: 40, reboot: 100, verify: 20, restore: 1, settle: 19}, rebooted: true, reason: Updated, message: Back in service}
  stamp: {term: 1772452800000, sequence: 42}

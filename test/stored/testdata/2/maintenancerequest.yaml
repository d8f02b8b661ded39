apiVersion: refit.dev/v1
kind: MaintenanceRequest
metadata: {name: stored}
spec:
  nodeName: worker-1
  requester: firmware-operator
  reason: BIOS 2.19
  expectedDuration: 1h
  ignoreSchedule: true
status:
  grant: nh7lkibhagoe
  observedGeneration: 2
  observedUID: 3e8f5a72-object
  conditions:
  - {type: Ready, status: "True", reason: Drained, message: Node worker-1 is cordoned and drained, lastTransitionTime: "2026-03-07T22:04:05Z"}
  stamp: {term: 1772921045000, sequence: 7}

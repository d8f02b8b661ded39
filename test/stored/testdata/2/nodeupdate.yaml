apiVersion: refit.dev/v1
kind: NodeUpdate
metadata: {name: stored}
status:
  phase: UpToDate
  reason: UpToDate
  bootID: 93c1f6e4-boot
  history:
  - grant: boot-93c1f6e4-boot
    started: "2026-03-07T22:04:05Z"
    finished: "2026-03-07T22:04:05Z"
    rebooted: true
    reason: UnplannedReboot
    message: The node restarted, not at Refit's request

apiVersion: refit.dev/v1
kind: NodeUpdate
metadata: {name: stored}
status:
  phase: UpToDate
  reason: UpToDate
  bootID: 93c1f6e4-boot
  packages:
    group: apt/debian-12/amd64
    kernel: 6.1.0-28-amd64
    missing: 12
    missingSince: "2026-03-01T06:00:00Z"
    security: 3
    securitySince: "2026-03-06T06:00:00Z"
    previous: 2026.2.28-1
    noWayBack: openssl 3.0.15-1~deb12u1 is no longer served
  selfUpdate: {programs: unattended-upgrades, disableCommand: systemctl disable --now apt-daily-upgrade.timer}
  history:
  - grant: boot-93c1f6e4-boot
    request: bios-worker-1
    started: "2026-03-07T22:04:05Z"
    finished: "2026-03-07T22:04:05Z"
    rebooted: true
    reason: UnplannedReboot
    message: The node restarted, not at Refit's request

apiVersion: refit.dev/v1
kind: NodeUpdate
metadata: {name: stored-compliance}
spec: {}
status:
  os: Red Hat Enterprise Linux 9.4 (Plow)
  kernel: 5.14.0-427.13.1.el9_4.x86_64
  packages: {skipped: 1}
  compliance:
    state: Overdue
    lacks: "2 security updates (curl, openssl)"
    needsReboot: true
    excluded: docker-ce
    since:
      critical: "2026-03-01T08:00:00Z"
      important: "2026-03-01T09:00:00Z"
      moderate: "2026-03-01T10:00:00Z"
      low: "2026-03-01T11:00:00Z"
      security: "2026-03-01T12:00:00Z"
      other: "2026-03-01T13:00:00Z"
    due: "2026-03-04T08:00:00Z"
    lastPatched: "2026-02-07T22:00:00Z"
    list: 9f2c4e6a8b0d1f3a5c7e9b2d

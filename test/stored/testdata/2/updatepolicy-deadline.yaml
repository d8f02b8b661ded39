apiVersion: refit.dev/v1
kind: UpdatePolicy
metadata: {name: stored-deadline}
spec:
  deadline: 30d
  deadlineBySeverity: {critical: 72h, important: 7d, moderate: 30d, low: 90d, security: 1d12h}
status:
  nodes: {total: 15, upToDate: 1, waiting: 9, updating: 0, blocked: 0, failed: 0, unknown: 5}
  compliance: {compliant: 1, pending: 2, installedNotRunning: 3, overdue: 4, unknown: 5, atRisk: 1, nextDue: "2026-03-04T08:00:00Z"}

apiVersion: refit.dev/v1
kind: NodeUpdate
metadata: {name: stored-joined}
spec: {}
status: {joined: "2026-03-01T08:00:00Z"}

apiVersion: refit.dev/v1
kind: PromotionRecord
metadata: {name: stored}
spec:
  policy: staging
  exported: "2026-03-07T23:00:00Z"
  validFor: 24h
  versions:
  - {group: apt/debian-12/amd64, version: 2026.3.1-1, digest: 9f2c4e6a8b0d1f3a5c7e9b2d, since: "2026-03-07T22:00:00Z", seconds: 3600, withheld: Halted}

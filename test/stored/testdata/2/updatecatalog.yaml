apiVersion: refit.dev/v1
kind: UpdateCatalog
metadata: {name: stored}
spec:
  group: dnf/rhel-9/x86_64
  updates:
  - {package: openssl, from: "1:3.0.7-27.el9", to: "1:3.0.7-28.el9", held: true, outdatedSince: "2026-02-20T08:00:00Z", securitySince: "2026-03-01T08:00:00Z", firstOffered: "2026-03-01T08:00:00Z"}
  advisories:
  - id: RHSA-2026:1001
    severity: Important
    cves: [CVE-2026-1001]
    fixedBy: [{name: openssl, version: "1:3.0.7-28.el9"}]
    firstOffered: "2026-03-01T08:00:00Z"
  lists:
  - {id: 9f2c4e6a8b0d1f3a5c7e9b2d, updates: AQ==, advisories: AQ==, abridged: true}

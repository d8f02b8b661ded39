bootID: 0b7e2d1a-boot
uptime: 90000000000
nonce: k5wq3hzt
host: {driver: sentinel, os: debian, arch: amd64, version: "12"}
selfUpdaters: [UnattendedUpgradesReboot, Locksmithd]
check: {result: Wanted, message: /var/run/reboot-required exists}
packageLock: /var/lib/dpkg/lock-frontend
packages:
  kernel: 6.1.0-30-amd64
  missing: 12
  security: 3
  missingSince: "2027-01-01T06:00:00Z"
  securitySince: "2027-01-02T06:00:00Z"
  skipped: [curl]
  noAdvisories: true
  rebootRequired: /run/reboot-required exists
  digest: 6adfaeec11c0a888e4cd2cb480397a5167cd52b01b05db2d2b6897586af73c06
  checkedFor: 3c9d1f52-8b0e-4a77-b1c6-5e2f7a9d0c13
  page:
    number: 1
    of: 2
    part:
      release: 2023.10.20260120
      updates:
      - {package: "openssl:x86_64=1:3.0.8-1", installed: "1:3.0.7-1", security: true, forSecurity: true, new: true, held: true, reboot: true, noWayBack: true}
      advisories:
      - {id: ALAS2023-2026-100, severity: Important, cves: [CVE-2026-1000], packages: [openssl]}
      abridged: true
  fetch: {target: 2027.1.4-1, phase: Failed, message: the mirror does not answer}
  plan: {target: 2027.1.3-1, packages: 4, rebootFor: it changes libc6, noWayBack: the host's repositories no longer serve libc6 2.36-9}
  previous: [2027.1.1-1, 0.0.0]
  noWayBack: an earlier rollback did not finish
  unfinished: {target: 2027.1.3-1, failed: true, message: apt failed}

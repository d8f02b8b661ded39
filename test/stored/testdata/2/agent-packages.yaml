format: 1
state:
  system: debian-12
  version: 2027.1.2-1
  skipped: ["old:all=2-1"]
  alike: [2027.1.1-1]
  wayBack:
    versions: [0.0.0]
    change: {install: ["lib:amd64=1-1"], remove: ["extra:all=1-1"], automatic: ["lib:amd64"]}
    impossible: the host's repositories no longer serve lib 1-1
  staged:
    target: 2027.1.3-1
    release: 2023.10.20260120
    back: true
    skipped: ["old:all=2-1"]
    change: {install: ["app:amd64=1:2-1"], remove: ["extra:all=1-1"], automatic: ["app:amd64"]}
    wayBack:
      versions: [2027.1.2-1]
      change: {install: ["app:amd64=1:1-1"], remove: ["more:all=1-1"], automatic: ["app:amd64"]}
      impossible: an earlier rollback did not finish
    rebootFor: it changes libc6
  install:
    target: 2027.1.3-1
    release: 2023.10.20260120
    back: true
    skipped: ["old:all=2-1"]
    change: {install: ["app:amd64=1:2-1"], remove: ["extra:all=1-1"], automatic: ["app:amd64"]}
    wayBack:
      versions: [2027.1.2-1]
      change: {install: ["app:amd64=1:1-1"], remove: ["more:all=1-1"], automatic: ["app:amd64"]}
      impossible: an earlier rollback did not finish
    rebootFor: it changes libc6
    bootID: 0b7e2d1a-boot
    process: {pid: 4711, started: "9001", deadline: 1800000000000}
    kernels: [6.1.0-30-amd64]
    failure: apt failed
  downloads:
  - {target: 2027.1.3-1, added: ["more:all=1-1"]}
  findings:
    kernel: 6.1.0-30-amd64
    missing:
    - {package: "app:amd64=1:1-1", since: "2027-01-01T06:00:00Z", securitySince: "2027-01-02T06:00:00Z"}
    noAdvisories: true
    rebootRequired: /run/reboot-required exists
    idleKernel: 6.1.0-31-amd64
    idleSince: 0b7e2d1a-boot

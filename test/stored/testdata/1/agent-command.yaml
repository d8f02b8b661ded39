format: 1
state:
  bootID: 0b7e2d1a-boot
  stagedFor: 3 packages
  begun: true
  process: {pid: 4711, started: "9001", deadline: 1800000000000}
  applied: true

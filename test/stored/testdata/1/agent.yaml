format: 1
state:
  bootID: 0b7e2d1a-boot
  staged: {target: 1.21.0, phase: Done, message: Downloaded}
  reboot: {grant: nh7lkibhagoe, answer: Accepted, attempts: 1, message: The host was busy}
  acceptance: {nodeUID: 6f1c0c0e-node, target: 1.21.0, at: 90000000000, askedAt: 91000000000, before: 3600000000000, plain: true, cancelled: true}
  refused: [c2mzp4qwv6ya]

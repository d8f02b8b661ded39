bootID: 0b7e2d1a-boot
uptime: 90000000000
nonce: k5wq3hzt
echo: nh7lkibhagoe
agentVersion: v0.1.0
host: {driver: bottlerocket, versioned: true, os: bottlerocket, variant: aws-k8s-1.34, arch: x86_64, version: 1.20.0}
check: {result: Wanted, message: 1.21.0 is offered, offered: [1.21.0, 1.20.0], choice: 1.21.0, lock: 1.21.0, image: Activated}
stage: {target: 1.21.0, phase: Done, message: Downloaded}
reboot: {grant: nh7lkibhagoe, answer: Accepted, attempts: 1, message: The host was busy}
probes: [{name: "dns 10.96.0.10:53", failure: no answer}]

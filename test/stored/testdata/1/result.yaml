grant: nh7lkibhagoe
step: drain
nonce: r4tc7xwm2bqe-0-0b7e2d1a
taskSent: "2026-03-07T22:04:05.25Z"
outcome: Waiting
reason: DisruptionBudget
message: Pod shop/db-0 is protected by PodDisruptionBudget shop/db

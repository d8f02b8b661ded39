# Only a surge's result really has this field.
grant: nh7lkibhagoe
step: drain
nonce: r4tc7xwm2bqe-0-0b7e2d1a
outcome: Done
surged: 7c1d9e20-pod 9a4b6c31-pod

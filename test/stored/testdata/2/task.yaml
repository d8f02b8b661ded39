# A real task has the body of its own step only.
grant: nh7lkibhagoe
step: drain
nonce: r4tc7xwm2bqe-0-93c1f6e4
verify:
  borrowed: true
  oldBootID: 0b7e2d1a-boot
  daemonSets: [{name: kube-system/kube-proxy, run: 1a2b3c4d, revision: 6c9f8d7b5}]
  staticPods: [{name: kube-system/etcd-cp-1, run: 5e6f7a8b}]
  conditions: [DiskPressure]
mark: {avoid: true}
evict:
  policy: {name: stored, generation: 3}
  pods: [7c1d9e20-pod]
gate:
  policy: {name: stored, generation: 3}
  proof: true
  updatedNodes: [worker-1, worker-2]
drain:
  policy: {name: stored, generation: 3}
  hold: true
hook: {name: noout, at: BeforeDrain, run: 1}
silence:
  policy: {name: stored, generation: 3}
room: {namespace: spare, pods: [7c1d9e20-pod]}
surge: {pods: [7c1d9e20-pod]}

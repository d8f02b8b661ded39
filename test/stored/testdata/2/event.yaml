time: "2026-03-07T22:04:05.25Z"
reason: Evicted
message: Evicted pod shop/web-1
source: drainer
grant: nh7lkibhagoe
object: {apiVersion: v1, kind: Pod, namespace: shop, name: web-1, uid: 7c1d9e20-pod}

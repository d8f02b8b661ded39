apiVersion: refit.dev/v1
kind: UpdateBudget
metadata: {name: stored}
spec:
  nodeSelector: {matchLabels: {tier: compute}}
  maxUnavailable: 10%
  topologyKey: topology.kubernetes.io/zone
status:
  nodes: 40
  unavailable: 1
  maxUnavailable: 4
  observedGeneration: 2
  observedUID: 3e8f5a72-object
  conditions:
  - {type: Ready, status: "True", reason: Valid, message: "Out of service: worker-1", lastTransitionTime: "2026-03-07T22:04:05Z"}
  stamp: {term: 1772921045000, sequence: 7}

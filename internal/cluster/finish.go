package cluster

// DoNotDisrupt is Karpenter's annotation for a pod or a node that it must leave alone.
const DoNotDisrupt = "karpenter.sh/do-not-disrupt"

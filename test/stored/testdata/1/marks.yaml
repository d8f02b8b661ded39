labels: [node.kubernetes.io/exclude-from-external-load-balancers]
annotations: [karpenter.sh/do-not-disrupt]
leftBalancers: "2026-03-02T12:00:00Z"
delayBegan: "2026-03-02T12:00:00Z"
restored: "2026-03-02T12:03:00Z"

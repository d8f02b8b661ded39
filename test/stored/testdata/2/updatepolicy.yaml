apiVersion: refit.dev/v1
kind: UpdatePolicy
metadata: {name: stored}
spec:
  drain:
    volumeTimeout: 5m
    pendingTaint: false
    mustFinish: {timeout: 72h, keepCordoned: true}
    evictLast:
    - namespaces: [storage]
      selector:
        matchLabels: {app: engine}
  gates:
  - name: alerts
    prometheusAlerts: {url: "https://mimir.example.com/prometheus", tenant: team-a, proxy: "http://proxy.example.com:3128", matchers: ['severity="critical"']}
  - name: paging
    alertmanagerAlerts: {url: "https://mimir.example.com/alertmanager", tenant: team-a, proxy: "http://proxy.example.com:3128", matchers: ['namespace!="test"']}
  - name: lag
    prometheusQuery: {url: "https://mimir.example.com/prometheus", tenant: team-a, proxy: "http://proxy.example.com:3128", query: lag == bool 0}
  - name: errors
    before: [Proof]
    prometheusQuery: {url: "https://mimir.example.com/prometheus", query: 'sum(errors{node=~"$updatedNodes"}) == bool 0'}

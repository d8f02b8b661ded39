policy:
  nodeSelector: {matchLabels: {kubernetes.io/os: linux, pool: workers}}
  budget: {maxUnavailable: 2}
  canary: {nodes: 0}
  schedule:
    timeZone: Europe/Berlin
    windows:
    - {days: [Sat, Sun], start: "00:00", end: "04:00:01"}
    - {days: [Sat, Sun], start: "22:00", end: "24:00"}
  drain:
    timeout: 20m
    gracePeriod: 45s
    evictOwnerless: [{selector: {}}]
    mustFinish: {pods: [{selector: {matchLabels: {app: backup}}}]}
values:
  imagePullSecrets: [mirror]
  podLabels: {team: platform}
  log: {format: json}
  compatibility: {kuredMetrics: true}
  agent:
    priorityClassName: high
    resources: {limits: {memory: 64Mi}}
    pools:
    - name: default
      driver: sentinel
      checkInterval: 10m
      sentinel: {file: /run/reboot-needed}
      rebootCommand: /bin/systemctl reboot
      nodeSelector: {kubernetes.io/os: linux, pool: workers}
      tolerations: [{operator: Exists}]

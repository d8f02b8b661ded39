# The same settings as installed.yaml.
image: {repository: mirror.example.com/kured, pullSecrets: [{name: mirror}]}
configuration:
  rebootDays: [Sat, 0]
  startTime: 10pm
  endTime: 4
  timeZone: Europe/Berlin
  concurrency: 2
  drainGracePeriod: 45
  drainTimeout: 20m
  blockingPodSelector: ["app=backup"]
  rebootSentinel: /run/reboot-needed
  lockTtl: 0
  forceReboot: false
extraArgs: {period: 10m}
extraEnvVars:
- {name: KURED_LOG_FORMAT, value: json}
podLabels: {team: platform}
priorityClassName: high
resources: {limits: {memory: 64Mi}}
nodeSelector: {pool: workers}
tolerations: [{operator: Exists}]

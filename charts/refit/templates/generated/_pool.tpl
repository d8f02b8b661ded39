{{- /* Generated from deploy/ by make generate. Do not edit. */}}
{{- define "refit.poolDefaults" }}
# Required. The DaemonSet is refit-agent-NAME, or refit-agent for the name default.
name: ""

# Labels that its nodes must have.
nodeSelector: {}

# The pod's affinity.
affinity: {}

# If empty, it tolerates every taint.
tolerations: []

# bottlerocket, sentinel, command, or auto to choose between the first two by the host's os-release.
driver: auto

# If empty, agent.resources.
resources: {}

# The time between checks for an update. If empty, the driver's default.
checkInterval: ""

# A command that reboots the host. If empty, it is systemctl reboot. An unprivileged pool, which has the driver sentinel and its file, signals systemd instead, and so gets no graceful node shutdown. Not for the bottlerocket driver.
rebootCommand: ""

# Mount the host's directories with no propagation, for hosts whose root is not a shared mount.
privateMounts: false

# For the drivers bottlerocket and auto.
bottlerocket:
  # Offer a release before the host's wave opens.
  ignoreWaves: false

# For the drivers sentinel and auto. With neither value, the host's os-release picks built-in settings.
sentinel:
  # A file on the host that exists while a reboot is needed.
  file: ""
  # A command that exits with 0 while a reboot is needed.
  command: ""
  # How long that command, or needs-restarting, may run. If empty, 5m.
  timeout: ""

# For the driver command. Give a recipe, or check and apply.
command:
  # Built-in commands: apt. Each command below replaces that part of it.
  recipe: ""
  # The command that looks for an update.
  check: ""
  # The command that downloads it, before the drain.
  stage: ""
  # The command that installs it, after the drain.
  apply: ""
  # How long a command may run, up to 24h. If empty, the agent's default.
  timeout: ""
{{- end }}

#! The parts of values-schema.yml that are used more than once.

#@ load("@ytt:template", "template")
#@ load("rules.star", "rule")

#! Where the pods of a service run.
#@ def placement_values():
#@schema/desc "Labels that its nodes must have."
#@schema/type any=True
#@schema/validation rule("labels")
nodeSelector: {}
#@schema/desc "Added to the built-in tolerations."
#@schema/type any=True
#@schema/validation rule("tolerations")
tolerations: []
#@schema/desc "The pod's affinity."
#@schema/type any=True
#@schema/validation rule("affinity")
affinity: {}
#@schema/desc "The pod's priority class, or empty for none."
#@schema/validation rule("optionalName")
priorityClassName: system-cluster-critical
#@ end

---
#! The values that each service has. replicas describes what several replicas do.
#@ def service_values(replicas="Replicas share the work."):
#@schema/desc replicas
#@schema/type any=True
#@schema/validation rule("replicas"), not_null=True
replicas: 1
#@schema/desc "If empty, it requests 10m of CPU and 64Mi, and may use 1Gi."
#@schema/type any=True
#@schema/validation rule("resources")
resources: {}
_: #@ template.replace(placement_values())
#@ end

---
#! The settings of one pool of agents.
#@ def pool_values():
#@schema/desc "Required. The DaemonSet is refit-agent-NAME, or refit-agent for the name default."
#@schema/validation rule("poolName")
name: ""
#@schema/desc "Labels that its nodes must have."
#@schema/type any=True
#@schema/validation rule("labels")
nodeSelector: {}
#@schema/desc "The pod's affinity."
#@schema/type any=True
#@schema/validation rule("affinity")
affinity: {}
#@schema/desc "If empty, it tolerates every taint."
#@schema/type any=True
#@schema/validation rule("tolerations")
tolerations: []
#@schema/desc "bottlerocket, sentinel, command, or auto to choose between the first two by the host's os-release."
#@schema/validation rule("driver")
driver: auto
#@schema/desc "If empty, agent.resources."
#@schema/type any=True
#@schema/validation rule("resources")
resources: {}
#@schema/desc "The time between checks for an update. If empty, the driver's default."
#@schema/validation rule("duration")
checkInterval: ""
#@schema/desc "A command that reboots the host. If empty, it is systemctl reboot. An unprivileged pool, which has the driver sentinel and its file, signals systemd instead, and so gets no graceful node shutdown. Not for the bottlerocket driver."
rebootCommand: ""
#@schema/desc "Mount the host's directories with no propagation, for hosts whose root is not a shared mount."
privateMounts: false
#@schema/desc "For the drivers bottlerocket and auto."
bottlerocket:
  #@schema/desc "Offer a release before the host's wave opens."
  ignoreWaves: false
#@schema/desc "For the drivers sentinel and auto. With neither value, the host's os-release picks built-in settings."
sentinel:
  #@schema/desc "A file on the host that exists while a reboot is needed."
  #@schema/validation rule("path")
  file: ""
  #@schema/desc "A command that exits with 0 while a reboot is needed."
  command: ""
  #@schema/desc "How long that command, or needs-restarting, may run. If empty, 5m."
  #@schema/validation rule("duration")
  timeout: ""
#@schema/desc "For the driver command. Give a recipe, or check and apply."
command:
  #@schema/desc "Built-in commands: apt. Each command below replaces that part of it."
  #@schema/validation rule("recipe")
  recipe: ""
  #@schema/desc "The command that looks for an update."
  check: ""
  #@schema/desc "The command that downloads it, before the drain."
  stage: ""
  #@schema/desc "The command that installs it, after the drain."
  apply: ""
  #@schema/desc "How long a command may run, up to 24h. If empty, the agent's default."
  #@schema/validation rule("duration")
  timeout: ""
#@ end

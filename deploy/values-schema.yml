#@ load("@ytt:regexp", "regexp")

#@ def matches(pattern):
#@   return lambda v: regexp.match(pattern, v)
#@ end

#@ def choice(*choices):
#@   return ("one of " + ", ".join(choices), lambda v: v.lower() in choices)
#@ end

#@ dns_label = ("at most 63 lower-case letters, digits and inner hyphens", matches("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$"))
#@ not_shared = ("a namespace of Refit's own, not default or kube-*", lambda v: v != "default" and not v.startswith("kube-"))

#@data/values-schema
---
#@schema/desc "The namespace to create and run in. It admits privileged pods and is deleted with Refit, so put nothing else in it."
#@schema/validation dns_label, not_shared
namespace: refit-system

#@schema/desc "The image that holds /refit-service and /refit-agent. None is published, so name your own build."
#@schema/validation ("an image reference such as registry.example.com/refit:v1.0.0", matches("^[a-zA-Z0-9\\[][-a-zA-Z0-9._:/@\\]]*$"))
image: localhost/refit:dev

#@schema/desc "The agent, which runs on every Linux node except those of Fargate and EKS Auto Mode."
agent:
  #@schema/desc "How a host is updated: bottlerocket, sentinel, or auto to choose by the host's os-release."
  #@schema/validation choice("auto", "bottlerocket", "sentinel")
  driver: auto

  #@schema/desc "The command with which the sentinel driver reboots a host. It is split into words, with no shell, and runs in the agent's container, where the host's root is /host. If empty, the sentinel driver reboots nothing."
  rebootCommand: ""

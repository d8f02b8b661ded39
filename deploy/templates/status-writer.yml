#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "bus_client_flags", "bus_client_mounts", "bus_client_volumes")
#@ load("rbac.lib.yml", "account", "role")
#@ load("service.lib.yml", "deployment")

#@ def cluster_rules():
- apiGroups: [refit.dev]
  resources: [nodeupdates]
  verbs: [get, list, watch, create, delete]
- apiGroups: [refit.dev]
  resources: [updatepolicies]
  verbs: [get, list, watch]
- apiGroups: [refit.dev]
  resources: [nodeupdates/status, updatepolicies/status]
  verbs: [update]
#@ end

#! Events about cluster-scoped objects live in the default namespace.
#@ def event_rules():
- apiGroups: [""]
  resources: [events]
  verbs: [create]
#@ end

---
#@ notifications = data.values.notifications

#@ def notifier():
flags:
- #@ template.replace(bus_client_flags)
- --notify-urls-file=/etc/refit/notifications/urls
#@ if/end notifications.nodeSteps:
- --notify-node-steps
#! The kubelet expands $(NAME) in an argument, and turns $$ into $.
#@ if/end notifications.clusterName:
- #@ "--notify-cluster-name=" + notifications.clusterName.replace("$", "$$")
#@ for step in ["drain", "reboot", "uncordon"]:
#@ if/end notifications.templates[step]:
- #@ "--notify-template-{}={}".format(step, notifications.templates[step].replace("$", "$$"))
#@ end
mounts:
- #@ template.replace(bus_client_mounts())
- {name: notifications, mountPath: /etc/refit/notifications, readOnly: true}
volumes:
- #@ template.replace(bus_client_volumes(600))
#! Optional, so that a missing Secret does not keep statuses from being written.
- name: notifications
  secret:
    secretName: #@ notifications.secretName
    optional: true
#@ end

--- #@ template.replace(account("status-writer"))
--- #@ template.replace(role("status-writer", cluster_rules()))
--- #@ template.replace(role("status-writer", event_rules(), "default"))
--- #@ deployment("status-writer", data.values.statusWriter, **(notifier() if notifications.secretName else {}))

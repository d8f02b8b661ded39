#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("common.lib.yml", "bus_client_flags", "bus_client_mounts", "bus_client_volumes")
#@ load("compute.star", "escape_dollars", "number")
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
  resources: [updatebudgets, maintenancerequests]
  verbs: [get]
- apiGroups: [refit.dev]
  resources: [nodeupdates/status, updatepolicies/status, updatebudgets/status, maintenancerequests/status]
  verbs: [update]
- apiGroups: [refit.dev]
  resources: [nodehistories]
  verbs: [get, create, update, delete]
#! A Node is read to confirm its deletion before that is recorded.
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
#! An Event about a pod or a PodDisruptionBudget goes into that object's namespace.
- apiGroups: [""]
  resources: [events]
  verbs: [create]
#@ end

---
#@ notifications = data.values.notifications

#@ def notification_flags():
- --notify-urls-file=/etc/refit/notifications/urls
#@ if/end notifications.nodeSteps:
- --notify-node-steps
#@ if/end notifications.clusterName:
- #@ "--notify-cluster-name=" + escape_dollars(notifications.clusterName)
#@ for step in ["drain", "reboot", "uncordon"]:
#@ if/end notifications.templates[step]:
- #@ "--notify-template-{}={}".format(step, escape_dollars(notifications.templates[step]))
#@ end
#@ end

---
#@ def container():
flags:
- #@ template.replace(bus_client_flags)
- #@ "--history-days={}".format(number(data.values.history.days))
#@ if/end notifications.secretName:
- #@ template.replace(notification_flags())
mounts:
- #@ template.replace(bus_client_mounts())
#@ if/end notifications.secretName:
- {name: notifications, mountPath: /etc/refit/notifications, readOnly: true}
volumes:
- #@ template.replace(bus_client_volumes(600))
#@ if/end notifications.secretName:
- name: notifications
  secret:
    secretName: #@ notifications.secretName
    #! A missing Secret must not keep the pod from starting and writing statuses.
    optional: true
#@ end

--- #@ template.replace(account("status-writer"))
--- #@ template.replace(role("status-writer", cluster_rules()))
--- #@ deployment("status-writer", data.values.statusWriter, **container())

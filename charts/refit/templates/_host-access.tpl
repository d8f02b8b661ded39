{{- /* Mirrors deploy/templates/host-access.lib.yml. Takes a pool. */}}
{{- define "refit.hostAccess" }}
{{- $driver := lower .driver }}
{{- if eq $driver "bottlerocket" }}
securityContext:
  runAsUser: 0
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
  seLinuxOptions: {user: system_u, role: system_r, type: control_t, level: s0}
paths:
- {name: boot-id, hostPath: {path: /proc/sys/kernel/random, type: Directory}}
- {name: api, hostPath: {path: /run, type: Directory}}
{{- else if and (eq $driver "sentinel") .sentinel.file (not (trim .rebootCommand)) }}
hostPID: true
securityContext:
  runAsUser: 0
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL], add: [KILL]}
  seccompProfile: {type: RuntimeDefault}
  appArmorProfile: {type: Unconfined}
  seLinuxOptions: {type: spc_t}
paths:
{{- if ne (dir .sentinel.file) "/" }}
- {name: boot-id, hostPath: {path: /proc/sys/kernel/random, type: Directory}}
- {name: sentinel, hostPath: {path: {{ dir .sentinel.file | toJson }}, type: DirectoryOrCreate}}
- {name: os-release, hostPath: {path: /etc/os-release, type: File}}
- {name: dpkg, hostPath: {path: /var/lib/dpkg, type: DirectoryOrCreate}}
- {name: rpm, hostPath: {path: /var/lib/rpm, type: DirectoryOrCreate}}
{{- else }}
- {name: host, hostPath: {path: /, type: Directory}}
{{- end }}
{{- else }}
hostPID: true
flags: [--run-on-host]
securityContext:
  runAsUser: 0
  readOnlyRootFilesystem: true
  privileged: true
paths:
- {name: host, hostPath: {path: /, type: Directory}}
{{- end }}
{{- end }}

#! What an agent gets of its host. Each of paths is mounted read-only at the
#! same place under /host.

#@ def boot_id():
name: boot-id
hostPath: {path: /proc/sys/kernel/random, type: Directory}
#@ end

#@ def bottlerocket():
hostPID: false
flags: []
securityContext:
  runAsUser: 0
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
  #! The least type that may use the API socket.
  seLinuxOptions: {user: system_u, role: system_r, type: control_t, level: s0}
paths:
- #@ boot_id()
#! The socket's directory: a mount of api.sock itself would go dead when the
#! API server restarts and binds a new one.
- name: api
  hostPath: {path: /run, type: Directory}
#@ end

#@ def file_and_signal(directory):
hostPID: true
flags: []
securityContext:
  runAsUser: 0
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL], add: [KILL]}
  seccompProfile: {type: RuntimeDefault}
  #! The default profile and type both forbid signals to the host's PID 1.
  appArmorProfile: {type: Unconfined}
  seLinuxOptions: {type: spc_t}
paths:
#@ if directory:
- #@ boot_id()
- name: sentinel
  hostPath:
    path: #@ directory
    #! A directory under /run is gone after the reboot.
    type: DirectoryOrCreate
- name: os-release
  hostPath: {path: /etc/os-release, type: File}
#! For the package managers' locks. All of /var/lib would show every pod's secrets.
- name: dpkg
  hostPath: {path: /var/lib/dpkg, type: DirectoryOrCreate}
- name: rpm
  hostPath: {path: /var/lib/rpm, type: DirectoryOrCreate}
#@ else:
- name: host
  hostPath: {path: /, type: Directory}
#@ end
#@ end

#@ def commands():
hostPID: true
flags: [--run-on-host]
securityContext:
  runAsUser: 0
  readOnlyRootFilesystem: true
  #! On Bottlerocket this gives the SELinux type that may use the API socket.
  #! Naming that type would fail on other SELinux hosts.
  privileged: true
paths:
- name: host
  hostPath: {path: /, type: Directory}
#@ end

---
#! A built-in sentinel may be a command, so only a named file rules commands out.
#@ def host_access(pool):
#@   driver = pool.driver.lower()
#@   if driver == "bottlerocket":
#@     return bottlerocket()
#@   elif driver == "sentinel" and pool.sentinel.file and not pool.rebootCommand.strip():
#@     return file_and_signal(pool.sentinel.file.rpartition("/")[0])
#@   end
#@   return commands()
#@ end

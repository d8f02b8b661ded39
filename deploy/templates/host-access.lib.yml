#! What the agent's pod may do on its host. Each kind of access has these fields:
#!
#!   hostPID, securityContext  as in the pod
#!   flags                     added to the agent's arguments
#!   defaultReboot             added too, unless the pool has a rebootCommand
#!   mounts                    host paths, each mounted read-only at the same place under /host
#!
#! Set propagate on a mount that may have pods' volumes below it. Otherwise the
#! agent's copy of those mounts would keep the volumes in use after a drain.

#@ load("compute.star", "both", "directory", "first_match", "lower", "negate", "one_of", "trim")

#@ def boot_id():
name: boot-id
path: /proc/sys/kernel/random
type: Directory
propagate: false
#@ end

---
#@ def whole_host():
- {name: host, path: /, type: Directory, propagate: true}
#@ end

---
#@ def bottlerocket_api():
hostPID: false
flags: []
defaultReboot: []
securityContext:
  runAsUser: 0
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
  #! The least privileged SELinux type that may use the API socket.
  seLinuxOptions: {user: system_u, role: system_r, type: control_t, level: s0}
mounts:
- #@ boot_id()
#! The socket's directory, because a mount of api.sock itself stops working when
#! Bottlerocket's API server restarts and creates a new socket.
- {name: api, path: /run, type: Directory, propagate: true}
#@ end

---
#@ def sentinel_mounts(sentinel_directory):
- #@ boot_id()
- name: sentinel
  path: #@ sentinel_directory
  #! A directory under /run is gone after the reboot.
  type: DirectoryOrCreate
  propagate: true
- {name: os-release, path: /etc/os-release, type: File, propagate: false}
#! These hold the package managers' locks. Mounting all of /var/lib would expose every pod's secrets.
- {name: dpkg, path: /var/lib/dpkg, type: DirectoryOrCreate, propagate: false}
- {name: rpm, path: /var/lib/rpm, type: DirectoryOrCreate, propagate: false}
#@ end

---
#@ def read_files_and_signal(mounts):
hostPID: true
flags: []
defaultReboot: [--reboot-signal=SIGRTMIN+5]
securityContext:
  runAsUser: 0
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL], add: [KILL]}
  seccompProfile: {type: RuntimeDefault}
  #! The default AppArmor profile and SELinux type both forbid signals to the host's PID 1.
  appArmorProfile: {type: Unconfined}
  seLinuxOptions: {type: spc_t}
mounts: #@ mounts
#@ end

---
#@ def run_commands():
hostPID: true
flags: [--run-on-host]
defaultReboot: [--reboot-command=systemctl reboot]
securityContext:
  runAsUser: 0
  readOnlyRootFilesystem: true
  #! On Bottlerocket this gives the SELinux type that may use the API socket.
  #! Naming that type would fail on other SELinux hosts.
  privileged: true
mounts: #@ whole_host()
#@ end

---
#! Returns each kind of access with the condition under which the pool gets it.
#@ def host_access(pool):
#@   driver, sentinel_directory = lower(pool.driver), directory(pool.sentinel.file)
#!   The sentinel driver's built-in check may be a command, so only a pool that names a file runs none.
#@   runs_no_command = both(one_of(driver, ["sentinel"]), both(pool.sentinel.file, negate(trim(pool.rebootCommand))))
#@   return first_match([
#@     (one_of(driver, ["bottlerocket"]), bottlerocket_api()),
#@     (both(runs_no_command, one_of(sentinel_directory, ["/"])), read_files_and_signal(whole_host())),
#@     (runs_no_command, read_files_and_signal(sentinel_mounts(sentinel_directory))),
#@     (True, run_commands()),
#@   ])
#@ end

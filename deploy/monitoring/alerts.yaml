# Prometheus rules for one cluster. docs/guides/monitoring.md explains each alert.
groups:
- name: refit
  rules:
  # The scheduler counts as healthy only while one of its replicas is the leader.
  - record: refit:service_healthy:max
    expr: |
      max by (component) (
        refit_service_healthy{component!="scheduler"}
        or refit_service_healthy{component="scheduler"} * ignoring (component) group_left refit_scheduler_leading
      )
  # These two drop the pod's labels, so that last_over_time finds the latest sample of any pod.
  - record: refit:nodes_in_flight:sum
    # A healthy leader with no such series has no policy, and so no node in flight.
    expr: sum(max by (policy) (refit_nodes_in_flight)) or 0 * max(refit:service_healthy:max{component="scheduler"} == 1)
  - record: refit:nodes_cordoned:max
    expr: max(refit_nodes_cordoned)

  # Looking back 5 minutes keeps the alert from resolving and firing again when the scheduler's pod moves.
  - alert: RefitRolloutHalted
    expr: max by (policy, reason) (max_over_time(refit_policy_halt_reason[5m])) > 0
    labels:
      severity: critical
    annotations:
      summary: Policy {{ $labels.policy }} has halted with {{ $labels.reason }}.
      description: Refit starts no more updates under this policy until you act. Run "refit status" to see the cause and what to do.

  # Most suspicions end within minutes, and fire nothing. One that has halted the policy has the alert above.
  - alert: RefitSuspicionLasts
    expr: |
      max by (policy) (max_over_time(refit_policy_suspicion_lasts[5m])) > 0
      unless on (policy) max_over_time(refit_policy_halt_reason[5m])
    labels:
      severity: critical
    annotations:
      summary: Something keeps failing on a node that policy {{ $labels.policy }} has updated.
      description: Refit cannot tell whether the release is the cause, and starts no more updates. Run "refit status" to see the evidence and what to do.

  - alert: RefitNodeDidNotReturn
    expr: max by (policy) (max_over_time(refit_nodes{phase="Failed", reason="DidNotReturn"}[5m])) > 0
    labels:
      severity: critical
    annotations:
      summary: A node of policy {{ $labels.policy }} did not come back from its reboot.
      description: Run "refit status" to see which node it is, and look at that node's console.

  # The scheduler's series vanish with its pod, and it may be evicted before any scrape shows a node in flight.
  # So this uses the scheduler's last sample, and the cordons that the other services report.
  - alert: RefitDownWithNodeInFlight
    expr: |
      (
        max(last_over_time(refit:nodes_in_flight:sum[1d])) > 0
        or max(last_over_time(refit:nodes_cordoned:max[1d])) > 0
      )
      unless sum(refit:service_healthy:max{component=~"bus|scheduler|drainer|verifier"}) == 4
    for: 15m
    labels:
      severity: critical
    annotations:
      summary: Refit is down while a node is in the middle of its update.
      description: The node may stay cordoned until the bus, scheduler, drainer and verifier all work. Run "refit doctor".

  - alert: RefitServiceDown
    expr: |
      max by (component) (max_over_time(refit:service_healthy:max[1d]))
      unless on (component) refit:service_healthy:max == 1
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: Refit's {{ $labels.component }} has been down or unhealthy for 30 minutes.
      description: It is not running, or cannot reach the bus or the API server. Run "refit doctor".

  - alert: RefitPolicyNotReady
    expr: max by (policy) (refit_policy_ready) == 0
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: Policy {{ $labels.policy }} is not ready, so some or all of its nodes are not being updated.
      description: The policy's Ready condition says why. Run "refit status".

  - alert: RefitNodesUnknown
    expr: max by (policy, reason) (max_over_time(refit_nodes{phase="Unknown", reason!="Checking"}[5m])) > 0
    for: 1h
    labels:
      severity: warning
    annotations:
      summary: Refit cannot tell whether nodes of policy {{ $labels.policy }} need an update ({{ $labels.reason }}).
      description: Run "refit doctor" to find the cause.

  - alert: RefitNodesBlocked
    expr: max by (policy) (max_over_time(refit_nodes{phase="Blocked"}[1h])) > 0
    for: 1d
    labels:
      severity: warning
    annotations:
      summary: Policy {{ $labels.policy }} has had blocked nodes for a day.
      description: Run "refit status" to see which nodes they are, and "refit why NODE" to see what to do.

  # Looking back 23 hours bridges the time between two daily windows. Each updated node restarts the wait of one day.
  - alert: RefitRolloutStalled
    expr: |
      max by (policy) (max_over_time(refit_nodes{
        reason=~"GateClosed|BudgetSpent|ControlPlaneBusy|PackageManagerRunning|PodUnschedulable|PodMissing|NewTemplateNotReady|MovedPodsDown|NoEvidence"
      }[23h])) > 0
      unless sum by (policy) (increase(refit_updates_total{outcome="updated"}[1h])) > 0
    for: 1d
    labels:
      severity: warning
    annotations:
      summary: Policy {{ $labels.policy }} has had nodes waiting for a day, and has updated none.
      description: The rollout is waiting for something such as a gate, the budget or a pod. Run "refit status" to see what.

  # Either keeps the policy's nodes from getting any new release, and neither shows in Git.
  - alert: RefitOverrideForgotten
    expr: max by (policy, action) (max_over_time(refit_policy_overrides{action=~"Pause|Rollback", expires="false"}[1h])) > 0
    for: 3d
    labels:
      severity: warning
    annotations:
      summary: A {{ $labels.action }} of policy {{ $labels.policy }} has been in force for three days, and has no end.
      description: The policy's nodes get no new release meanwhile. Run "refit status" to see who asked for it, and how to end it or commit it.

  - alert: RefitNodesOverdue
    expr: max by (policy) (max_over_time(refit_nodes_overdue[5m])) > 0
    labels:
      severity: warning
    annotations:
      summary: Nodes of policy {{ $labels.policy }} have lacked an update for longer than its deadline.
      description: Run "refit compliance" to see which nodes they are, what they lack and what holds them.

  # The forecast moves with each node's time, so it has to last.
  - alert: RefitDeadlineAtRisk
    expr: max by (policy) (max_over_time(refit_nodes_deadline_at_risk[5m])) > 0
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Nodes of policy {{ $labels.policy }} are expected to miss their deadline.
      description: The policy's DeadlineAtRisk condition says why. Run "refit status".

  - alert: RefitMaintenanceOverdue
    expr: max(max_over_time(refit_maintenance_requests{state="Overdue"}[5m])) > 0
    labels:
      severity: warning
    annotations:
      summary: A MaintenanceRequest has not given its node back in the time that it expected.
      description: The node stays cordoned, and counts against the budgets. Run "kubectl get maintenancerequests" to see who has it.

  - alert: RefitBusStoreFailed
    expr: max(refit_bus_store_failed) == 1
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Refit's bus cannot write its store, and keeps events in memory.
      description: Rollouts continue. Free space on the bus's volume or enlarge it, then restart the bus.

  - alert: RefitNotificationsLost
    expr: sum(increase(refit_notifications_total{outcome!="sent"}[1h])) > 0
    labels:
      severity: warning
    annotations:
      summary: Some of Refit's notifications did not reach their receiver in the last hour.
      description: Read the log of the Deployment refit-status-writer to find the cause.

---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: updateledgers.refit.dev
spec:
  group: refit.dev
  names:
    kind: UpdateLedger
    listKind: UpdateLedgerList
    plural: updateledgers
    singular: updateledger
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.grants[*].node
      name: Nodes
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          UpdateLedger is Refit's internal record of which nodes may be out of service,
          and of each rollout's progress. A cluster has exactly one, so that a single
          conditional write can enforce a budget across all nodes. Do not edit or delete
          it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is the record itself. Only Refit's scheduler writes
              it.
            properties:
              backoffs:
                description: |-
                  backoffs lists the nodes that must wait before Refit tries them again, because
                  of their recent attempts.
                items:
                  description: |-
                    Backoff delays the next attempt on a node, so that it is not disrupted again and
                    again.
                  properties:
                    attempts:
                      description: attempts is the number of consecutive attempts
                        that ended for this reason.
                      format: int32
                      type: integer
                    message:
                      description: message explains the outcome.
                      type: string
                    node:
                      description: node is the Node's name.
                      type: string
                    nodeUID:
                      description: nodeUID distinguishes the Node from a later one
                        with the same name.
                      type: string
                    obstacle:
                      description: obstacle records what blocked the drain. If that
                        changes, the wait ends early.
                      properties:
                        budgets:
                          description: budgets are the PodDisruptionBudgets that allowed
                            no eviction.
                          items:
                            description: BudgetSeen identifies a PodDisruptionBudget
                              as it was when it blocked a drain.
                            properties:
                              generation:
                                description: generation is the PodDisruptionBudget's
                                  metadata.generation.
                                format: int64
                                type: integer
                              namespace:
                                description: namespace is the PodDisruptionBudget's
                                  namespace.
                                type: string
                              uid:
                                description: uid is the PodDisruptionBudget's UID.
                                type: string
                            required:
                            - generation
                            - namespace
                            - uid
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        room:
                          description: room is how many nodes could accept pods at
                            that time.
                          format: int32
                          type: integer
                      required:
                      - room
                      type: object
                    reason:
                      description: reason is a CamelCase identifier for the outcome.
                      type: string
                    request:
                      description: request is the UID of the MaintenanceRequest that
                        the attempts were for, if any.
                      type: string
                    until:
                      description: |-
                        until is when the node may start again. If the reason is Updated, the node does
                        not wait: a host that asks for another reboot before this time counts as a
                        repeat.
                      format: date-time
                      type: string
                  required:
                  - attempts
                  - node
                  - nodeUID
                  - reason
                  - until
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              bars:
                description: bars lists the releases that no policy may install, because
                  pods failed on them.
                items:
                  description: Bar stops every policy from installing a release on
                    which pods failed.
                  properties:
                    group:
                      description: |-
                        group identifies the hosts that the bar applies to: their driver, OS variant and
                        architecture.
                      type: string
                    policy:
                      description: policy is the UpdatePolicy under which the release
                        failed.
                      type: string
                    version:
                      description: version is the barred OS version.
                      type: string
                  required:
                  - group
                  - policy
                  - version
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              budgets:
                description: |-
                  budgets has the zone in which each UpdateBudget with a topologyKey last let a node
                  start, so that Refit finishes that zone first.
                items:
                  description: BudgetRecord is the scheduler's stored state for one
                    UpdateBudget.
                  properties:
                    domain:
                      description: domain is the value of its topologyKey on the last
                        node that started.
                      type: string
                    name:
                      description: name is the UpdateBudget's name.
                      type: string
                  required:
                  - domain
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              grants:
                description: grants has one entry for each node that Refit may have
                  out of service now.
                items:
                  description: |-
                    Grant is the permission for one node to be out of service, and records how far
                    its update has come. It counts against the policy's budget until it is removed.
                  properties:
                    awaitingWindow:
                      description: |-
                        awaitingWindow is true while the node stays cordoned between two windows (see
                        the policy's drain.mustFinish.keepCordoned). No pod is evicted in that time.
                      type: boolean
                    bootID:
                      description: |-
                        bootID is the node's boot ID before the reboot. A different one proves that the
                        node has rebooted.
                      type: string
                    conditions:
                      description: |-
                        conditions are the node conditions and taints that already kept pods off the
                        node before the reboot. They are not blamed on the update.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    daemonSets:
                      description: |-
                        daemonSets are the DaemonSets that had a ready pod on the node before the
                        reboot. Each must have one again afterwards.
                      items:
                        description: DaemonSetBaseline is a DaemonSet whose pod must
                          be ready again after the reboot.
                        properties:
                          name:
                            description: name is the DaemonSet's namespace/name.
                            type: string
                          revision:
                            description: revision identifies the pod template that
                              ran on the node.
                            type: string
                          run:
                            description: |-
                              run identifies the pod's containers before the reboot, so that a leftover Ready
                              status is not mistaken for a new one.
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    detaching:
                      description: detaching is true while the drain waits for volumes
                        to detach.
                      type: boolean
                    drained:
                      description: drained is when the last pod left a witness node.
                      format: date-time
                      type: string
                    emptied:
                      description: emptied is when the drain finished and reboot.delay
                        began.
                      format: date-time
                      type: string
                    failure:
                      description: |-
                        failure is why the node is Failed. A failed node still counts against the
                        budget, and halts the rollout.
                      properties:
                        message:
                          description: message explains the outcome.
                          type: string
                        reason:
                          description: reason is a CamelCase identifier for the outcome.
                          type: string
                      required:
                      - reason
                      type: object
                    finishing:
                      description: |-
                        finishing is true while the drain waits for pods that must finish (see the
                        policy's drain.mustFinish).
                      type: boolean
                    from:
                      description: from is the version that the node ran before the
                        reboot.
                      type: string
                    group:
                      description: |-
                        group identifies the rollout that the grant belongs to, among those of its
                        policy.
                      type: string
                    hooks:
                      description: hooks are the policy's hooks for each node, as
                        they were when the grant was made.
                      items:
                        description: |-
                          HookRun is a hook as its policy had it when the update or the rollout began, and
                          how far it has come. A later change of the policy therefore loses no closing hook.
                        properties:
                          at:
                            description: at is the hook's point.
                            enum:
                            - BeforeDrain
                            - AfterDrain
                            - BeforeUncordon
                            - AfterUncordon
                            - BeforeRollout
                            - AfterRollout
                            type: string
                          http:
                            description: http is the hook's http.
                            properties:
                              credentials:
                                description: credentials is the prefix of keys in
                                  the Secret refit-gates.
                                type: string
                              proxy:
                                description: proxy is the URL of a proxy for the request.
                                type: string
                              url:
                                description: url gets the request.
                                type: string
                            required:
                            - url
                            type: object
                          job:
                            description: job is the hook's job.
                            properties:
                              cronJob:
                                description: cronJob is the name of a suspended CronJob,
                                  whose jobTemplate the Job is made from.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: |-
                                  namespace is where the CronJob is, and where the Job runs. An administrator must
                                  bind the ClusterRole refit-hooks there. It cannot be Refit's own namespace.
                                maxLength: 63
                                minLength: 1
                                type: string
                              onNode:
                                description: |-
                                  onNode runs the Job's pod on the node that is being updated, also while that is
                                  cordoned.
                                type: boolean
                            required:
                            - cronJob
                            - namespace
                            type: object
                          name:
                            description: name is the hook's name.
                            type: string
                          onFailure:
                            description: onFailure is the hook's onFailure.
                            enum:
                            - Stop
                            - Report
                            type: string
                          runs:
                            description: runs counts how often the hook has started.
                              Only a rollback or a retry starts one again.
                            format: int32
                            type: integer
                          started:
                            description: started is when the hook started, while it
                              is Running.
                            format: date-time
                            type: string
                          state:
                            description: state is Running, Passed or Failed. It is
                              empty if the hook has yet to run.
                            type: string
                          timeoutSeconds:
                            description: timeoutSeconds is the hook's timeout.
                            format: int32
                            type: integer
                        required:
                        - at
                        - name
                        - timeoutSeconds
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    id:
                      description: |-
                        id is a random identifier. Every task, command and event of this update carries
                        it.
                      type: string
                    labels:
                      description: labels are the policy's nodeLabels as they were
                        when the grant was made.
                      items:
                        description: GrantLabel is a Node label that a grant changes.
                        properties:
                          after:
                            description: after is the value to set when the node returns
                              to service.
                            type: string
                          before:
                            description: |-
                              before is the label's value before the update. It is absent if the node did not
                              have the label.
                            type: string
                          during:
                            description: during is the value to set with the cordon.
                            type: string
                          key:
                            description: key is the label's key.
                            type: string
                        required:
                        - key
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    node:
                      description: node is the Node's name.
                      type: string
                    nodeUID:
                      description: nodeUID distinguishes the Node from a later one
                        with the same name.
                      type: string
                    obstacle:
                      description: obstacle records what kept the drain from finishing.
                      properties:
                        budgets:
                          description: budgets are the PodDisruptionBudgets that allowed
                            no eviction.
                          items:
                            description: BudgetSeen identifies a PodDisruptionBudget
                              as it was when it blocked a drain.
                            properties:
                              generation:
                                description: generation is the PodDisruptionBudget's
                                  metadata.generation.
                                format: int64
                                type: integer
                              namespace:
                                description: namespace is the PodDisruptionBudget's
                                  namespace.
                                type: string
                              uid:
                                description: uid is the PodDisruptionBudget's UID.
                                type: string
                            required:
                            - generation
                            - namespace
                            - uid
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        room:
                          description: room is how many nodes could accept pods at
                            that time.
                          format: int32
                          type: integer
                      required:
                      - room
                      type: object
                    overdue:
                      description: |-
                        overdue is true once drain.timeout has run out, so that the pods in
                        drain.deletePastBudget may be deleted.
                      type: boolean
                    podsReturn:
                      description: |-
                        podsReturn is true if the replacements of evicted pods kept landing on the
                        cordoned node. Those pods stay through the reboot.
                      type: boolean
                    policy:
                      description: |-
                        policy is the UpdatePolicy whose budget the grant counts against. It is empty for a
                        MaintenanceRequest's node that no policy covers.
                      type: string
                    probes:
                      description: |-
                        probes are the agent's network probes that passed before the reboot. Each must
                        pass again afterwards.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    purpose:
                      description: |-
                        purpose is empty for an update. Otherwise it is Reboot (a user asked for one),
                        Quarantine (keep pods off a node on which the release failed), Rollback
                        (return such a node to its previous version) or Maintenance (lend the node to a
                        MaintenanceRequest).
                      type: string
                    refusals:
                      description: |-
                        refusals counts the reboots for a rollback that were committed and did not happen.
                        An agent never accepts a reboot that it has refused, so each try has its own ID.
                      format: int32
                      type: integer
                    request:
                      description: request is the MaintenanceRequest that the grant
                        is for.
                      properties:
                        name:
                          description: name is the MaintenanceRequest's name.
                          type: string
                        overdue:
                          description: overdue is true once it has had the node for
                            longer than it expected.
                          type: boolean
                        uid:
                          description: uid distinguishes it from a later one with
                            the same name.
                          type: string
                      required:
                      - name
                      - uid
                      type: object
                    round:
                      description: |-
                        round counts how often a step's work had to be repeated, as when a pod arrives
                        late in a drain. Results from an earlier round are ignored.
                      format: int32
                      type: integer
                    seconds:
                      description: seconds is how long the earlier steps took.
                      properties:
                        drain:
                          description: |-
                            drain is the time from the start of the update until Refit decided to reboot the
                            node.
                          format: int32
                          type: integer
                        reboot:
                          description: reboot is the time from that decision until
                            the node reported a new boot ID.
                          format: int32
                          type: integer
                        restore:
                          description: restore is the time that it took to uncordon
                            the node.
                          format: int32
                          type: integer
                        settle:
                          description: settle is the time from the uncordon until
                            the evicted workloads had recovered.
                          format: int32
                          type: integer
                        verify:
                          description: verify is the time from the new boot ID until
                            the node was healthy.
                          format: int32
                          type: integer
                      type: object
                    settled:
                      description: settled is when the workloads had recovered and
                        budget.gap began.
                      format: date-time
                      type: string
                    silence:
                      description: |-
                        silence is On while Refit keeps the node's alerts silenced, and Ended once a failure
                        or a halt has ended that.
                      type: string
                    since:
                      description: |-
                        since is when the current step began. During a drain, it is when the current
                        wait began.
                      format: date-time
                      type: string
                    spareRoom:
                      description: spareRoom is the wait for an autoscaler's room
                        (see the policy's drain.spareRoom).
                      properties:
                        over:
                          description: over is true once the wait has ended.
                          type: boolean
                        since:
                          description: since is when the wait began, while it lasts.
                          format: date-time
                          type: string
                      type: object
                    started:
                      description: started is when the grant was made.
                      format: date-time
                      type: string
                    staticPods:
                      description: |-
                        staticPods are the static pods that were ready before the reboot. Each must be
                        ready again afterwards.
                      items:
                        description: StaticPodBaseline is a static pod that must be
                          ready again after the reboot.
                        properties:
                          name:
                            description: name is the pod's namespace/name.
                            type: string
                          run:
                            description: |-
                              run identifies the pod's containers before the reboot, so that a leftover Ready
                              status is not mistaken for a new one.
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    step:
                      description: |-
                        step is Drain, Reboot, Verify, Restore or Settle. The change to Reboot is called
                        the commit: from then on, the host may restart at any moment.
                      type: string
                    surge:
                      description: surge is the wait for replacement pods (see the
                        policy's drain.surge).
                      properties:
                        over:
                          description: over is true once the wait has ended.
                          type: boolean
                        since:
                          description: since is when the wait began, while it lasts.
                          format: date-time
                          type: string
                      type: object
                    target:
                      description: |-
                        target is the version that the node must run after the reboot. It is empty if
                        the host's driver has no versions.
                      type: string
                    tested:
                      description: tested is true once pods have reached an updated
                        node while this witness waited.
                      type: boolean
                    undo:
                      description: |-
                        undo is why the update was aborted. The node returns to service without counting
                        as updated.
                      properties:
                        message:
                          description: message explains the outcome.
                          type: string
                        reason:
                          description: reason is a CamelCase identifier for the outcome.
                          type: string
                      required:
                      - reason
                      type: object
                    unscheduled:
                      description: |-
                        unscheduled is true if a user allowed this reboot outside the schedule, with the
                        NodeUpdate's spec.ignoreSchedule.
                      type: boolean
                    unverified:
                      description: |-
                        unverified is true if the node was uncordoned before its DaemonSet pods were
                        ready. Refit does that if they may depend on a pod that has no other node to run
                        on, or if their template is broken.
                      type: boolean
                    waited:
                      description: |-
                        waited is how long the drain had already spent on each kind of wait at the time
                        in since.
                      properties:
                        evictions:
                          description: evictions is the time that counts toward drain.timeout.
                          format: int32
                          type: integer
                        mustFinish:
                          description: mustFinish is the time spent waiting for pods
                            that must finish.
                          format: int32
                          type: integer
                        volumes:
                          description: volumes is the time spent waiting for volumes
                            to detach.
                          format: int32
                          type: integer
                      type: object
                    withoutDrain:
                      description: |-
                        withoutDrain is true if the node installs a patch set while it runs its pods, with
                        no cordon and no reboot (see the policy's packages.withoutDrain).
                      type: boolean
                    witness:
                      description: |-
                        witness is true if the node is drained to put real pods on the canary nodes. Its
                        reboot is delayed until the soak passes.
                      type: boolean
                    workloads:
                      description: |-
                        workloads are the workloads that had a pod on the node before the drain. The
                        grant ends when they have recovered.
                      items:
                        description: WorkloadBaseline is how healthy a workload was
                          before a drain.
                        properties:
                          failing:
                            description: failing is how many pods of that revision
                              were already failing.
                            format: int32
                            type: integer
                          name:
                            description: name is the workload's kind/namespace/name.
                            type: string
                          pods:
                            description: |-
                              pods is how many pods it had, ready or not. It is recorded only for a witness,
                              and for an operator's pods that may end by themselves.
                            format: int32
                            type: integer
                          ready:
                            description: |-
                              ready is how many of its pods were ready, on all nodes. It is 0 if the node does
                              not wait for the workload to recover.
                            format: int32
                            type: integer
                          revision:
                            description: revision identifies the pod template that
                              ran on the node.
                            type: string
                        required:
                        - name
                        - ready
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - bootID
                  - id
                  - node
                  - nodeUID
                  - policy
                  - since
                  - started
                  - step
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              handled:
                description: |-
                  handled has hashes of the overrides that have ended, and of the values of
                  spec.resume and spec.approve that Refit has seen, so that none counts again.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              hookSequences:
                description: |-
                  hookSequences has the hooks around each rollout that is under way, and the closing
                  hooks that have outlived their grant.
                items:
                  description: |-
                    HookSequence holds hooks that run without a grant: those around a rollout, or the
                    closing hooks of a grant that ended before they had run, as when its Node was deleted.
                  properties:
                    from:
                      description: from is the version that the node ran before its
                        update.
                      type: string
                    hooks:
                      description: hooks are the hooks, in order.
                      items:
                        description: |-
                          HookRun is a hook as its policy had it when the update or the rollout began, and
                          how far it has come. A later change of the policy therefore loses no closing hook.
                        properties:
                          at:
                            description: at is the hook's point.
                            enum:
                            - BeforeDrain
                            - AfterDrain
                            - BeforeUncordon
                            - AfterUncordon
                            - BeforeRollout
                            - AfterRollout
                            type: string
                          http:
                            description: http is the hook's http.
                            properties:
                              credentials:
                                description: credentials is the prefix of keys in
                                  the Secret refit-gates.
                                type: string
                              proxy:
                                description: proxy is the URL of a proxy for the request.
                                type: string
                              url:
                                description: url gets the request.
                                type: string
                            required:
                            - url
                            type: object
                          job:
                            description: job is the hook's job.
                            properties:
                              cronJob:
                                description: cronJob is the name of a suspended CronJob,
                                  whose jobTemplate the Job is made from.
                                maxLength: 253
                                minLength: 1
                                type: string
                              namespace:
                                description: |-
                                  namespace is where the CronJob is, and where the Job runs. An administrator must
                                  bind the ClusterRole refit-hooks there. It cannot be Refit's own namespace.
                                maxLength: 63
                                minLength: 1
                                type: string
                              onNode:
                                description: |-
                                  onNode runs the Job's pod on the node that is being updated, also while that is
                                  cordoned.
                                type: boolean
                            required:
                            - cronJob
                            - namespace
                            type: object
                          name:
                            description: name is the hook's name.
                            type: string
                          onFailure:
                            description: onFailure is the hook's onFailure.
                            enum:
                            - Stop
                            - Report
                            type: string
                          runs:
                            description: runs counts how often the hook has started.
                              Only a rollback or a retry starts one again.
                            format: int32
                            type: integer
                          started:
                            description: started is when the hook started, while it
                              is Running.
                            format: date-time
                            type: string
                          state:
                            description: state is Running, Passed or Failed. It is
                              empty if the hook has yet to run.
                            type: string
                          timeoutSeconds:
                            description: timeoutSeconds is the hook's timeout.
                            format: int32
                            type: integer
                        required:
                        - at
                        - name
                        - timeoutSeconds
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    id:
                      description: id is a random identifier, or that of the grant.
                      type: string
                    node:
                      description: node is the name of the grant's Node. It is empty
                        for a rollout.
                      type: string
                    policy:
                      description: policy is the UpdatePolicy that the hooks come
                        from.
                      type: string
                    result:
                      description: result is how the update or the rollout ended.
                        The closing hooks run once it is set.
                      type: string
                    target:
                      description: target is the version that the update or the rollout
                        installs.
                      type: string
                  required:
                  - hooks
                  - id
                  - policy
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              outages:
                description: |-
                  outages are the recent periods in which Refit itself could not work. No timeout
                  counts that time.
                items:
                  description: |-
                    Outage is a period in which Refit had no scheduler, no message bus or no API
                    server.
                  properties:
                    from:
                      description: from is when the outage began.
                      format: date-time
                      type: string
                    to:
                      description: to is when the outage ended.
                      format: date-time
                      type: string
                  required:
                  - from
                  - to
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              overrides:
                description: overrides has the UpdateOverrides that are in force,
                  and the last that ended.
                items:
                  description: OverrideRecord is an override that is in force, or
                    was.
                  properties:
                    action:
                      description: |-
                        action is what to do. These stay in force: Pause (start no node of the policy),
                        Hold (do not update the node), Expedite (pass over the policy's windows, freezes
                        and minimum age) and Rollback (take its nodes back to an earlier version). Refit
                        acts on these once for each metadata.name: Resume (lift the policy's halt, or
                        dismiss its suspects), Approve (go on past the canaries) and End (end other
                        overrides).
                      enum:
                      - Pause
                      - Hold
                      - Expedite
                      - Rollback
                      - Resume
                      - Approve
                      - End
                      type: string
                    by:
                      description: by is who asks. It must be your user name, as kubectl
                        auth whoami shows it.
                      maxLength: 253
                      type: string
                    edited:
                      description: |-
                        edited is true while a policy of Flux or Argo CD has a rollback's pin or denials
                        from kubectl. Flux takes such fields over just before it removes them, which looks
                        as if they were in Git.
                      type: boolean
                    ended:
                      description: |-
                        ended is when the override ended, or was acted on. It is absent while the
                        override is in force.
                      format: date-time
                      type: string
                    ending:
                      description: ending says what ended the override.
                      type: string
                    for:
                      description: |-
                        for is how long the override lasts, from its creation. Omit it from a Pause or a
                        Hold to keep that in force until someone ends it.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration in hours, minutes or seconds,
                          such as 90s, 15m, 1h30m or 72h
                        rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    ignoreSchedule:
                      description: |-
                        ignoreSchedule lets a Rollback go on outside the policy's windows and during its
                        freezes, until no node runs one of its versions.
                      type: boolean
                    liftBar:
                      description: |-
                        liftBar lets a Resume lift a halt for a bad release. If that release has a
                        version, name it in versions.
                      type: boolean
                    name:
                      description: name is the UpdateOverride's name.
                      type: string
                    node:
                      description: node is the name of the Node to hold.
                      maxLength: 253
                      minLength: 1
                      type: string
                    overrides:
                      description: |-
                        overrides are the names of the overrides that an End ends. Unlike deleting them,
                        that records who did it, and why.
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 5000
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    overwritten:
                      description: |-
                        overwritten is true once a sync has undone what the refit command also wrote into
                        the policy's spec. A later change of the source then does not end the override.
                      type: boolean
                    policy:
                      description: policy is the name of the UpdatePolicy to steer.
                      maxLength: 253
                      minLength: 1
                      type: string
                    reason:
                      description: reason says why, for others to read.
                      maxLength: 200
                      minLength: 1
                      type: string
                    started:
                      description: started is when the override was created.
                      format: date-time
                      type: string
                    to:
                      description: |-
                        to is the version that a Rollback takes the nodes back to. It takes the place of
                        the policy's version.pin.
                      maxLength: 64
                      pattern: ^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$
                      type: string
                    uid:
                      description: |-
                        uid is the UpdateOverride's UID. It is empty if there is no such object: someone
                        edited a policy that Flux or Argo CD manages, and Refit keeps that edit in force.
                      type: string
                    until:
                      description: until is when the override ends by itself.
                      format: date-time
                      type: string
                    versions:
                      description: |-
                        versions are the releases that a Rollback leaves and denies, or whose bars a
                        Resume lifts.
                      items:
                        maxLength: 64
                        pattern: ^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$
                        type: string
                      maxItems: 32
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - action
                  - name
                  - started
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              policies:
                description: policies has each policy's rollouts, and its halt if
                  there is one.
                items:
                  description: PolicyRecord is the scheduler's stored state for one
                    policy.
                  properties:
                    approved:
                      description: approved is the last value of the policy's spec.approve
                        that Refit handled.
                      maxLength: 64
                      type: string
                    deleted:
                      description: |-
                        deleted is when the policy was deleted. The record stays for an hour, and for as
                        long as it has a halt, since a sync from Git may create the policy again.
                      format: date-time
                      type: string
                    domain:
                      description: domain is the value of budget.topologyKey on the
                        last node that started.
                      type: string
                    halt:
                      description: |-
                        halt is why the policy is halted. No node starts until someone resumes the
                        policy.
                      properties:
                        message:
                          description: message explains the outcome.
                          type: string
                        reason:
                          description: reason is a CamelCase identifier for the outcome.
                          type: string
                      required:
                      - reason
                      type: object
                    lastReturn:
                      description: |-
                        lastReturn is when a node last returned to service. It is cleared after some
                        minutes.
                      format: date-time
                      type: string
                    lost:
                      description: |-
                        lost lists the nodes that were deleted after their reboot began, since the last
                        successful update. Two in a row halt the policy.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      description: name is the UpdatePolicy's name.
                      type: string
                    past:
                      description: past has the last rollouts that ended, newest first.
                      items:
                        description: |-
                          RolloutSummary describes one rollout: the update of one group of similar hosts
                          to one version.
                        properties:
                          finished:
                            description: |-
                              finished is when the rollout ended. It is absent while the rollout is in
                              progress.
                            format: date-time
                            type: string
                          from:
                            description: from is the version that the rollout's first
                              node ran before its update.
                            type: string
                          group:
                            description: |-
                              group identifies the hosts that the rollout covers: their driver and, if the
                              driver has versions, their OS variant and architecture.
                            type: string
                          nodeSeconds:
                            description: nodeSeconds is how many seconds the update
                              of its most recent node took.
                            format: int32
                            type: integer
                          started:
                            description: started is when the rollout began.
                            format: date-time
                            type: string
                          superseded:
                            description: |-
                              superseded is true if the rollout ended because the target version changed, or
                              was withdrawn.
                            type: boolean
                          target:
                            description: target is the version that the rollout installs.
                            type: string
                          updated:
                            description: updated is the number of nodes that the rollout
                              updated.
                            format: int32
                            type: integer
                        required:
                        - group
                        - started
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    paused:
                      description: |-
                        paused is the last value of the policy's spec.paused, so that a change of it is
                        announced once.
                      type: boolean
                    resumed:
                      description: resumed is the last value of the policy's spec.resume
                        that Refit handled.
                      maxLength: 64
                      type: string
                    returns:
                      description: |-
                        returns counts the nodes that have returned to service. Each return restarts the
                        holdFor time of the policy's gates.
                      format: int64
                      type: integer
                    rollouts:
                      description: rollouts has the current or last rollout of each
                        group of similar hosts.
                      items:
                        description: Rollout is the update of one group of a policy's
                          hosts to one version.
                        properties:
                          approved:
                            description: |-
                              approved is true once a person has let the rollout continue after its canary
                              nodes.
                            type: boolean
                          drainSeconds:
                            description: drainSeconds is how many seconds the drain
                              of its most recent node took.
                            format: int32
                            type: integer
                          evictions:
                            description: |-
                              evictions are the pods that the drainer may evict now, outside any drain: for a
                              suspect's trial, or because they fail on a bad release.
                            items:
                              description: Eviction names a pod that Refit evicts
                                from a node that it does not drain.
                              properties:
                                node:
                                  description: node is the name of the pod's Node.
                                  type: string
                                uid:
                                  description: uid is the pod's UID.
                                  type: string
                              required:
                              - node
                              - uid
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          finished:
                            description: finished is when the rollout's last node
                              was done.
                            format: date-time
                            type: string
                          firstGrant:
                            description: |-
                              firstGrant is when the rollout's first node started. Nodes that join the cluster
                              later wait for the next rollout.
                            format: date-time
                            type: string
                          from:
                            description: from is the version that the rollout's first
                              node ran before its update.
                            type: string
                          furtherCanaries:
                            description: |-
                              furtherCanaries counts the witnesses that were updated before the proof, because
                              none of their pods reached an updated node.
                            format: int32
                            type: integer
                          group:
                            description: |-
                              group identifies the hosts that the rollout covers: their driver and, if the
                              driver has versions, their OS variant and architecture.
                            type: string
                          impaired:
                            description: |-
                              impaired lists the updated nodes that had a failing probe, or a condition or taint
                              that keeps pods off, already before their update.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          incidents:
                            description: |-
                              incidents are the last failures that a move to another node cured. Several in
                              a short time show a release on which only some starts fail.
                            items:
                              description: |-
                                Incident is a lasting failure on an updated node, after which a new pod of the same
                                template ran well on a node that is not updated.
                              properties:
                                at:
                                  description: at is when the new pod had run well.
                                  format: date-time
                                  type: string
                                name:
                                  description: name is the workload's kind/namespace/name.
                                  type: string
                                node:
                                  description: node is the updated node.
                                  type: string
                                updated:
                                  description: updated is how many nodes the rollout
                                    had updated by then.
                                  format: int32
                                  type: integer
                              required:
                              - at
                              - name
                              - node
                              - updated
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          noRoom:
                            description: |-
                              noRoom is true once a pod could not be scheduled while a node on this bad release
                              was cordoned. No further node is cordoned then.
                            type: boolean
                          nodeSeconds:
                            description: nodeSeconds is how many seconds the update
                              of its most recent node took.
                            format: int32
                            type: integer
                          proven:
                            description: proven is true once the soak has passed.
                            type: boolean
                          rebooted:
                            description: |-
                              rebooted lists the most recently updated nodes, for hosts whose version does not
                              show that they were updated: those without one, and those with patch sets.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          soaking:
                            description: |-
                              soaking is when the soak began: since then, evicted pods have run on updated
                              nodes without failing.
                            format: date-time
                            type: string
                          started:
                            description: started is when the rollout began.
                            format: date-time
                            type: string
                          suspects:
                            description: |-
                              suspects are the failures on updated nodes that Refit is looking into, or has.
                              No node starts until each of them is Cleared.
                            items:
                              description: Suspect is something that was well, and
                                has failed on an updated node.
                              properties:
                                detail:
                                  description: |-
                                    detail names the failing pod, or the node's conditions or probes, or says why
                                    the gate is closed.
                                  type: string
                                dismissed:
                                  description: dismissed is true if a person has resumed
                                    the policy in spite of it.
                                  type: boolean
                                failedElsewhere:
                                  description: failedElsewhere counts how often it
                                    also failed on nodes that are not updated.
                                  format: int32
                                  type: integer
                                failedOn:
                                  description: failedOn lists the node of each lasting
                                    failure, since a pod last passed a retrial.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                misses:
                                  description: |-
                                    misses counts the trials that could not be made, as when the eviction was
                                    refused or the new pod landed on the wrong kind of node.
                                  format: int32
                                  type: integer
                                name:
                                  description: |-
                                    name is a workload's kind/namespace/name, Nodes for the updated nodes themselves,
                                    or Gates for the gates that are part of the proof.
                                  type: string
                                node:
                                  description: node is the updated node on which it
                                    failed last.
                                  type: string
                                ranAt:
                                  description: ranAt is when the last of those ran.
                                    Only a later failure counts against the release.
                                  format: date-time
                                  type: string
                                ranOn:
                                  description: ranOn lists the node of each control
                                    that ran well in that time.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                ranSeconds:
                                  description: |-
                                    ranSeconds is how long the failing container ran before it crashed. A pod must
                                    run for twice as long to count as well.
                                  format: int32
                                  type: integer
                                recoveries:
                                  description: recoveries counts how often it has
                                    ended by itself.
                                  format: int32
                                  type: integer
                                reported:
                                  description: reported is true once the suspicion
                                    has lasted long enough to tell a person.
                                  type: boolean
                                revision:
                                  description: revision identifies the workload's
                                    pod template.
                                  type: string
                                since:
                                  description: since is when Refit first saw the failure.
                                  format: date-time
                                  type: string
                                stage:
                                  description: |-
                                    stage is Watching (does the failure last?), Control (does a new pod run on a
                                    node that is not updated?), Retrial (does it fail again on an updated node?),
                                    NoControl, Confirmed or Cleared.
                                  type: string
                                stageSince:
                                  description: stageSince is when the stage began.
                                  format: date-time
                                  type: string
                                startSeconds:
                                  description: |-
                                    startSeconds is how long the last control took to become ready. A pod on an
                                    updated node gets three times as long.
                                  format: int32
                                  type: integer
                                symptom:
                                  description: |-
                                    symptom is Crashing, CannotStart, NotReady or JobFailed for pods, NodeDown,
                                    TakesNoPods or ProbeFailed for a node, or GateClosed.
                                  type: string
                                trial:
                                  description: trial is the pod that this stage moves
                                    to another node.
                                  properties:
                                    after:
                                      description: after is when the template's newest
                                        pod had been created. Only later pods count.
                                      format: date-time
                                      type: string
                                    began:
                                      description: began is when the nodes' taints
                                        were in place.
                                      format: date-time
                                      type: string
                                    evicted:
                                      description: |-
                                        evicted is the pod that is evicted, so that its controller creates a new one.
                                        It is absent for a Job, which creates new pods by itself.
                                      properties:
                                        node:
                                          description: node is the name of the pod's
                                            Node.
                                          type: string
                                        uid:
                                          description: uid is the pod's UID.
                                          type: string
                                      required:
                                      - node
                                      - uid
                                      type: object
                                  required:
                                  - after
                                  - began
                                  type: object
                                wellSince:
                                  description: wellSince is when the failure was last
                                    seen to end.
                                  format: date-time
                                  type: string
                              required:
                              - name
                              - since
                              - stage
                              - stageSince
                              - symptom
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          target:
                            description: target is the one version that the rollout
                              installs.
                            type: string
                          toQuarantine:
                            description: |-
                              toQuarantine lists the nodes on which this bad release was seen to fail, until
                              each has been cordoned.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          updated:
                            description: |-
                              updated is the number of nodes updated so far. This sets how many may update at
                              once.
                            format: int32
                            type: integer
                          updatedSinceStart:
                            description: |-
                              updatedSinceStart is the number of nodes updated since the time in started. It
                              differs from updated if the rollout ended and was reopened, or was resumed after
                              a bad release.
                            format: int32
                            type: integer
                          watched:
                            description: |-
                              watched are the last workloads whose pods this rollout evicted, as healthy as
                              they were before.
                            items:
                              description: WatchedWorkload is a workload whose pods
                                a rollout has evicted.
                              properties:
                                failing:
                                  description: failing is how many pods of that revision
                                    were already failing.
                                  format: int32
                                  type: integer
                                moved:
                                  description: moved is when the node that its pod
                                    was evicted from returned to service.
                                  format: date-time
                                  type: string
                                name:
                                  description: name is the workload's kind/namespace/name.
                                  type: string
                                pods:
                                  description: |-
                                    pods is how many pods it had, ready or not. It is recorded only for a witness,
                                    and for an operator's pods that may end by themselves.
                                  format: int32
                                  type: integer
                                ready:
                                  description: |-
                                    ready is how many of its pods were ready, on all nodes. It is 0 if the node does
                                    not wait for the workload to recover.
                                  format: int32
                                  type: integer
                                revision:
                                  description: revision identifies the pod template
                                    that ran on the node.
                                  type: string
                              required:
                              - moved
                              - name
                              - ready
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - group
                        - started
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    runningToEnd:
                      description: |-
                        runningToEnd is true while schedule.runToEnd lets a rollout continue after its
                        window has closed.
                      type: boolean
                    versionsRun:
                      description: |-
                        versionsRun says how long the policy's hosts have run their last versions, newest
                        first.
                      items:
                        description: |-
                          VersionRun is how long a policy's hosts have run one version. The time counts while
                          its rollout is over, and most of the hosts are Ready and run it.
                        properties:
                          digest:
                            description: |-
                              digest identifies the packages of a patch set, since two clusters may give the same
                              name to different sets.
                            maxLength: 64
                            type: string
                          group:
                            description: 'group identifies the hosts: their driver,
                              OS variant and architecture.'
                            maxLength: 512
                            type: string
                          seconds:
                            description: seconds is how long the earlier periods lasted.
                            format: int32
                            minimum: 0
                            type: integer
                          since:
                            description: since is when the present period began. It
                              is absent while the time does not count.
                            format: date-time
                            type: string
                          version:
                            description: version is the OS version, or the name of
                              a patch set.
                            maxLength: 64
                            type: string
                          withheld:
                            description: |-
                              withheld, if set, says why the version is not promoted however long it has run:
                              Barred, VersionDenied, RolledBack, ReleaseSuspect or Halted.
                            maxLength: 64
                            type: string
                        required:
                        - group
                        - version
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              requestDigests:
                description: |-
                  requestDigests is a compact form of requests, used when there are many. Each
                  entry has hashes of a Node's UID, of its last spec.retry and of its last
                  spec.reboot.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              requests:
                description: |-
                  requests records the last retry and reboot request that Refit handled for each
                  node, so that it handles none twice.
                items:
                  description: |-
                    NodeRequests records the last requests in a NodeUpdate's spec that Refit
                    handled.
                  properties:
                    nodeUID:
                      description: nodeUID is the UID of the Node that the requests
                        were for.
                      type: string
                    reboot:
                      description: reboot is the last value of spec.reboot that Refit
                        handled.
                      maxLength: 64
                      type: string
                    retry:
                      description: retry is the last value of spec.retry that Refit
                        handled.
                      maxLength: 64
                      type: string
                  required:
                  - nodeUID
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              schemaVersion:
                description: |-
                  schemaVersion is the version of the ledger's format. A scheduler does not write
                  a ledger whose format is newer than it knows.
                format: int32
                type: integer
              versions:
                description: |-
                  versions records when each available OS version was first seen, for
                  version.minAge.
                items:
                  description: |-
                    VersionSeen records when Refit first saw a version, for the policy's
                    version.minAge.
                  properties:
                    firstSeen:
                      description: firstSeen is when a host was first offered the
                        version.
                      format: date-time
                      type: string
                    node:
                      description: |-
                        node is set if only that node was offered the version. firstSeen then applies to
                        that node alone.
                      type: string
                    version:
                      description: version is the OS version.
                      type: string
                  required:
                  - firstSeen
                  - version
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            required:
            - schemaVersion
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the one UpdateLedger is named cluster
          rule: self.metadata.name == 'cluster'
    served: true
    storage: true
    subresources: {}

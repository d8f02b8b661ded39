{{- /* Generated from deploy/ by make generate. Do not edit. */}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodeupdates.refit.dev
  labels:
    app.kubernetes.io/name: refit
spec:
  group: refit.dev
  names:
    categories:
    - refit
    kind: NodeUpdate
    listKind: NodeUpdateList
    plural: nodeupdates
    shortNames:
    - nu
    {{- if .Values.compatibility.brupopShortName }}
    - brs
    {{- end }}
    singular: nodeupdate
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.target
      name: Target
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .status.since
      name: Since
      type: date
    - jsonPath: .status.policy
      name: Policy
      priority: 1
      type: string
    - jsonPath: .status.driver
      name: Driver
      priority: 1
      type: string
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          NodeUpdate shows where one node is in its update, and why. Refit creates one
          for each Node, under the Node's name.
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
            description: spec holds your overrides for this node. Refit never writes it.
            properties:
              hold:
                description: hold keeps this node from being updated, and ends a drain that has begun.
                type: boolean
              ignoreSchedule:
                description: ignoreSchedule lets the reboot asked for in spec.reboot pass over windows and freezes.
                type: boolean
              reboot:
                description: |-
                  reboot asks for one drain and reboot ahead of all other nodes, with the
                  update if there is one. Budgets, gates, a pause and a halt still apply. Set
                  it to any text that it did not have before; each text is honoured once.
                maxLength: 64
                type: string
              retry:
                description: |-
                  retry returns a Failed node to service and frees its slot, or ends a
                  Blocked node's back-off. Set it to any text that it did not have before;
                  each text is honoured once.
                maxLength: 64
                type: string
            type: object
          status:
            description: status says where the node is, and why.
            properties:
              bootID:
                description: bootID is the host's present boot, as its Node reports it.
                type: string
              conditions:
                description: conditions are UpToDate, Updating and Failed.
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              driver:
                description: driver is how the agent updates this host.
                type: string
              history:
                description: history lists the node's last attempts, newest first.
                items:
                  description: Attempt records one time that a node held a slot, or was rebooted by something else.
                  properties:
                    finished:
                      description: finished is when the slot was freed.
                      format: date-time
                      type: string
                    from:
                      description: from is the version before.
                      type: string
                    grant:
                      description: grant is the ID under which the attempt ran. Events carry it too.
                      type: string
                    message:
                      description: message says the same for people.
                      type: string
                    policy:
                      description: policy is the UpdatePolicy under which it ran.
                      type: string
                    reason:
                      description: reason is one word for the outcome.
                      type: string
                    rebooted:
                      description: rebooted is set if the host restarted during the attempt.
                      type: boolean
                    seconds:
                      description: seconds divides the time from started to finished among the steps.
                      properties:
                        drain:
                          description: drain runs from the grant to the commit.
                          format: int32
                          type: integer
                        reboot:
                          description: reboot runs from the commit to the new boot ID.
                          format: int32
                          type: integer
                        restore:
                          description: restore runs until the cordon is gone.
                          format: int32
                          type: integer
                        settle:
                          description: settle runs until the moved workloads have recovered.
                          format: int32
                          type: integer
                        verify:
                          description: verify runs until the node has proved healthy.
                          format: int32
                          type: integer
                      type: object
                    started:
                      description: started is when the slot was granted.
                      format: date-time
                      type: string
                    target:
                      description: target is the version aimed at.
                      type: string
                  required:
                  - finished
                  - grant
                  - reason
                  - started
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              message:
                description: message says the same for people, and names what to look at.
                type: string
              phase:
                description: |-
                  phase is Unmanaged, Unknown, UpToDate, Staging, Waiting, Blocked,
                  Draining, Rebooting, Verifying, Restoring, Settling or Failed.
                type: string
              policy:
                description: policy is the UpdatePolicy that covers the node.
                type: string
              reason:
                description: reason says in one word why the node is in this phase.
                type: string
              since:
                description: since is when phase or reason last changed.
                format: date-time
                type: string
              stamp:
                description: stamp orders the writes of this status.
                properties:
                  sequence:
                    description: sequence rises within a term.
                    format: int64
                    type: integer
                  term:
                    description: term rises with each leading scheduler.
                    format: int64
                    type: integer
                required:
                - sequence
                - term
                type: object
              target:
                description: target is the version that the node should run, if its driver has versions.
                type: string
              version:
                description: version is the running version of the operating system.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.23.0
  name: updateledgers.refit.dev
  labels:
    app.kubernetes.io/name: refit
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
          UpdateLedger is the scheduler's record of which nodes may be out of service.
          A budget spans nodes and compare-and-swap protects one object, so there is one
          ledger for the cluster. Do not edit or delete it.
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
            description: spec is written by the scheduler alone.
            properties:
              backoffs:
                description: backoffs are the nodes whose recent attempts count against them.
                items:
                  description: Backoff keeps a node from being disrupted again and again.
                  properties:
                    attempts:
                      description: attempts counts the attempts in a row that ended for this reason.
                      format: int32
                      type: integer
                    message:
                      description: message says the same for people.
                      type: string
                    node:
                      description: node is the Node's name.
                      type: string
                    nodeUID:
                      description: nodeUID tells the Node from a later one of the same name.
                      type: string
                    obstacle:
                      description: obstacle ends the wait early if it changes.
                      properties:
                        budgets:
                          description: budgets are the PodDisruptionBudgets that allowed no eviction.
                          items:
                            description: BudgetSeen is one spec of a PodDisruptionBudget.
                            properties:
                              generation:
                                description: generation rises with each change of its spec.
                                format: int64
                                type: integer
                              namespace:
                                description: namespace is the budget's.
                                type: string
                              uid:
                                description: uid is the budget's.
                                type: string
                            required:
                            - generation
                            - namespace
                            - uid
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        room:
                          description: room is how many nodes could take pods.
                          format: int32
                          type: integer
                      required:
                      - room
                      type: object
                    reason:
                      description: reason is one word for the outcome.
                      type: string
                    until:
                      description: |-
                        until is when the node may start again. For the reason Updated it is when
                        a further request stops counting as a repeat.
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
                description: bars are the releases that no policy installs, since pods failed on them.
                items:
                  description: Bar keeps a bad release off all nodes of its group.
                  properties:
                    group:
                      description: group is the driver, variant and architecture.
                      type: string
                    policy:
                      description: policy found the fault. Resuming it lifts the bar.
                      type: string
                    version:
                      description: version is the release.
                      type: string
                  required:
                  - group
                  - policy
                  - version
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              grants:
                description: grants are the nodes that hold a slot.
                items:
                  description: Grant allows one node to be out of service.
                  properties:
                    awaitingWindow:
                      description: awaitingWindow is set while the node stays cordoned outside the schedule. No pod is evicted then.
                      type: boolean
                    bootID:
                      description: bootID is the boot that the update will end.
                      type: string
                    conditions:
                      description: conditions are those that kept pods off the node already before the reboot.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    daemonSets:
                      description: daemonSets had a ready pod on the node before the reboot.
                      items:
                        description: DaemonSetBaseline is a DaemonSet whose pod must be ready again after the reboot.
                        properties:
                          name:
                            description: name is namespace/name.
                            type: string
                          revision:
                            description: revision is the pod template that ran on the node.
                            type: string
                          run:
                            description: |-
                              run identifies the pod's containers, so that a status left over from
                              before the reboot is not taken as proof.
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    detaching:
                      description: detaching is set while the drain waits for volumes.
                      type: boolean
                    drained:
                      description: drained is when a witness had lost its last pod.
                      format: date-time
                      type: string
                    emptied:
                      description: emptied is when reboot.delay began.
                      format: date-time
                      type: string
                    failure:
                      description: failure is why the node is Failed. It keeps its slot and halts the rollout.
                      properties:
                        message:
                          description: message says the same for people.
                          type: string
                        reason:
                          description: reason is one word for the outcome.
                          type: string
                      required:
                      - reason
                      type: object
                    finishing:
                      description: finishing is set while the drain waits for pods that must finish.
                      type: boolean
                    from:
                      description: from is the version of that boot.
                      type: string
                    group:
                      description: group is that of the rollout which the grant is part of.
                      type: string
                    id:
                      description: id is random, and is quoted by every task and command of this update.
                      type: string
                    labels:
                      description: labels are the policy's nodeLabels as they were at the grant.
                      items:
                        description: GrantLabel is a Node label that a grant changes.
                        properties:
                          after:
                            description: after is the value to set when the node returns to service.
                            type: string
                          before:
                            description: before is the value that during replaces. It is absent if there was none.
                            type: string
                          during:
                            description: during is the value to set with the cordon.
                            type: string
                          key:
                            description: key is the label's.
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
                      description: nodeUID tells the Node from a later one of the same name.
                      type: string
                    obstacle:
                      description: obstacle is what kept the drain from finishing.
                      properties:
                        budgets:
                          description: budgets are the PodDisruptionBudgets that allowed no eviction.
                          items:
                            description: BudgetSeen is one spec of a PodDisruptionBudget.
                            properties:
                              generation:
                                description: generation rises with each change of its spec.
                                format: int64
                                type: integer
                              namespace:
                                description: namespace is the budget's.
                                type: string
                              uid:
                                description: uid is the budget's.
                                type: string
                            required:
                            - generation
                            - namespace
                            - uid
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        room:
                          description: room is how many nodes could take pods.
                          format: int32
                          type: integer
                      required:
                      - room
                      type: object
                    overdue:
                      description: overdue is set once the drain may delete pods past their budget.
                      type: boolean
                    podsReturn:
                      description: podsReturn is set if evicted pods were replaced on the cordoned node again and again. Those stay.
                      type: boolean
                    policy:
                      description: policy is the UpdatePolicy whose budget the grant spends.
                      type: string
                    probes:
                      description: probes are the agent's network probes that passed before the reboot.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    purpose:
                      description: purpose is Reboot, Quarantine or Rollback, or empty for an update.
                      type: string
                    round:
                      description: round counts the drains that pods arriving late made necessary.
                      format: int32
                      type: integer
                    seconds:
                      description: seconds is how long the earlier steps took.
                      properties:
                        drain:
                          description: drain runs from the grant to the commit.
                          format: int32
                          type: integer
                        reboot:
                          description: reboot runs from the commit to the new boot ID.
                          format: int32
                          type: integer
                        restore:
                          description: restore runs until the cordon is gone.
                          format: int32
                          type: integer
                        settle:
                          description: settle runs until the moved workloads have recovered.
                          format: int32
                          type: integer
                        verify:
                          description: verify runs until the node has proved healthy.
                          format: int32
                          type: integer
                      type: object
                    settled:
                      description: settled is when only budget.gap was left to wait for.
                      format: date-time
                      type: string
                    since:
                      description: since is when the step began, or in a drain, its present wait.
                      format: date-time
                      type: string
                    started:
                      description: started is when the grant was made.
                      format: date-time
                      type: string
                    staticPods:
                      description: staticPods were ready on the node before the reboot.
                      items:
                        description: StaticPodBaseline is a static pod that must be ready again after the reboot.
                        properties:
                          name:
                            description: name is namespace/name.
                            type: string
                          run:
                            description: run identifies the pod's containers, as for a DaemonSet.
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    step:
                      description: |-
                        step is Drain, Reboot, Verify, Restore or Settle. Writing Reboot is the
                        commit: from then on the host may restart at any moment.
                      type: string
                    target:
                      description: target is the version to prove. It is empty for a driver without versions.
                      type: string
                    undo:
                      description: undo is why the node is to return to service without a proven update.
                      properties:
                        message:
                          description: message says the same for people.
                          type: string
                        reason:
                          description: reason is one word for the outcome.
                          type: string
                      required:
                      - reason
                      type: object
                    unscheduled:
                      description: unscheduled is set if a user let this reboot pass over the schedule.
                      type: boolean
                    unverified:
                      description: |-
                        unverified is set if the node was uncordoned before its DaemonSets were
                        ready, since they may need a pod that has no other node, or have a broken template.
                      type: boolean
                    waited:
                      description: waited is how long each of the drain's waits had lasted at since.
                      properties:
                        evictions:
                          description: evictions is the time that counts toward drain.timeout.
                          format: int32
                          type: integer
                        mustFinish:
                          description: mustFinish is the time spent waiting for pods that must finish.
                          format: int32
                          type: integer
                        volumes:
                          description: volumes is the time spent waiting for volumes to detach.
                          format: int32
                          type: integer
                      type: object
                    witness:
                      description: witness may drain but not commit while its pods prove the release elsewhere.
                      type: boolean
                    workloads:
                      description: workloads had a pod on the node before the drain.
                      items:
                        description: WorkloadBaseline is how healthy a workload was before a drain.
                        properties:
                          failing:
                            description: failing is how many pods of that revision were already failing.
                            format: int32
                            type: integer
                          name:
                            description: name is kind/namespace/name.
                            type: string
                          ready:
                            description: ready is how many of its pods were ready, on all nodes.
                            format: int32
                            type: integer
                          revision:
                            description: revision is the pod template that ran on the node.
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
              outages:
                description: outages are the recent times in which Refit could not work. They count toward no timeout.
                items:
                  description: Outage is a time without a scheduler, the bus or the API server.
                  properties:
                    from:
                      description: from is when it began.
                      format: date-time
                      type: string
                    to:
                      description: to is when it ended.
                      format: date-time
                      type: string
                  required:
                  - from
                  - to
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              policies:
                description: policies hold each policy's rollouts and halt.
                items:
                  description: PolicyRecord is what the scheduler remembers of one policy.
                  properties:
                    approved:
                      description: approved is the last spec.approve that was honoured.
                      maxLength: 64
                      type: string
                    domain:
                      description: domain is the value of budget.topologyKey on the last node that started.
                      type: string
                    halt:
                      description: halt keeps nodes from starting until the policy is resumed.
                      properties:
                        message:
                          description: message says the same for people.
                          type: string
                        reason:
                          description: reason is one word for the outcome.
                          type: string
                      required:
                      - reason
                      type: object
                    lastReturn:
                      description: lastReturn is when a node last returned to service, for some minutes after.
                      format: date-time
                      type: string
                    lost:
                      description: |-
                        lost names the nodes that were deleted after their commit, since the last
                        update that succeeded.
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
                        description: RolloutSummary is the account of one rollout, for people.
                        properties:
                          finished:
                            description: finished is when it ended. It is missing while the rollout is open.
                            format: date-time
                            type: string
                          from:
                            description: from is the version that its first node ran before.
                            type: string
                          group:
                            description: group is the hosts' driver and, if it has versions, their variant and architecture.
                            type: string
                          nodeSeconds:
                            description: nodeSeconds is how long its last node held its slot.
                            format: int32
                            type: integer
                          started:
                            description: started is when it opened.
                            format: date-time
                            type: string
                          superseded:
                            description: superseded is set if it ended because another target took its place.
                            type: boolean
                          target:
                            description: target is the version that it installs.
                            type: string
                          updated:
                            description: updated counts the nodes that it updated.
                            format: int32
                            type: integer
                        required:
                        - group
                        - started
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    resumed:
                      description: resumed is the last spec.resume that was honoured.
                      maxLength: 64
                      type: string
                    returns:
                      description: |-
                        returns counts the nodes that have returned to service. A gate's health
                        must hold anew after each.
                      format: int64
                      type: integer
                    rollouts:
                      description: rollouts has the current or last rollout of each group of like hosts.
                      items:
                        description: Rollout is one pass over a policy's like hosts.
                        properties:
                          approved:
                            description: approved is set once a person has let the rollout go past its canaries.
                            type: boolean
                          drainSeconds:
                            description: drainSeconds is how long its last node took to drain.
                            format: int32
                            type: integer
                          finished:
                            description: finished is when its last node was done.
                            format: date-time
                            type: string
                          firstGrant:
                            description: |-
                              firstGrant is when its first node started. Nodes that join later wait
                              for another rollout.
                            format: date-time
                            type: string
                          from:
                            description: from is the version that its first node ran before.
                            type: string
                          group:
                            description: |-
                              group is the hosts' driver and, if it has versions, their variant and
                              architecture.
                            type: string
                          nodeSeconds:
                            description: nodeSeconds is how long its last node held its slot.
                            format: int32
                            type: integer
                          proven:
                            description: proven is set once they have done so for the whole soak.
                            type: boolean
                          rebooted:
                            description: rebooted names the last of them, if their hosts have no versions to tell by.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          soaking:
                            description: soaking is since when moved pods have run well on updated nodes.
                            format: date-time
                            type: string
                          started:
                            description: started is when the rollout opened.
                            format: date-time
                            type: string
                          target:
                            description: target is the one version that the rollout installs.
                            type: string
                          updated:
                            description: updated counts the updated nodes that speak for the release. It paces the rollout.
                            format: int32
                            type: integer
                          updatedSinceStart:
                            description: updatedSinceStart counts the nodes that it has updated since it last opened.
                            format: int32
                            type: integer
                          watched:
                            description: watched are the workloads that its drains moved lately.
                            items:
                              description: WatchedWorkload halts the rollout if it fails on updated nodes.
                              properties:
                                failing:
                                  description: failing is how many pods of that revision were already failing.
                                  format: int32
                                  type: integer
                                moved:
                                  description: moved is when the node that it left returned to service.
                                  format: date-time
                                  type: string
                                name:
                                  description: name is kind/namespace/name.
                                  type: string
                                ready:
                                  description: ready is how many of its pods were ready, on all nodes.
                                  format: int32
                                  type: integer
                                revision:
                                  description: revision is the pod template that ran on the node.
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
                        runningToEnd is set while schedule.runToEnd keeps the schedule open for
                        the nodes that a window left.
                      type: boolean
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              requestDigests:
                description: |-
                  requestDigests replace requests when there are many. Each has a hash of a
                  Node's UID, of its last spec.retry and of its last spec.reboot.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              requests:
                description: requests are the last one-off requests honoured for each node.
                items:
                  description: NodeRequests holds the last tokens of a NodeUpdate's spec that were honoured.
                  properties:
                    nodeUID:
                      description: nodeUID is the Node that they were for.
                      type: string
                    reboot:
                      description: reboot is the last spec.reboot.
                      maxLength: 64
                      type: string
                    retry:
                      description: retry is the last spec.retry.
                      maxLength: 64
                      type: string
                  required:
                  - nodeUID
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              schemaVersion:
                description: schemaVersion keeps an older scheduler from writing a newer ledger.
                format: int32
                type: integer
              versions:
                description: versions says when each version on offer was first seen.
                items:
                  description: VersionSeen starts the clock of version.minAge.
                  properties:
                    firstSeen:
                      description: firstSeen is when a host was first offered it.
                      format: date-time
                      type: string
                    node:
                      description: node is set if only that node was offered it. The clock then counts for it alone.
                      type: string
                    version:
                      description: version is the release.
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.23.0
  name: updatepolicies.refit.dev
  labels:
    app.kubernetes.io/name: refit
spec:
  group: refit.dev
  names:
    categories:
    - refit
    kind: UpdatePolicy
    listKind: UpdatePolicyList
    plural: updatepolicies
    singular: updatepolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.progress
      name: Up-To-Date
      type: string
    - jsonPath: .status.nodes.updating
      name: Updating
      type: integer
    - jsonPath: .status.target
      name: Target
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Progressing")].message
      name: Message
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          UpdatePolicy says which nodes Refit updates, and how. An empty spec is a safe
          policy for the whole cluster.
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
            default: {}
            description: spec is what you want.
            properties:
              approve:
                description: |-
                  approve lets a rollout that waits for approval go on. Set it to any text
                  that it did not have before; each text is honoured once.
                maxLength: 64
                type: string
              budget:
                default: {}
                description: budget limits how many nodes are out of service together.
                properties:
                  gap:
                    description: gap is how long a node keeps its place in the budget after it is back in service.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 1
                    description: |-
                      maxUnavailable is the most nodes of this policy that may be out of
                      service at once: a count, or a percentage that rounds down to at least 1.
                      Nodes that are not ready, or that someone else cordoned, count too.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be a count from 1, such as 3, or a percentage from 1% to 100%, such as 10%; to start nothing, set paused: true'
                      rule: 'type(self) == int ? (self >= 1 && self <= 100000) : self.matches(''^([1-9][0-9]{0,4}|([1-9][0-9]?|100)%)$'')'
                  topologyKey:
                    description: |-
                      topologyKey is a node label, such as topology.kubernetes.io/zone. Nodes
                      that differ in it are never updated together.
                    maxLength: 317
                    type: string
                type: object
              canary:
                default: {}
                description: canary governs the first nodes of each rollout.
                properties:
                  nodes:
                    default: 1
                    description: |-
                      nodes is how many go first. After them, the number of nodes at a time
                      doubles up to the budget. 0 skips the canary, its proof and the doubling.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  requireApproval:
                    description: requireApproval stops each rollout after its canaries, until spec.approve changes.
                    type: boolean
                  soak:
                    default: 10m
                    description: |-
                      soak is how long pods that Refit moved must run well on updated nodes
                      before the release counts as proven. 0s skips the proof.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                type: object
              drain:
                default: {}
                description: drain governs moving pods off a node.
                properties:
                  delay:
                    description: |-
                      delay is the time between the cordon and the first eviction. It runs
                      alongside loadBalancerDelay.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  deletePastBudget:
                    description: |-
                      deletePastBudget allows deleting these pods, in breach of their
                      PodDisruptionBudget, once the timeout has run out and all other pods have left.
                    items:
                      description: PodMatch picks the pods that meet all of its fields.
                      properties:
                        namespaces:
                          description: namespaces are where the pods are. Omit it for any.
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          description: selector picks pods by their labels. Omit it for any.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                      x-kubernetes-validations:
                      - message: 'must have namespaces or a selector, such as {namespaces: [batch]}; selector: {} picks every pod'
                        rule: has(self.namespaces) && size(self.namespaces) > 0 || has(self.selector)
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  evictLast:
                    description: |-
                      evictLast names pods that are evicted after all others, such as a storage
                      pod whose PodDisruptionBudget opens only then. It is not needed if a
                      custom resource owns the pod or its budget.
                    items:
                      description: PodMatch picks the pods that meet all of its fields.
                      properties:
                        namespaces:
                          description: namespaces are where the pods are. Omit it for any.
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          description: selector picks pods by their labels. Omit it for any.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                      x-kubernetes-validations:
                      - message: 'must have namespaces or a selector, such as {namespaces: [batch]}; selector: {} picks every pod'
                        rule: has(self.namespaces) && size(self.namespaces) > 0 || has(self.selector)
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  evictOwnerless:
                    description: |-
                      evictOwnerless allows evicting these pods although no controller would
                      create them again. Any other such pod blocks its node.
                    items:
                      description: PodMatch picks the pods that meet all of its fields.
                      properties:
                        namespaces:
                          description: namespaces are where the pods are. Omit it for any.
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          description: selector picks pods by their labels. Omit it for any.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                      x-kubernetes-validations:
                      - message: 'must have namespaces or a selector, such as {namespaces: [batch]}; selector: {} picks every pod'
                        rule: has(self.namespaces) && size(self.namespaces) > 0 || has(self.selector)
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  gracePeriod:
                    description: gracePeriod replaces each evicted pod's own terminationGracePeriodSeconds.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  loadBalancerDelay:
                    description: |-
                      loadBalancerDelay, if above zero, takes the node out of external load
                      balancers, and waits this long before the first eviction.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  mustFinish:
                    default: {}
                    description: mustFinish names pods that are waited for, not evicted.
                    properties:
                      keepCordoned:
                        description: |-
                          keepCordoned keeps a node that waits for these pods cordoned when the
                          schedule closes, so that it takes no new ones. Nothing is evicted until
                          the schedule opens again. The timeout keeps running.
                        type: boolean
                      pods:
                        description: |-
                          pods adds to those annotated karpenter.sh/do-not-disrupt, which are always
                          waited for. Meanwhile the node is cordoned, and its other pods stay.
                        items:
                          description: PodMatch picks the pods that meet all of its fields.
                          properties:
                            namespaces:
                              description: namespaces are where the pods are. Omit it for any.
                              items:
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            selector:
                              description: selector picks pods by their labels. Omit it for any.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the selector applies to.
                                        type: string
                                      operator:
                                        description: |-
                                          operator represents a key's relationship to a set of values.
                                          Valid operators are In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: |-
                                          values is an array of string values. If the operator is In or NotIn,
                                          the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                          the values array must be empty. This array is replaced during a strategic
                                          merge patch.
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: |-
                                    matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                    map is equivalent to an element of matchExpressions, whose key field is "key", the
                                    operator is "In", and the values array contains only "value". The requirements are ANDed.
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                          x-kubernetes-validations:
                          - message: 'must have namespaces or a selector, such as {namespaces: [batch]}; selector: {} picks every pod'
                            rule: has(self.namespaces) && size(self.namespaces) > 0 || has(self.selector)
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      timeout:
                        default: 1h
                        description: |-
                          timeout is how long to wait for them, before drain.timeout starts. When
                          it runs out, the node returns to service and is tried again later.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be above zero, such as 1h
                          rule: self.matches('[1-9]')
                        - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                          rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    type: object
                  pendingTaint:
                    description: |-
                      pendingTaint, if false, keeps the PreferNoSchedule taint off the nodes that
                      wait for their turn. Pods may then be moved more than once in a rollout.
                    type: boolean
                  podSelector:
                    description: |-
                      podSelector limits the drain to these pods. All others stay on the node
                      through its reboot. Omit it for every pod.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  stuckPodTimeout:
                    description: |-
                      stuckPodTimeout ends the wait for a pod that is still there this long
                      after its grace period. Omit it to wait for every pod.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  timeout:
                    default: 15m
                    description: |-
                      timeout is how long pods get to leave. When it runs out, the node returns
                      to service without a reboot, and is tried again later.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero, such as 15m
                      rule: self.matches('[1-9]')
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  volumeTimeout:
                    description: |-
                      volumeTimeout is how long to wait for volumes to detach once the pods have
                      left. When it runs out, the node reboots, with a warning. Omit it for 2m,
                      or for timeout if that is shorter.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero, such as 2m
                      rule: self.matches('[1-9]')
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                type: object
              gates:
                description: |-
                  gates must all be open before a node is drained, and before it reboots.
                  One that cannot be checked is closed. None keeps a node from returning to service.
                items:
                  description: Gate is a condition outside Refit that must hold before a node is disrupted.
                  properties:
                    alertmanagerAlerts:
                      description: |-
                        alertmanagerAlerts is closed while there is an alert that is neither
                        silenced nor inhibited.
                      properties:
                        credentials:
                          description: |-
                            credentials is a NAME that picks keys of the Secret refit-gates in Refit's
                            namespace: NAME.token, or NAME.username and NAME.password, and NAME.ca.crt.
                          maxLength: 63
                          type: string
                        exclude:
                          description: exclude lists, in the same way, alerts that never count, such as Watchdog.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        include:
                          description: |-
                            include lists the alerts that count, as regular expressions that match a
                            whole name in any letter case, such as Ceph.*. Omit it for all.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        includePending:
                          description: includePending also counts alerts that have not yet fired. Only Prometheus has those.
                          type: boolean
                        matchers:
                          description: |-
                            matchers limits the gate to the alerts that meet all of these label
                            matchers, written as in Alertmanager, such as severity=~"warning|critical"
                            or namespace!="test".
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        proxy:
                          description: |-
                            proxy is the URL of a proxy through which the server is asked, such as
                            http://proxy.example.com:3128.
                          maxLength: 1024
                          type: string
                        tenant:
                          description: tenant is sent as the header X-Scope-OrgID, which Mimir and Cortex need.
                          maxLength: 512
                          type: string
                        url:
                          description: |-
                            url is where the server is, without /api, such as
                            http://prometheus.monitoring.svc:9090. Redirects are not followed.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL such as http://prometheus.monitoring.svc:9090, with no user, password or query; put those in the Secret refit-gates
                            rule: self.matches('^(?i)https?://[^/?#@ ]+(/[^?# ]*)?$')
                      required:
                      - url
                      type: object
                    before:
                      description: |-
                        before lists when the gate must be open: Drain, Reboot or, if omitted,
                        both. Use [Drain] for anything that the drain itself degrades, such as
                        replicated storage.
                      items:
                        description: GateMoment is a step of an update that a gate can hold up.
                        enum:
                        - Drain
                        - Reboot
                        type: string
                      maxItems: 2
                      type: array
                      x-kubernetes-list-type: set
                    holdFor:
                      description: |-
                        holdFor is how long the gate must have been open, without a break, before
                        a drain. It starts again whenever a node returns to service, and does not
                        apply before a reboot.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                        rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    name:
                      description: name shows in the status of the nodes that wait for the gate.
                      maxLength: 63
                      minLength: 1
                      type: string
                    objects:
                      description: objects is open while a CEL expression is true of some Kubernetes objects.
                      properties:
                        apiVersion:
                          description: apiVersion is that of the objects, such as ceph.rook.io/v1.
                          maxLength: 317
                          type: string
                        expression:
                          description: |-
                            expression is CEL that must be true of each object, such as
                            object.status.phase == 'Ready'. Its variables are object and now.
                          maxLength: 4096
                          type: string
                        kind:
                          description: kind is that of the objects, such as CephCluster. It cannot be Secret.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: 'must not be Secret: gates never read Secrets'
                            rule: '!self.matches(''^(?i)secrets?$'')'
                        name:
                          description: name picks objects by their name. Omit it for any.
                          maxLength: 253
                          type: string
                        namespace:
                          description: namespace is where the objects are. Omit it for any.
                          maxLength: 63
                          type: string
                        selector:
                          description: selector picks objects by their labels. Omit it for any.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      required:
                      - apiVersion
                      - expression
                      - kind
                      type: object
                    prometheusAlerts:
                      description: prometheusAlerts is closed while an alert is firing. Pending alerts do not count.
                      properties:
                        credentials:
                          description: |-
                            credentials is a NAME that picks keys of the Secret refit-gates in Refit's
                            namespace: NAME.token, or NAME.username and NAME.password, and NAME.ca.crt.
                          maxLength: 63
                          type: string
                        exclude:
                          description: exclude lists, in the same way, alerts that never count, such as Watchdog.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        include:
                          description: |-
                            include lists the alerts that count, as regular expressions that match a
                            whole name in any letter case, such as Ceph.*. Omit it for all.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        includePending:
                          description: includePending also counts alerts that have not yet fired. Only Prometheus has those.
                          type: boolean
                        matchers:
                          description: |-
                            matchers limits the gate to the alerts that meet all of these label
                            matchers, written as in Alertmanager, such as severity=~"warning|critical"
                            or namespace!="test".
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        proxy:
                          description: |-
                            proxy is the URL of a proxy through which the server is asked, such as
                            http://proxy.example.com:3128.
                          maxLength: 1024
                          type: string
                        tenant:
                          description: tenant is sent as the header X-Scope-OrgID, which Mimir and Cortex need.
                          maxLength: 512
                          type: string
                        url:
                          description: |-
                            url is where the server is, without /api, such as
                            http://prometheus.monitoring.svc:9090. Redirects are not followed.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL such as http://prometheus.monitoring.svc:9090, with no user, password or query; put those in the Secret refit-gates
                            rule: self.matches('^(?i)https?://[^/?#@ ]+(/[^?# ]*)?$')
                      required:
                      - url
                      type: object
                    prometheusQuery:
                      description: prometheusQuery is open while a PromQL query returns only ones.
                      properties:
                        credentials:
                          description: |-
                            credentials is a NAME that picks keys of the Secret refit-gates in Refit's
                            namespace: NAME.token, or NAME.username and NAME.password, and NAME.ca.crt.
                          maxLength: 63
                          type: string
                        proxy:
                          description: |-
                            proxy is the URL of a proxy through which the server is asked, such as
                            http://proxy.example.com:3128.
                          maxLength: 1024
                          type: string
                        query:
                          description: |-
                            query opens the gate if it returns at least one sample, and each is 1.
                            Compare with bool, as in: sum(kafka_under_replicated) == bool 0. Without
                            it, PromQL drops the series that fail the comparison.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        tenant:
                          description: tenant is sent as the header X-Scope-OrgID, which Mimir and Cortex need.
                          maxLength: 512
                          type: string
                        url:
                          description: |-
                            url is where the server is, without /api, such as
                            http://prometheus.monitoring.svc:9090. Redirects are not followed.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL such as http://prometheus.monitoring.svc:9090, with no user, password or query; put those in the Secret refit-gates
                            rule: self.matches('^(?i)https?://[^/?#@ ]+(/[^?# ]*)?$')
                      required:
                      - query
                      - url
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: must have exactly one of prometheusAlerts, prometheusQuery, alertmanagerAlerts and objects
                    rule: '(has(self.prometheusAlerts) ? 1 : 0) + (has(self.prometheusQuery) ? 1 : 0) + (has(self.alertmanagerAlerts) ? 1 : 0) + (has(self.objects) ? 1 : 0) == 1'
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              nodeLabels:
                description: nodeLabels are set on a node during and after its update.
                properties:
                  after:
                    additionalProperties:
                      type: string
                    description: after are set when the node returns to service, and stay.
                    maxProperties: 8
                    type: object
                  during:
                    additionalProperties:
                      type: string
                    description: during are set with the cordon, and put back as they were when it is lifted.
                    maxProperties: 8
                    type: object
                type: object
              nodeSelector:
                description: |-
                  nodeSelector picks the nodes of this policy; omit it for all. Nodes
                  labelled refit.dev/ignore, and nodes that can run no agent, are left out.
                  A node that two policies select is not updated.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: an operator must be In, NotIn, Exists or DoesNotExist
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e, e.operator in [''In'', ''NotIn'', ''Exists'', ''DoesNotExist''])'
              paused:
                description: |-
                  paused starts no node and returns draining nodes to service. A node that
                  is already rebooting is still verified and returned.
                type: boolean
              reboot:
                default: {}
                description: reboot governs the restart of a drained node.
                properties:
                  delay:
                    description: delay is the time between the end of the drain and the reboot.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  timeout:
                    default: 15m
                    description: |-
                      timeout is how long a node gets to come back with a new boot ID. When it
                      runs out, the node is Failed, stays cordoned and halts the rollout.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero, such as 15m
                      rule: self.matches('[1-9]')
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                type: object
              resume:
                description: |-
                  resume lifts a halt, and the bar on a bad release. Set it to any text
                  that it did not have before; each text is honoured once.
                maxLength: 64
                type: string
              schedule:
                description: schedule says when nodes may be drained and rebooted. Omit it for any time.
                properties:
                  clockChange:
                    description: |-
                      clockChange says which of its two readings a window's start or end takes
                      when the clocks skip or repeat it. Omit it for the rule of timeZone.
                    enum:
                    - Earlier
                    - Later
                    type: string
                  freezes:
                    description: freezes are times in which no node is drained or rebooted, even in a window.
                    items:
                      description: Freeze is a time in which nothing is disrupted.
                      properties:
                        from:
                          description: from is its first instant, such as "2026-12-20T00:00:00Z".
                          maxLength: 40
                          type: string
                          x-kubernetes-validations:
                          - message: must be a date, a time and an offset, such as "2026-12-20T00:00:00Z" or "2026-12-20T00:00:00+01:00"
                            rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$')
                        reason:
                          description: reason is shown on the nodes that wait.
                          maxLength: 256
                          type: string
                        until:
                          description: until is the first instant after it, such as "2027-01-04T00:00:00+01:00".
                          maxLength: 40
                          type: string
                          x-kubernetes-validations:
                          - message: must be a date, a time and an offset, such as "2026-12-20T00:00:00Z" or "2026-12-20T00:00:00+01:00"
                            rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$')
                      required:
                      - from
                      - until
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  runToEnd:
                    description: |-
                      runToEnd lets a rollout that is under way in a window go on past the
                      window's end, until no node is waiting. A freeze still stops it.
                    type: boolean
                  timeZone:
                    description: |-
                      timeZone is the IANA zone of the windows, such as Europe/Berlin. Omit it
                      for UTC. A start that the clocks skip opens when they jump, and one that
                      they repeat opens only the first time.
                    maxLength: 64
                    type: string
                  windows:
                    description: |-
                      windows are the times in which nodes may be drained and rebooted. Those
                      that overlap or touch count as one. Omit them for any time.
                    items:
                      description: Window opens at a start or by a cron, and stays open for its duration or until its end.
                      properties:
                        cron:
                          description: |-
                            cron says when the window opens, in the five fields of a CronJob's
                            schedule, such as "0 3 1 * *". It takes the place of start.
                          maxLength: 512
                          type: string
                        days:
                          description: |-
                            days are the weekdays on which the window opens; it may run on past
                            midnight. Omit them for every day. With a cron, both must match.
                          items:
                            description: 'Weekday is an English day''s name or its first letters, in any case: Sat, sat, Saturday.'
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: must be one weekday, such as Sat or Saturday
                              rule: size(self) >= 2 && ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'].exists(d, d.startsWith(self.lowerAscii()))
                          maxItems: 14
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        duration:
                          description: |-
                            duration is how long the window stays open, in elapsed time, such as 6h.
                            A window without an end needs one, of at most 8784h (a year).
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                            rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                        end:
                          description: |-
                            end is the time of day at which the window closes, such as "04:00" or
                            "24:00". One at or before the start is on the next day. It needs start,
                            and takes the place of duration.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a time of day from "00:00" to "24:00", such as "04:00"
                            rule: self.matches('^(([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?|24:00(:00)?)$')
                        start:
                          description: start is the time of day at which the window opens, such as "22:00" or "22:00:30".
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a time of day from "00:00" to "23:59:59", such as "22:00"
                            rule: self.matches('^([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$')
                        weeksOfMonth:
                          description: |-
                            weeksOfMonth keeps only the nth of each of those days in a month: 2 with
                            Tue is the second Tuesday, and -1 the last. Omit it for every week.
                          items:
                            format: int32
                            type: integer
                          maxItems: 6
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: a week must be 1 to 5, or -1 for the last, such as [2] or [1, -1]
                            rule: self.all(w, w in [1, 2, 3, 4, 5, -1])
                      type: object
                      x-kubernetes-validations:
                      - message: 'a window needs a duration, such as {cron: "0 3 1 * *", duration: 2h}, or an end, such as {days: [Sat], start: "22:00", end: "04:00"}'
                        rule: has(self.duration) || has(self.end)
                      - message: 'an end needs a start and no duration, such as {days: [Sat], start: "22:00", end: "04:00"}'
                        rule: '!has(self.end) || has(self.start) && !has(self.duration)'
                      - message: 'a window needs either a start or a cron, such as {days: [Sat], start: "22:00", duration: 6h} or {cron: "0 3 1 * *", duration: 2h}'
                        rule: has(self.start) != has(self.cron)
                      - message: 'weeksOfMonth needs days, such as {days: [Tue], weeksOfMonth: [2], start: "01:30", duration: 3h}'
                        rule: '!has(self.weeksOfMonth) || has(self.days)'
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              verify:
                default: {}
                description: verify governs the checks after the reboot.
                properties:
                  timeout:
                    default: 10m
                    description: |-
                      timeout is how long a rebooted node gets to prove healthy, and then how
                      long the workloads that it ran get to recover. When it runs out, the node
                      is Failed and halts the rollout.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero, such as 15m
                      rule: self.matches('[1-9]')
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                type: object
              version:
                description: version says what to install.
                properties:
                  autoRollback:
                    description: |-
                      autoRollback takes a node on which a release has failed back to its
                      earlier version, if its agent still answers. The rollout stays halted.
                    type: boolean
                  deny:
                    description: deny lists versions that are never installed.
                    items:
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                      - message: must be one whole version, such as 1.31.0
                        rule: self.matches('^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$')
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  minAge:
                    description: |-
                      minAge is how long ago Refit must first have seen a version before it
                      installs it, such as 72h. A pin does not wait.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  pin:
                    description: |-
                      pin is the one version to run, such as 1.31.0. It may be older than the
                      running version, and overrides a host's own version lock. Omit it to
                      follow the newest release.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must be one whole version, such as 1.31.0; omit it to follow the newest release
                      rule: self == '' || self.matches('^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$')
                type: object
            type: object
          status:
            description: status is how far Refit has come.
            properties:
              conditions:
                description: conditions are Ready, Progressing, Halted, FallingBehind and NewNodesOutdated.
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              nextWindows:
                description: nextWindows are the next times at which the schedule is open, the present one included.
                items:
                  description: Opening is a time in which a schedule is open.
                  properties:
                    end:
                      description: end is the first instant after it. It is absent if the schedule stays open.
                      format: date-time
                      type: string
                    start:
                      description: start is its first instant. It is absent if the schedule was always open before.
                      format: date-time
                      type: string
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              nodes:
                description: nodes counts the policy's nodes by what they are doing.
                properties:
                  blocked:
                    description: blocked nodes need an update that something prevents.
                    format: int32
                    type: integer
                  failed:
                    description: failed nodes halt the rollout.
                    format: int32
                    type: integer
                  total:
                    description: total is all nodes that the policy covers.
                    format: int32
                    type: integer
                  unknown:
                    description: unknown nodes could not be checked.
                    format: int32
                    type: integer
                  upToDate:
                    description: upToDate nodes were checked and need nothing.
                    format: int32
                    type: integer
                  updating:
                    description: updating nodes are between their drain and their return to service.
                    format: int32
                    type: integer
                  waiting:
                    description: waiting nodes are staging, or waiting for their turn.
                    format: int32
                    type: integer
                required:
                - blocked
                - failed
                - total
                - unknown
                - upToDate
                - updating
                - waiting
                type: object
              observedGeneration:
                description: observedGeneration is the generation of the spec that this status describes.
                format: int64
                type: integer
              progress:
                description: progress is the nodes that are up to date, out of all, such as 3/9.
                type: string
              rollouts:
                description: rollouts lists the open rollouts, then the last ten that ended, newest first.
                items:
                  description: RolloutSummary is the account of one rollout, for people.
                  properties:
                    finished:
                      description: finished is when it ended. It is missing while the rollout is open.
                      format: date-time
                      type: string
                    from:
                      description: from is the version that its first node ran before.
                      type: string
                    group:
                      description: group is the hosts' driver and, if it has versions, their variant and architecture.
                      type: string
                    nodeSeconds:
                      description: nodeSeconds is how long its last node held its slot.
                      format: int32
                      type: integer
                    started:
                      description: started is when it opened.
                      format: date-time
                      type: string
                    superseded:
                      description: superseded is set if it ended because another target took its place.
                      type: boolean
                    target:
                      description: target is the version that it installs.
                      type: string
                    updated:
                      description: updated counts the nodes that it updated.
                      format: int32
                      type: integer
                  required:
                  - group
                  - started
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              stamp:
                description: stamp orders the writes of this status.
                properties:
                  sequence:
                    description: sequence rises within a term.
                    format: int64
                    type: integer
                  term:
                    description: term rises with each leading scheduler.
                    format: int64
                    type: integer
                required:
                - sequence
                - term
                type: object
              target:
                description: |-
                  target is the version that is being rolled out, or was last. Where
                  variants differ, it lists each.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

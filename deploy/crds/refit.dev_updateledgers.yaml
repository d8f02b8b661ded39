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
                description: backoffs are the nodes whose recent attempts count against
                  them.
                items:
                  description: Backoff keeps a node from being disrupted again and
                    again.
                  properties:
                    attempts:
                      description: attempts counts the attempts in a row that ended
                        for this reason.
                      format: int32
                      type: integer
                    message:
                      description: message says the same for people.
                      type: string
                    node:
                      description: node is the Node's name.
                      type: string
                    nodeUID:
                      description: nodeUID tells the Node from a later one of the
                        same name.
                      type: string
                    obstacle:
                      description: obstacle ends the wait early if it changes.
                      properties:
                        budgets:
                          description: budgets are the PodDisruptionBudgets that allowed
                            no eviction.
                          items:
                            description: BudgetSeen is one spec of a PodDisruptionBudget.
                            properties:
                              generation:
                                description: generation rises with each change of
                                  its spec.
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
                description: bars are the releases that no policy installs, since
                  pods failed on them.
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
                      description: awaitingWindow is set while the node stays cordoned
                        outside the schedule. No pod is evicted then.
                      type: boolean
                    bootID:
                      description: bootID is the boot that the update will end.
                      type: string
                    conditions:
                      description: conditions are those that kept pods off the node
                        already before the reboot.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    daemonSets:
                      description: daemonSets had a ready pod on the node before the
                        reboot.
                      items:
                        description: DaemonSetBaseline is a DaemonSet whose pod must
                          be ready again after the reboot.
                        properties:
                          name:
                            description: name is namespace/name.
                            type: string
                          revision:
                            description: revision is the pod template that ran on
                              the node.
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
                      description: failure is why the node is Failed. It keeps its
                        slot and halts the rollout.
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
                      description: finishing is set while the drain waits for pods
                        that must finish.
                      type: boolean
                    from:
                      description: from is the version of that boot.
                      type: string
                    group:
                      description: group is that of the rollout which the grant is
                        part of.
                      type: string
                    id:
                      description: id is random, and is quoted by every task and command
                        of this update.
                      type: string
                    labels:
                      description: labels are the policy's nodeLabels as they were
                        at the grant.
                      items:
                        description: GrantLabel is a Node label that a grant changes.
                        properties:
                          after:
                            description: after is the value to set when the node returns
                              to service.
                            type: string
                          before:
                            description: before is the value that during replaces.
                              It is absent if there was none.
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
                      description: nodeUID tells the Node from a later one of the
                        same name.
                      type: string
                    obstacle:
                      description: obstacle is what kept the drain from finishing.
                      properties:
                        budgets:
                          description: budgets are the PodDisruptionBudgets that allowed
                            no eviction.
                          items:
                            description: BudgetSeen is one spec of a PodDisruptionBudget.
                            properties:
                              generation:
                                description: generation rises with each change of
                                  its spec.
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
                      description: overdue is set once the drain may delete pods past
                        their budget.
                      type: boolean
                    podsReturn:
                      description: podsReturn is set if evicted pods were replaced
                        on the cordoned node again and again. Those stay.
                      type: boolean
                    policy:
                      description: policy is the UpdatePolicy whose budget the grant
                        spends.
                      type: string
                    probes:
                      description: probes are the agent's network probes that passed
                        before the reboot.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    purpose:
                      description: purpose is Reboot, Quarantine or Rollback, or empty
                        for an update.
                      type: string
                    round:
                      description: round counts the drains that pods arriving late
                        made necessary.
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
                          description: reboot runs from the commit to the new boot
                            ID.
                          format: int32
                          type: integer
                        restore:
                          description: restore runs until the cordon is gone.
                          format: int32
                          type: integer
                        settle:
                          description: settle runs until the moved workloads have
                            recovered.
                          format: int32
                          type: integer
                        verify:
                          description: verify runs until the node has proved healthy.
                          format: int32
                          type: integer
                      type: object
                    settled:
                      description: settled is when only budget.gap was left to wait
                        for.
                      format: date-time
                      type: string
                    since:
                      description: since is when the step began, or in a drain, its
                        present wait.
                      format: date-time
                      type: string
                    started:
                      description: started is when the grant was made.
                      format: date-time
                      type: string
                    staticPods:
                      description: staticPods were ready on the node before the reboot.
                      items:
                        description: StaticPodBaseline is a static pod that must be
                          ready again after the reboot.
                        properties:
                          name:
                            description: name is namespace/name.
                            type: string
                          run:
                            description: run identifies the pod's containers, as for
                              a DaemonSet.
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
                      description: target is the version to prove. It is empty for
                        a driver without versions.
                      type: string
                    undo:
                      description: undo is why the node is to return to service without
                        a proven update.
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
                      description: unscheduled is set if a user let this reboot pass
                        over the schedule.
                      type: boolean
                    unverified:
                      description: |-
                        unverified is set if the node was uncordoned before its DaemonSets were
                        ready, since they may need a pod that has no other node, or have a broken template.
                      type: boolean
                    waited:
                      description: waited is how long each of the drain's waits had
                        lasted at since.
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
                    witness:
                      description: witness may drain but not commit while its pods
                        prove the release elsewhere.
                      type: boolean
                    workloads:
                      description: workloads had a pod on the node before the drain.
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
                            description: name is kind/namespace/name.
                            type: string
                          ready:
                            description: ready is how many of its pods were ready,
                              on all nodes.
                            format: int32
                            type: integer
                          revision:
                            description: revision is the pod template that ran on
                              the node.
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
                description: outages are the recent times in which Refit could not
                  work. They count toward no timeout.
                items:
                  description: Outage is a time without a scheduler, the bus or the
                    API server.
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
                  description: PolicyRecord is what the scheduler remembers of one
                    policy.
                  properties:
                    approved:
                      description: approved is the last spec.approve that was honoured.
                      maxLength: 64
                      type: string
                    domain:
                      description: domain is the value of budget.topologyKey on the
                        last node that started.
                      type: string
                    halt:
                      description: halt keeps nodes from starting until the policy
                        is resumed.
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
                      description: lastReturn is when a node last returned to service,
                        for some minutes after.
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
                        description: RolloutSummary is the account of one rollout,
                          for people.
                        properties:
                          finished:
                            description: finished is when it ended. It is missing
                              while the rollout is open.
                            format: date-time
                            type: string
                          from:
                            description: from is the version that its first node ran
                              before.
                            type: string
                          group:
                            description: group is the hosts' driver and, if it has
                              versions, their variant and architecture.
                            type: string
                          nodeSeconds:
                            description: nodeSeconds is how long its last node held
                              its slot.
                            format: int32
                            type: integer
                          started:
                            description: started is when it opened.
                            format: date-time
                            type: string
                          superseded:
                            description: superseded is set if it ended because another
                              target took its place.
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
                      description: rollouts has the current or last rollout of each
                        group of like hosts.
                      items:
                        description: Rollout is one pass over a policy's like hosts.
                        properties:
                          approved:
                            description: approved is set once a person has let the
                              rollout go past its canaries.
                            type: boolean
                          drainSeconds:
                            description: drainSeconds is how long its last node took
                              to drain.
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
                            description: from is the version that its first node ran
                              before.
                            type: string
                          group:
                            description: |-
                              group is the hosts' driver and, if it has versions, their variant and
                              architecture.
                            type: string
                          nodeSeconds:
                            description: nodeSeconds is how long its last node held
                              its slot.
                            format: int32
                            type: integer
                          proven:
                            description: proven is set once they have done so for
                              the whole soak.
                            type: boolean
                          rebooted:
                            description: rebooted names the last of them, if their
                              hosts have no versions to tell by.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          soaking:
                            description: soaking is since when moved pods have run
                              well on updated nodes.
                            format: date-time
                            type: string
                          started:
                            description: started is when the rollout opened.
                            format: date-time
                            type: string
                          target:
                            description: target is the one version that the rollout
                              installs.
                            type: string
                          updated:
                            description: updated counts the updated nodes that speak
                              for the release. It paces the rollout.
                            format: int32
                            type: integer
                          updatedSinceStart:
                            description: updatedSinceStart counts the nodes that it
                              has updated since it last opened.
                            format: int32
                            type: integer
                          watched:
                            description: watched are the workloads that its drains
                              moved lately.
                            items:
                              description: WatchedWorkload halts the rollout if it
                                fails on updated nodes.
                              properties:
                                failing:
                                  description: failing is how many pods of that revision
                                    were already failing.
                                  format: int32
                                  type: integer
                                moved:
                                  description: moved is when the node that it left
                                    returned to service.
                                  format: date-time
                                  type: string
                                name:
                                  description: name is kind/namespace/name.
                                  type: string
                                ready:
                                  description: ready is how many of its pods were
                                    ready, on all nodes.
                                  format: int32
                                  type: integer
                                revision:
                                  description: revision is the pod template that ran
                                    on the node.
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
                description: requests are the last one-off requests honoured for each
                  node.
                items:
                  description: NodeRequests holds the last tokens of a NodeUpdate's
                    spec that were honoured.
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
                description: schemaVersion keeps an older scheduler from writing a
                  newer ledger.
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
                      description: node is set if only that node was offered it. The
                        clock then counts for it alone.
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

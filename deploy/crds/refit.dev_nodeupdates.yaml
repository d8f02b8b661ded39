---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodeupdates.refit.dev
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
    - jsonPath: .status.packages.kernel
      name: Kernel
      priority: 1
      type: string
    - jsonPath: .status.packages.missing
      name: Missing
      priority: 1
      type: integer
    - jsonPath: .status.packages.missingSince
      name: Missing-Since
      priority: 1
      type: date
    - jsonPath: .status.compliance.state
      name: Compliance
      priority: 1
      type: string
    - jsonPath: .status.compliance.due
      name: Due
      priority: 1
      type: string
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          NodeUpdate shows where one node is in its update, and why. Refit creates one for
          each Node, with the same name.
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
            description: |-
              spec holds your requests and overrides for this node. Refit's services never
              write it.
            properties:
              hold:
                description: |-
                  hold keeps this node from being updated. If the node is being drained, Refit
                  stops the drain and uncordons it.
                type: boolean
              ignoreSchedule:
                description: |-
                  ignoreSchedule allows the reboot requested in spec.reboot outside the policy's
                  windows and during its freezes.
                type: boolean
              reboot:
                description: |-
                  reboot asks Refit to drain and reboot this node once, ahead of all other nodes,
                  and to install its update if it has one. Budgets, gates, a pause and a halt
                  still apply. The command refit reboot sets it. The value is a request ID: Refit
                  acts once each time that it changes.
                maxLength: 64
                type: string
              retry:
                description: |-
                  retry returns a Failed node to service, so that it no longer halts the rollout,
                  or lets a Blocked node try again without waiting for its back-off. The command
                  refit retry sets it. The value is a request ID: Refit acts once each time that
                  it changes.
                maxLength: 64
                type: string
            type: object
          status:
            description: status says where the node is in its update, and why.
            properties:
              bootID:
                description: bootID is the host's current boot ID, as its Node reports
                  it.
                type: string
              compliance:
                description: compliance says what the node lacks, since when, and
                  by when it must have it.
                properties:
                  due:
                    description: due is when the first of the policy's deadlines ends
                      for this node.
                    format: date-time
                    type: string
                  excluded:
                    description: |-
                      excluded names the packages whose security updates the node lacks because its policy
                      excludes them. They have no deadline.
                    type: string
                  lacks:
                    description: |-
                      lacks describes the updates that the node does not run. If it cannot be checked, this
                      is what the last check found.
                    type: string
                  lastPatched:
                    description: lastPatched is when Refit last completed an update
                      of the node.
                    format: date-time
                    type: string
                  list:
                    description: list identifies the host's updates and advisories
                      in its group's UpdateCatalog.
                    type: string
                  needsReboot:
                    description: needsReboot is true if the host has installed an
                      update, and does not run it yet.
                    type: boolean
                  since:
                    description: 'since says when those updates were first offered:
                      the oldest of each severity.'
                    properties:
                      critical:
                        description: critical is for security updates that are rated
                          Critical.
                        format: date-time
                        type: string
                      important:
                        description: important is for those rated Important or High.
                        format: date-time
                        type: string
                      low:
                        description: low is for those rated Low.
                        format: date-time
                        type: string
                      moderate:
                        description: moderate is for those rated Moderate or Medium.
                        format: date-time
                        type: string
                      other:
                        description: other is for all other updates, such as a new
                          OS version.
                        format: date-time
                        type: string
                      security:
                        description: security is for security updates without a rating,
                          as on Debian and Ubuntu.
                        format: date-time
                        type: string
                    type: object
                  state:
                    description: |-
                      state is Compliant, Pending, InstalledNotRunning (the update needs a reboot), Overdue or
                      Unknown (the node could not be checked).
                    type: string
                type: object
              conditions:
                description: |-
                  conditions summarize the node. UpToDate: a check showed that the node needs no
                  update; Unknown if it could not be checked. Updating: the node is being updated,
                  and counts against its policy's budget. Failed: its update failed, and it halts
                  the rollout. SelfUpdating: present only while the host also patches or reboots
                  itself. Overdue: present while the node lacks an update that has a deadline, and true
                  once that has passed.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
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
                description: |-
                  driver is the method that Refit's agent uses to update this host, such as
                  bottlerocket.
                type: string
              history:
                description: |-
                  history lists the node's most recent update attempts and other reboots, newest
                  first.
                items:
                  description: |-
                    Attempt records one attempt to update a node, or a reboot that Refit did not
                    start.
                  properties:
                    finished:
                      description: finished is when the attempt ended.
                      format: date-time
                      type: string
                    from:
                      description: from is the version that the node ran before the
                        attempt.
                      type: string
                    grant:
                      description: |-
                        grant is the ID of the attempt's grant in the UpdateLedger. The attempt's events
                        carry it too.
                      type: string
                    message:
                      description: message explains the outcome.
                      type: string
                    policy:
                      description: policy is the UpdatePolicy under which the attempt
                        ran.
                      type: string
                    reason:
                      description: reason is a CamelCase identifier for the outcome.
                      type: string
                    rebooted:
                      description: rebooted is true if the host restarted during the
                        attempt.
                      type: boolean
                    request:
                      description: request is the MaintenanceRequest that the node
                        was drained for, if any.
                      type: string
                    seconds:
                      description: seconds is how long each step of the attempt took.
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
                    started:
                      description: started is when the attempt began.
                      format: date-time
                      type: string
                    target:
                      description: target is the version that the attempt was to install.
                      type: string
                  required:
                  - finished
                  - grant
                  - reason
                  - started
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              joined:
                description: joined is when the Node was created.
                format: date-time
                type: string
              kernel:
                description: kernel is the release of the running kernel, as the Node
                  reports it.
                type: string
              message:
                description: |-
                  message explains the reason, and names what to look at. The command refit why
                  adds what to do.
                type: string
              os:
                description: os is the name of the operating system, as the Node reports
                  it.
                type: string
              packages:
                description: |-
                  packages describes the kernel and the missing updates of a host with the apt or
                  dnf driver.
                properties:
                  group:
                    description: |-
                      group is the spec.group of the patch sets that are for this host. Each group
                      numbers its sets by itself, so a version alone does not name one.
                    type: string
                  kernel:
                    description: kernel is the release of the running kernel.
                    type: string
                  missing:
                    description: |-
                      missing counts the installed packages that had an update at the last check that
                      succeeded, whether or not the policy takes it. It is absent if there were none.
                    format: int32
                    type: integer
                  missingSince:
                    description: missingSince is when the agent first saw the one
                      of them that has waited longest.
                    format: date-time
                    type: string
                  noWayBack:
                    description: noWayBack says why the host's last update cannot
                      be rolled back.
                    type: string
                  previous:
                    description: previous is the version to which refit rollback can
                      take the host back.
                    type: string
                  security:
                    description: security counts the missing updates that fix a vulnerability.
                    format: int32
                    type: integer
                  securitySince:
                    description: securitySince is when the agent first saw the one
                      of them that has waited longest.
                    format: date-time
                    type: string
                  skipped:
                    description: |-
                      skipped counts the packages that stayed older than the host's patch set has them,
                      since its repositories do not serve that version. It counts up to 16.
                    format: int32
                    type: integer
                type: object
              phase:
                description: |-
                  phase is where the node is in its update. An update goes through Staging
                  (downloading), Waiting, Draining, Rebooting, Installing (packages, with no drain),
                  Verifying (health checks),
                  Restoring (uncordoning) and Settling (workloads recover) to UpToDate. The other
                  phases are Unmanaged (no policy covers the node), Unknown (it could not be
                  checked), Blocked (something prevents its update; other nodes continue),
                  Maintenance (a MaintenanceRequest has borrowed it) and Failed (its update failed,
                  which halts the rollout).
                type: string
              policy:
                description: policy is the UpdatePolicy that covers the node.
                type: string
              reason:
                description: reason is a CamelCase identifier for why the node is
                  in this phase.
                type: string
              selfUpdate:
                description: selfUpdate is set if the host also patches or reboots
                  itself.
                properties:
                  disableCommand:
                    description: disableCommand turns them off, when run as root on
                      the host.
                    type: string
                  programs:
                    description: programs names them, such as unattended-upgrades.
                    type: string
                type: object
              since:
                description: since is when phase or reason last changed.
                format: date-time
                type: string
              stamp:
                description: |-
                  stamp is for Refit's own use. It keeps an older status from overwriting a newer
                  one.
                properties:
                  sequence:
                    description: sequence increases with each status that the same
                      leader computes.
                    format: int64
                    type: integer
                  term:
                    description: term increases each time that a scheduler becomes
                      the leader.
                    format: int64
                    type: integer
                required:
                - sequence
                - term
                type: object
              target:
                description: target is the version that the node should run, if its
                  driver has versions.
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

{{- /* Generated from deploy/ by make generate. Do not edit. */}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.23.0
  name: maintenancerequests.refit.dev
  labels:
    app.kubernetes.io/name: refit
spec:
  group: refit.dev
  names:
    categories:
    - refit
    kind: MaintenanceRequest
    listKind: MaintenanceRequestList
    plural: maintenancerequests
    singular: maintenancerequest
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.nodeName
      name: Node
      type: string
    - jsonPath: .spec.requester
      name: Requester
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Overdue")].status
      name: Overdue
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          MaintenanceRequest borrows a node. Refit waits for room in the budgets, drains the
          node, and sets the condition Ready. Delete the request to give the node back: Refit
          then waits until the node is healthy, and uncordons it. The node needs no agent and no
          policy. Do not keep a request in Git, since a sync would create it again.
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
            description: spec says which node is needed, by whom, and why.
            properties:
              expectedDuration:
                description: |-
                  expectedDuration is how long the work should take once the node is drained. After
                  that the condition Overdue is true, which raises an alert. Refit never takes the
                  node back. It defaults to 4h, and can be raised at any time.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be above zero, such as 4h
                  rule: self.matches('[1-9]')
                - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
              ignoreSchedule:
                description: |-
                  ignoreSchedule lets the drain start outside the windows of the node's policy, and
                  during its freezes.
                type: boolean
              nodeName:
                description: nodeName is the name of the Node to borrow. It cannot be changed.
                maxLength: 253
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: 'cannot be changed: delete this request, and create another'
                  rule: self == oldSelf
              reason:
                description: reason says why the node is needed, for others to read.
                maxLength: 1024
                type: string
              requester:
                description: requester names the tool or the person to ask about this request.
                maxLength: 253
                type: string
            required:
            - nodeName
            type: object
          status:
            description: status says whether the node may be worked on. Refit writes it.
            properties:
              conditions:
                description: |-
                  conditions summarize the object. Ready: an UpdateBudget is valid and in force, or
                  a MaintenanceRequest's node is drained and may be worked on. Overdue: a
                  MaintenanceRequest has had its node for longer than spec.expectedDuration.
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
              grant:
                description: grant is the ID of the request's grant in the UpdateLedger, once it has one.
                type: string
              observedGeneration:
                description: observedGeneration is the generation of the spec that this status describes.
                format: int64
                type: integer
              observedUID:
                description: |-
                  observedUID is the UID of the object that this status describes. It keeps a
                  status from reaching a later object of the same name.
                type: string
              stamp:
                description: |-
                  stamp is for Refit's own use. It keeps an older status from overwriting a newer
                  one.
                properties:
                  sequence:
                    description: sequence increases with each status that the same leader computes.
                    format: int64
                    type: integer
                  term:
                    description: term increases each time that a scheduler becomes the leader.
                    format: int64
                    type: integer
                required:
                - sequence
                - term
                type: object
            type: object
        required:
        - spec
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
  name: nodehistories.refit.dev
  labels:
    app.kubernetes.io/name: refit
spec:
  group: refit.dev
  names:
    kind: NodeHistory
    listKind: NodeHistoryList
    plural: nodehistories
    singular: nodehistory
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.index.since
      name: Complete-Since
      type: string
    - jsonPath: .spec.index.written
      name: Written
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          NodeHistory is one part of Refit's record of deleted nodes and of all update attempts. The
          commands refit history, refit report and refit compliance read it. The one named current has
          the newest records and lists the others, which never change. Only the status writer writes it.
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
            description: spec is the record itself.
            properties:
              index:
                description: |-
                  index says which period the record covers, and lists its older parts. Only the object
                  named current has it.
                properties:
                  droppedFor:
                    description: |-
                      droppedFor is Age or Size if records from before that time were dropped. It is absent if
                      the record began then.
                    type: string
                  gaps:
                    description: gaps are the periods in which nothing was recorded, oldest first.
                    items:
                      description: HistoryGap is a period in which nothing was recorded.
                      properties:
                        from:
                          description: from is the start of the period.
                          format: date-time
                          type: string
                        until:
                          description: until is its end.
                          format: date-time
                          type: string
                      required:
                      - from
                      - until
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  parts:
                    description: parts are the other NodeHistory objects, oldest first.
                    items:
                      description: HistoryPart describes one of the older NodeHistory objects.
                      properties:
                        bytes:
                          description: bytes is the stored size of its records.
                          format: int32
                          type: integer
                        name:
                          description: name is the object's name.
                          type: string
                        until:
                          description: until is the time of its newest deletion or attempt.
                          format: date-time
                          type: string
                      required:
                      - bytes
                      - name
                      - until
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  since:
                    description: since is the time from which the record is complete, apart from its gaps.
                    format: date-time
                    type: string
                  written:
                    description: written is when the status writer last wrote this object. It does so about once an hour, or more often.
                    format: date-time
                    type: string
                required:
                - since
                - written
                type: object
              present:
                description: |-
                  present has the last known facts of each node in the cluster, in the same format. It shows
                  which nodes were deleted while Refit was not running. Only the object named current has it.
                format: byte
                type: string
              records:
                description: |-
                  records has a line of JSON for each node that was deleted or finished an attempt, compressed
                  with gzip. One node may have records in several objects.
                format: byte
                type: string
            type: object
        required:
        - spec
        type: object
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
    {{- if $.Values.compatibility.brupopShortName }}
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
                description: bootID is the host's current boot ID, as its Node reports it.
                type: string
              compliance:
                description: compliance says what the node lacks, since when, and by when it must have it.
                properties:
                  due:
                    description: due is when the first of the policy's deadlines ends for this node.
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
                    description: lastPatched is when Refit last completed an update of the node.
                    format: date-time
                    type: string
                  list:
                    description: list identifies the host's updates and advisories in its group's UpdateCatalog.
                    type: string
                  needsReboot:
                    description: needsReboot is true if the host has installed an update, and does not run it yet.
                    type: boolean
                  since:
                    description: 'since says when those updates were first offered: the oldest of each severity.'
                    properties:
                      critical:
                        description: critical is for security updates that are rated Critical.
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
                        description: other is for all other updates, such as a new OS version.
                        format: date-time
                        type: string
                      security:
                        description: security is for security updates without a rating, as on Debian and Ubuntu.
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
                      description: from is the version that the node ran before the attempt.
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
                      description: policy is the UpdatePolicy under which the attempt ran.
                      type: string
                    reason:
                      description: reason is a CamelCase identifier for the outcome.
                      type: string
                    rebooted:
                      description: rebooted is true if the host restarted during the attempt.
                      type: boolean
                    request:
                      description: request is the MaintenanceRequest that the node was drained for, if any.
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
                          description: reboot is the time from that decision until the node reported a new boot ID.
                          format: int32
                          type: integer
                        restore:
                          description: restore is the time that it took to uncordon the node.
                          format: int32
                          type: integer
                        settle:
                          description: settle is the time from the uncordon until the evicted workloads had recovered.
                          format: int32
                          type: integer
                        verify:
                          description: verify is the time from the new boot ID until the node was healthy.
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
                description: kernel is the release of the running kernel, as the Node reports it.
                type: string
              message:
                description: |-
                  message explains the reason, and names what to look at. The command refit why
                  adds what to do.
                type: string
              os:
                description: os is the name of the operating system, as the Node reports it.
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
                    description: missingSince is when the agent first saw the one of them that has waited longest.
                    format: date-time
                    type: string
                  noWayBack:
                    description: noWayBack says why the host's last update cannot be rolled back.
                    type: string
                  previous:
                    description: previous is the version to which refit rollback can take the host back.
                    type: string
                  security:
                    description: security counts the missing updates that fix a vulnerability.
                    format: int32
                    type: integer
                  securitySince:
                    description: securitySince is when the agent first saw the one of them that has waited longest.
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
                description: reason is a CamelCase identifier for why the node is in this phase.
                type: string
              selfUpdate:
                description: selfUpdate is set if the host also patches or reboots itself.
                properties:
                  disableCommand:
                    description: disableCommand turns them off, when run as root on the host.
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
                    description: sequence increases with each status that the same leader computes.
                    format: int64
                    type: integer
                  term:
                    description: term increases each time that a scheduler becomes the leader.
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
  name: patchsets.refit.dev
  labels:
    app.kubernetes.io/name: refit
spec:
  group: refit.dev
  names:
    categories:
    - refit
    kind: PatchSet
    listKind: PatchSetList
    plural: patchsets
    singular: patchset
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .spec.group
      name: Hosts
      type: string
    - jsonPath: .spec.updates
      name: Updates
      type: string
    - jsonPath: .spec.changes
      name: Changes
      type: integer
    - jsonPath: .spec.securityChanges
      name: Security
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          PatchSet is a frozen list of package versions for the hosts of one distribution,
          release and architecture. It is their version: a rollout installs it, and a policy
          can pin or deny it. Refit makes patch sets from what the hosts' own repositories
          offer, and deletes those that are no longer needed.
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
            description: spec is the content of the set. It cannot be changed.
            properties:
              advisories:
                description: |-
                  advisories are the distribution's notices about the changes. The repositories of
                  Debian and Ubuntu carry none.
                items:
                  description: Advisory is a distribution's notice of a security update.
                  properties:
                    cves:
                      description: cves are the vulnerabilities that it fixes.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    id:
                      description: id is the distribution's name for it.
                      type: string
                    packages:
                      description: packages names the set's packages that it covers.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    severity:
                      description: severity is the distribution's rating, such as Important.
                      type: string
                  required:
                  - id
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              advisoriesAbridged:
                description: advisoriesAbridged is true if the oldest advisories were left out for their size.
                type: boolean
              changes:
                description: changes counts the packages that some host was missing when the set was made.
                format: int32
                type: integer
              exclude:
                description: exclude is their spec.packages.exclude, sorted.
                items:
                  description: PackagePattern is the name of a package, in which * stands for any text.
                  maxLength: 128
                  type: string
                  x-kubernetes-validations:
                  - message: must be a package's name without a version, in which * stands for any text, such as nvidia-*
                    rule: self.matches('^[A-Za-z0-9*][A-Za-z0-9*._+-]*$')
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              group:
                description: |-
                  group identifies the hosts that the set is for: their driver, their distribution
                  and its release, and their architecture.
                type: string
              includeKubernetes:
                description: includeKubernetes is their spec.packages.includeKubernetes.
                type: boolean
              packages:
                description: |-
                  packages are the versions that a host must have to run this set, sorted by name. A
                  host upgrades those that it has installed, and takes the others only if an upgrade
                  depends on them.
                items:
                  description: PatchedPackage is one package of a patch set.
                  properties:
                    arch:
                      description: arch is its architecture, in the package manager's spelling.
                      type: string
                    carried:
                      description: |-
                        carried is true if the version comes from an earlier set, and no host was missing
                        it when this set was made.
                      type: boolean
                    name:
                      description: name is the package's name.
                      type: string
                    new:
                      description: new is true if the package is installed only because an update depends on it.
                      type: boolean
                    noWayBack:
                      description: |-
                        noWayBack is true if some host could not roll this update back, since the version
                        that it has is neither kept there nor served any more.
                      type: boolean
                    reboot:
                      description: reboot is true if the update takes effect only with a reboot.
                      type: boolean
                    security:
                      description: security is true if the update fixes a vulnerability.
                      type: boolean
                    unconfirmed:
                      description: |-
                        unconfirmed is true if only one host was offered the version. A host that is offered
                        no update of the package then skips it.
                      type: boolean
                    version:
                      description: version is the version to install.
                      type: string
                  required:
                  - arch
                  - name
                  - version
                  type: object
                maxItems: 1500
                type: array
                x-kubernetes-list-type: atomic
              release:
                description: release is the release of Amazon Linux that the packages come from.
                type: string
              securityChanges:
                description: securityChanges counts those of them that fix a vulnerability.
                format: int32
                type: integer
              updates:
                description: updates is the spec.packages.updates of the policies that the set is for.
                enum:
                - Security
                - All
                type: string
              version:
                description: |-
                  version names the set among those of its group: the day on which it was made and
                  a counter, such as 2027.1.3-1. On Amazon Linux, the release takes the day's place.
                type: string
            required:
            - changes
            - group
            - securityChanges
            - updates
            - version
            type: object
            x-kubernetes-validations:
            - message: 'a PatchSet cannot be changed: to leave a package out, add it to the policy''s spec.packages.exclude'
              rule: self == oldSelf
        required:
        - spec
        type: object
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
  name: promotionrecords.refit.dev
  labels:
    app.kubernetes.io/name: refit
spec:
  group: refit.dev
  names:
    categories:
    - refit
    kind: PromotionRecord
    listKind: PromotionRecordList
    plural: promotionrecords
    singular: promotionrecord
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.policy
      name: Policy
      type: string
    - jsonPath: .spec.exported
      name: Exported
      type: date
    - jsonPath: .spec.validFor
      name: Valid-For
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          PromotionRecord says which versions a policy in another cluster has run, and for how
          long. The command refit export writes it. A policy follows it with spec.version.after.record.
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
            description: spec is the record itself.
            properties:
              exported:
                description: exported is when the record was written. The time since then counts for no version.
                format: date-time
                type: string
              policy:
                description: policy is the name of the UpdatePolicy in the exporting cluster.
                maxLength: 253
                type: string
              validFor:
                description: |-
                  validFor is how long after that the record promotes anything. An old record could
                  not tell of a version that has been barred since. It defaults to 24h.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
              versions:
                description: versions are the last versions that the policy has run.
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
                      description: 'group identifies the hosts: their driver, OS variant and architecture.'
                      maxLength: 512
                      type: string
                    seconds:
                      description: seconds is how long the earlier periods lasted.
                      format: int32
                      minimum: 0
                      type: integer
                    since:
                      description: since is when the present period began. It is absent while the time does not count.
                      format: date-time
                      type: string
                    version:
                      description: version is the OS version, or the name of a patch set.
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
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
            required:
            - exported
            - policy
            type: object
        required:
        - spec
        type: object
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
  name: updatebudgets.refit.dev
  labels:
    app.kubernetes.io/name: refit
spec:
  group: refit.dev
  names:
    categories:
    - refit
    kind: UpdateBudget
    listKind: UpdateBudgetList
    plural: updatebudgets
    singular: updatebudget
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.unavailable
      name: Unavailable
      type: integer
    - jsonPath: .status.maxUnavailable
      name: Max-Unavailable
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          UpdateBudget limits how many nodes are out of service at once, across all
          UpdatePolicies and MaintenanceRequests. A node starts only if its policy's own budget
          and every UpdateBudget that selects it have room.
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
            description: spec is the limit. An empty spec allows one node of the whole cluster at a time.
            properties:
              maxUnavailable:
                anyOf:
                - type: integer
                - type: string
                default: 1
                description: |-
                  maxUnavailable is the maximum number of these nodes that may be out of service at
                  once. It is a count, or a percentage that is rounded down but never below 1. Nodes
                  that are not Ready, or that someone else cordoned, count too.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a count from 1, such as 3, or a percentage from 1% to 100%, such as 10%
                  rule: 'type(self) == int ? (self >= 1 && self <= 100000) : self.matches(''^([1-9][0-9]{0,4}|([1-9][0-9]?|100)%)$'')'
              nodeSelector:
                description: |-
                  nodeSelector selects the nodes that the budget covers, with or without a policy.
                  Omit it to select all nodes. Nodes labelled refit.dev/ignore are left out.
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
              topologyKey:
                description: |-
                  topologyKey is the key of a node label, such as topology.kubernetes.io/zone. Refit
                  takes these nodes out together only if they have the same value for it.
                maxLength: 317
                type: string
            type: object
          status:
            description: status says how much of the budget is in use. Refit writes it.
            properties:
              conditions:
                description: |-
                  conditions summarize the object. Ready: an UpdateBudget is valid and in force, or
                  a MaintenanceRequest's node is drained and may be worked on. Overdue: a
                  MaintenanceRequest has had its node for longer than spec.expectedDuration.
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
              maxUnavailable:
                description: maxUnavailable is spec.maxUnavailable as a count.
                format: int32
                type: integer
              nodes:
                description: nodes is the number of nodes that the budget covers.
                format: int32
                type: integer
              observedGeneration:
                description: observedGeneration is the generation of the spec that this status describes.
                format: int64
                type: integer
              observedUID:
                description: |-
                  observedUID is the UID of the object that this status describes. It keeps a
                  status from reaching a later object of the same name.
                type: string
              stamp:
                description: |-
                  stamp is for Refit's own use. It keeps an older status from overwriting a newer
                  one.
                properties:
                  sequence:
                    description: sequence increases with each status that the same leader computes.
                    format: int64
                    type: integer
                  term:
                    description: term increases each time that a scheduler becomes the leader.
                    format: int64
                    type: integer
                required:
                - sequence
                - term
                type: object
              unavailable:
                description: unavailable is how many of them are out of service, whoever took them out.
                format: int32
                type: integer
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
  name: updatecatalogs.refit.dev
  labels:
    app.kubernetes.io/name: refit
spec:
  group: refit.dev
  names:
    kind: UpdateCatalog
    listKind: UpdateCatalogList
    plural: updatecatalogs
    singular: updatecatalog
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.group
      name: Hosts
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          UpdateCatalog records which updates the hosts of one group have been offered, and when
          first. Deadlines count from those times, so a node that joins on an old image does not
          begin a new one. Only Refit's scheduler writes it.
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
            description: spec is the record itself.
            properties:
              advisories:
                description: advisories are the distribution's notices about them, oldest first.
                items:
                  description: OfferedAdvisory is a distribution's notice of a security update.
                  properties:
                    cves:
                      description: cves are the vulnerabilities that it fixes.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    firstOffered:
                      description: firstOffered is when Refit first saw a host that it applied to.
                      format: date-time
                      type: string
                    fixedBy:
                      description: fixedBy has, for each package that it covers, the oldest version that is known to hold the fix.
                      items:
                        description: PackageVersion is one version of one package.
                        properties:
                          name:
                            description: name is the package's name.
                            type: string
                          version:
                            description: version is in the package manager's spelling.
                            type: string
                        required:
                        - name
                        - version
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    id:
                      description: id is the distribution's name for it.
                      type: string
                    severity:
                      description: severity is the distribution's rating, such as Important.
                      type: string
                  required:
                  - firstOffered
                  - id
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              group:
                description: 'group identifies the hosts: their driver, OS variant and architecture.'
                type: string
              lists:
                description: lists say which of those the hosts with packages lack now. Hosts that are alike share one.
                items:
                  description: OfferedList is what some hosts lack.
                  properties:
                    abridged:
                      description: abridged is true if the hosts left out advisories for their size.
                      type: boolean
                    advisories:
                      description: advisories is the same for spec.advisories.
                      format: byte
                      type: string
                    id:
                      description: id is the status.compliance.list of their NodeUpdates.
                      type: string
                    updates:
                      description: updates is a big-endian number, whose bit N is set if they lack entry N of spec.updates.
                      format: byte
                      type: string
                  required:
                  - id
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              updates:
                description: updates are the updates that some host has been offered, oldest first.
                items:
                  description: OfferedUpdate is the update of one package, or of the whole operating system.
                  properties:
                    firstOffered:
                      description: firstOffered is when Refit first saw a host with this offer.
                      format: date-time
                      type: string
                    from:
                      description: from is the version of the package that the host had installed.
                      type: string
                    held:
                      description: held is true if the host would not install it, as because of a hold of its owner's.
                      type: boolean
                    outdatedSince:
                      description: outdatedSince is when the first of the package's versions after from was offered.
                      format: date-time
                      type: string
                    package:
                      description: package is the package's name. It is absent for a new version of the operating system.
                      type: string
                    securitySince:
                      description: |-
                        securitySince is the same for the versions that fix a vulnerability. It is absent if
                        this update fixes none.
                      format: date-time
                      type: string
                    to:
                      description: to is the version that it was offered.
                      type: string
                  required:
                  - firstOffered
                  - to
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            required:
            - group
            type: object
        required:
        - spec
        type: object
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
            description: spec is the record itself. Only Refit's scheduler writes it.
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
                      description: attempts is the number of consecutive attempts that ended for this reason.
                      format: int32
                      type: integer
                    message:
                      description: message explains the outcome.
                      type: string
                    node:
                      description: node is the Node's name.
                      type: string
                    nodeUID:
                      description: nodeUID distinguishes the Node from a later one with the same name.
                      type: string
                    obstacle:
                      description: obstacle records what blocked the drain. If that changes, the wait ends early.
                      properties:
                        budgets:
                          description: budgets are the PodDisruptionBudgets that allowed no eviction.
                          items:
                            description: BudgetSeen identifies a PodDisruptionBudget as it was when it blocked a drain.
                            properties:
                              generation:
                                description: generation is the PodDisruptionBudget's metadata.generation.
                                format: int64
                                type: integer
                              namespace:
                                description: namespace is the PodDisruptionBudget's namespace.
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
                          description: room is how many nodes could accept pods at that time.
                          format: int32
                          type: integer
                      required:
                      - room
                      type: object
                    reason:
                      description: reason is a CamelCase identifier for the outcome.
                      type: string
                    request:
                      description: request is the UID of the MaintenanceRequest that the attempts were for, if any.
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
                description: bars lists the releases that no policy may install, because pods failed on them.
                items:
                  description: Bar stops every policy from installing a release on which pods failed.
                  properties:
                    group:
                      description: |-
                        group identifies the hosts that the bar applies to: their driver, OS variant and
                        architecture.
                      type: string
                    policy:
                      description: policy is the UpdatePolicy under which the release failed.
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
                  description: BudgetRecord is the scheduler's stored state for one UpdateBudget.
                  properties:
                    domain:
                      description: domain is the value of its topologyKey on the last node that started.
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
                description: grants has one entry for each node that Refit may have out of service now.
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
                        description: DaemonSetBaseline is a DaemonSet whose pod must be ready again after the reboot.
                        properties:
                          name:
                            description: name is the DaemonSet's namespace/name.
                            type: string
                          revision:
                            description: revision identifies the pod template that ran on the node.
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
                      description: detaching is true while the drain waits for volumes to detach.
                      type: boolean
                    drained:
                      description: drained is when the last pod left a witness node.
                      format: date-time
                      type: string
                    emptied:
                      description: emptied is when the drain finished and reboot.delay began.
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
                      description: from is the version that the node ran before the reboot.
                      type: string
                    group:
                      description: |-
                        group identifies the rollout that the grant belongs to, among those of its
                        policy.
                      type: string
                    hooks:
                      description: hooks are the policy's hooks for each node, as they were when the grant was made.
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
                                description: credentials is the prefix of keys in the Secret refit-gates.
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
                                description: cronJob is the name of a suspended CronJob, whose jobTemplate the Job is made from.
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
                            description: runs counts how often the hook has started. Only a rollback or a retry starts one again.
                            format: int32
                            type: integer
                          started:
                            description: started is when the hook started, while it is Running.
                            format: date-time
                            type: string
                          state:
                            description: state is Running, Passed or Failed. It is empty if the hook has yet to run.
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
                      description: labels are the policy's nodeLabels as they were when the grant was made.
                      items:
                        description: GrantLabel is a Node label that a grant changes.
                        properties:
                          after:
                            description: after is the value to set when the node returns to service.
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
                      description: nodeUID distinguishes the Node from a later one with the same name.
                      type: string
                    obstacle:
                      description: obstacle records what kept the drain from finishing.
                      properties:
                        budgets:
                          description: budgets are the PodDisruptionBudgets that allowed no eviction.
                          items:
                            description: BudgetSeen identifies a PodDisruptionBudget as it was when it blocked a drain.
                            properties:
                              generation:
                                description: generation is the PodDisruptionBudget's metadata.generation.
                                format: int64
                                type: integer
                              namespace:
                                description: namespace is the PodDisruptionBudget's namespace.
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
                          description: room is how many nodes could accept pods at that time.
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
                      description: request is the MaintenanceRequest that the grant is for.
                      properties:
                        name:
                          description: name is the MaintenanceRequest's name.
                          type: string
                        overdue:
                          description: overdue is true once it has had the node for longer than it expected.
                          type: boolean
                        uid:
                          description: uid distinguishes it from a later one with the same name.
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
                          description: reboot is the time from that decision until the node reported a new boot ID.
                          format: int32
                          type: integer
                        restore:
                          description: restore is the time that it took to uncordon the node.
                          format: int32
                          type: integer
                        settle:
                          description: settle is the time from the uncordon until the evicted workloads had recovered.
                          format: int32
                          type: integer
                        verify:
                          description: verify is the time from the new boot ID until the node was healthy.
                          format: int32
                          type: integer
                      type: object
                    settled:
                      description: settled is when the workloads had recovered and budget.gap began.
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
                      description: spareRoom is the wait for an autoscaler's room (see the policy's drain.spareRoom).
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
                        description: StaticPodBaseline is a static pod that must be ready again after the reboot.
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
                      description: surge is the wait for replacement pods (see the policy's drain.surge).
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
                      description: tested is true once pods have reached an updated node while this witness waited.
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
                          description: mustFinish is the time spent waiting for pods that must finish.
                          format: int32
                          type: integer
                        volumes:
                          description: volumes is the time spent waiting for volumes to detach.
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
                        description: WorkloadBaseline is how healthy a workload was before a drain.
                        properties:
                          failing:
                            description: failing is how many pods of that revision were already failing.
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
                            description: revision identifies the pod template that ran on the node.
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
                      description: from is the version that the node ran before its update.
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
                                description: credentials is the prefix of keys in the Secret refit-gates.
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
                                description: cronJob is the name of a suspended CronJob, whose jobTemplate the Job is made from.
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
                            description: runs counts how often the hook has started. Only a rollback or a retry starts one again.
                            format: int32
                            type: integer
                          started:
                            description: started is when the hook started, while it is Running.
                            format: date-time
                            type: string
                          state:
                            description: state is Running, Passed or Failed. It is empty if the hook has yet to run.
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
                      description: node is the name of the grant's Node. It is empty for a rollout.
                      type: string
                    policy:
                      description: policy is the UpdatePolicy that the hooks come from.
                      type: string
                    result:
                      description: result is how the update or the rollout ended. The closing hooks run once it is set.
                      type: string
                    target:
                      description: target is the version that the update or the rollout installs.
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
                description: overrides has the UpdateOverrides that are in force, and the last that ended.
                items:
                  description: OverrideRecord is an override that is in force, or was.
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
                      description: by is who asks. It must be your user name, as kubectl auth whoami shows it.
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
                      - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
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
                description: policies has each policy's rollouts, and its halt if there is one.
                items:
                  description: PolicyRecord is the scheduler's stored state for one policy.
                  properties:
                    approved:
                      description: approved is the last value of the policy's spec.approve that Refit handled.
                      maxLength: 64
                      type: string
                    deleted:
                      description: |-
                        deleted is when the policy was deleted. The record stays for an hour, and for as
                        long as it has a halt, since a sync from Git may create the policy again.
                      format: date-time
                      type: string
                    domain:
                      description: domain is the value of budget.topologyKey on the last node that started.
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
                            description: from is the version that the rollout's first node ran before its update.
                            type: string
                          group:
                            description: |-
                              group identifies the hosts that the rollout covers: their driver and, if the
                              driver has versions, their OS variant and architecture.
                            type: string
                          nodeSeconds:
                            description: nodeSeconds is how many seconds the update of its most recent node took.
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
                            description: updated is the number of nodes that the rollout updated.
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
                      description: resumed is the last value of the policy's spec.resume that Refit handled.
                      maxLength: 64
                      type: string
                    returns:
                      description: |-
                        returns counts the nodes that have returned to service. Each return restarts the
                        holdFor time of the policy's gates.
                      format: int64
                      type: integer
                    rollouts:
                      description: rollouts has the current or last rollout of each group of similar hosts.
                      items:
                        description: Rollout is the update of one group of a policy's hosts to one version.
                        properties:
                          approved:
                            description: |-
                              approved is true once a person has let the rollout continue after its canary
                              nodes.
                            type: boolean
                          drainSeconds:
                            description: drainSeconds is how many seconds the drain of its most recent node took.
                            format: int32
                            type: integer
                          evictions:
                            description: |-
                              evictions are the pods that the drainer may evict now, outside any drain: for a
                              suspect's trial, or because they fail on a bad release.
                            items:
                              description: Eviction names a pod that Refit evicts from a node that it does not drain.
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
                            description: finished is when the rollout's last node was done.
                            format: date-time
                            type: string
                          firstGrant:
                            description: |-
                              firstGrant is when the rollout's first node started. Nodes that join the cluster
                              later wait for the next rollout.
                            format: date-time
                            type: string
                          from:
                            description: from is the version that the rollout's first node ran before its update.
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
                                  description: updated is how many nodes the rollout had updated by then.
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
                            description: nodeSeconds is how many seconds the update of its most recent node took.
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
                              description: Suspect is something that was well, and has failed on an updated node.
                              properties:
                                detail:
                                  description: |-
                                    detail names the failing pod, or the node's conditions or probes, or says why
                                    the gate is closed.
                                  type: string
                                dismissed:
                                  description: dismissed is true if a person has resumed the policy in spite of it.
                                  type: boolean
                                failedElsewhere:
                                  description: failedElsewhere counts how often it also failed on nodes that are not updated.
                                  format: int32
                                  type: integer
                                failedOn:
                                  description: failedOn lists the node of each lasting failure, since a pod last passed a retrial.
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
                                  description: node is the updated node on which it failed last.
                                  type: string
                                ranAt:
                                  description: ranAt is when the last of those ran. Only a later failure counts against the release.
                                  format: date-time
                                  type: string
                                ranOn:
                                  description: ranOn lists the node of each control that ran well in that time.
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
                                  description: recoveries counts how often it has ended by itself.
                                  format: int32
                                  type: integer
                                reported:
                                  description: reported is true once the suspicion has lasted long enough to tell a person.
                                  type: boolean
                                revision:
                                  description: revision identifies the workload's pod template.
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
                                  description: trial is the pod that this stage moves to another node.
                                  properties:
                                    after:
                                      description: after is when the template's newest pod had been created. Only later pods count.
                                      format: date-time
                                      type: string
                                    began:
                                      description: began is when the nodes' taints were in place.
                                      format: date-time
                                      type: string
                                    evicted:
                                      description: |-
                                        evicted is the pod that is evicted, so that its controller creates a new one.
                                        It is absent for a Job, which creates new pods by itself.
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
                                  required:
                                  - after
                                  - began
                                  type: object
                                wellSince:
                                  description: wellSince is when the failure was last seen to end.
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
                            description: target is the one version that the rollout installs.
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
                              description: WatchedWorkload is a workload whose pods a rollout has evicted.
                              properties:
                                failing:
                                  description: failing is how many pods of that revision were already failing.
                                  format: int32
                                  type: integer
                                moved:
                                  description: moved is when the node that its pod was evicted from returned to service.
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
                                  description: revision identifies the pod template that ran on the node.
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
                            description: 'group identifies the hosts: their driver, OS variant and architecture.'
                            maxLength: 512
                            type: string
                          seconds:
                            description: seconds is how long the earlier periods lasted.
                            format: int32
                            minimum: 0
                            type: integer
                          since:
                            description: since is when the present period began. It is absent while the time does not count.
                            format: date-time
                            type: string
                          version:
                            description: version is the OS version, or the name of a patch set.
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
                      description: nodeUID is the UID of the Node that the requests were for.
                      type: string
                    reboot:
                      description: reboot is the last value of spec.reboot that Refit handled.
                      maxLength: 64
                      type: string
                    retry:
                      description: retry is the last value of spec.retry that Refit handled.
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
                      description: firstSeen is when a host was first offered the version.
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    controller-gen.kubebuilder.io/version: v0.23.0
  name: updateoverrides.refit.dev
  labels:
    app.kubernetes.io/name: refit
spec:
  group: refit.dev
  names:
    categories:
    - refit
    kind: UpdateOverride
    listKind: UpdateOverrideList
    plural: updateoverrides
    singular: updateoverride
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.policy
      name: Policy
      type: string
    - jsonPath: .spec.node
      name: Node
      type: string
    - jsonPath: .spec.by
      name: By
      type: string
    - jsonPath: .spec.for
      name: For
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          UpdateOverride is one thing that a person does to a rollout, such as a pause or a
          rollback. It is kept apart from the UpdatePolicy, so that a sync from Git cannot
          undo it. Do not keep it in Git. Refit deletes it once it has ended, and deleting
          it ends it.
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
            description: spec says what to do, who asks for it, and why. It cannot be changed.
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
                description: by is who asks. It must be your user name, as kubectl auth whoami shows it.
                maxLength: 253
                type: string
              for:
                description: |-
                  for is how long the override lasts, from its creation. Omit it from a Pause or a
                  Hold to keep that in force until someone ends it.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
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
              to:
                description: |-
                  to is the version that a Rollback takes the nodes back to. It takes the place of
                  the policy's version.pin.
                maxLength: 64
                pattern: ^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$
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
            type: object
            x-kubernetes-validations:
            - message: 'an UpdateOverride cannot be changed: create another, and delete this one'
              rule: self == oldSelf
            - message: a Hold needs a node, and no other action takes one
              rule: has(self.node) == (self.action == 'Hold')
            - message: every action needs a policy, except Hold and End, which take none
              rule: has(self.policy) == !(self.action in ['Hold', 'End'])
            - message: for must be above zero, and only Pause, Hold and Expedite take it
              rule: '!has(self.__for__) || self.action in [''Pause'', ''Hold'', ''Expedite''] && duration(self.__for__) > duration(''0s'')'
            - message: an Expedite needs a reason, and a for of at most 168h
              rule: self.action != 'Expedite' || has(self.reason) && has(self.__for__) && duration(self.__for__) <= duration('168h')
            - message: a Rollback needs to, and the other versions that it leaves; no other action takes to or ignoreSchedule
              rule: 'self.action == ''Rollback'' ? has(self.to) && has(self.versions) && !(self.to in self.versions) : !has(self.to) && !has(self.ignoreSchedule)'
            - message: only Resume takes liftBar
              rule: '!has(self.liftBar) || self.action == ''Resume'''
            - message: only a Rollback, and a Resume with liftBar, take versions
              rule: '!has(self.versions) || self.action == ''Rollback'' || has(self.liftBar) && self.liftBar'
            - message: an End needs overrides, and no other action takes them
              rule: has(self.overrides) == (self.action == 'End')
        required:
        - spec
        type: object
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
          UpdatePolicy says which nodes Refit updates, to which OS version, when, and how
          many at once. Refit updates no node until a policy selects it. An empty spec is
          a safe policy for the whole cluster: one node at a time, at any hour.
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
            description: spec is the desired behaviour. Every field is optional.
            properties:
              approve:
                description: |-
                  approve lets a rollout continue that waits for approval after its canary nodes
                  (see canary.requireApproval). The value is a request ID: Refit acts once on each
                  value, and never again on one that it has seen.
                maxLength: 64
                type: string
              budget:
                default: {}
                description: budget limits how many of the policy's nodes are out of service at once.
                properties:
                  gap:
                    description: |-
                      gap is how long a node still counts against maxUnavailable after it is back in
                      service. Use it to leave time between one node and the next.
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
                      maxUnavailable is the maximum number of this policy's nodes that may be out of
                      service at once. It is a count, or a percentage that is rounded down but never
                      below 1. Nodes that are not Ready, or that someone else cordoned, count too.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be a count from 1, such as 3, or a percentage from 1% to 100%, such as 10%; to start nothing, set paused: true'
                      rule: 'type(self) == int ? (self >= 1 && self <= 100000) : self.matches(''^([1-9][0-9]{0,4}|([1-9][0-9]?|100)%)$'')'
                  topologyKey:
                    description: |-
                      topologyKey is the key of a node label, such as topology.kubernetes.io/zone.
                      Within this policy, Refit updates nodes together only if they have the same
                      value for it: for example, one zone at a time.
                    maxLength: 317
                    type: string
                type: object
              canary:
                default: {}
                description: |-
                  canary tests each release on a few nodes, with real pods, before Refit updates
                  the rest.
                properties:
                  nodes:
                    default: 1
                    description: |-
                      nodes is how many nodes are updated first, as canaries. After them, the number
                      of nodes that update at once doubles with each wave, up to
                      budget.maxUnavailable. 0 means no canaries, no soak, and the full budget from
                      the start.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  requireApproval:
                    description: |-
                      requireApproval stops each rollout after its canary nodes, until someone runs
                      refit approve or changes spec.approve.
                    type: boolean
                  soak:
                    default: 10m
                    description: |-
                      soak is how long evicted pods must run without failing on updated nodes before
                      the rollout continues. To put real pods on the canaries, Refit may drain one
                      more node and delay its reboot until the soak passes. 0s skips the soak.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                type: object
              deadline:
                description: |-
                  deadline is how long a node may lack an update, counted from when a host of its
                  kind was first offered it, such as 30d. Nodes nearest their deadline go first, and
                  the conditions DeadlineAtRisk and Overdue warn of it. It overrides nothing: windows,
                  budgets, pins and halts still apply. Omit it for no deadline.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a length of time such as 30d, 72h or 1d12h
                  rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
              deadlineBySeverity:
                description: deadlineBySeverity gives security updates deadlines of their own.
                properties:
                  critical:
                    description: critical is for updates that are rated Critical.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a length of time such as 30d, 72h or 1d12h
                      rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
                  important:
                    description: important is for those rated Important or High.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a length of time such as 30d, 72h or 1d12h
                      rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
                  low:
                    description: low is for those rated Low.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a length of time such as 30d, 72h or 1d12h
                      rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
                  moderate:
                    description: moderate is for those rated Moderate or Medium.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a length of time such as 30d, 72h or 1d12h
                      rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
                  security:
                    description: security is for all other security updates, such as those of Debian and Ubuntu.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a length of time such as 30d, 72h or 1d12h
                      rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
                type: object
              drain:
                default: {}
                description: drain controls how pods are moved off a node before its reboot.
                properties:
                  delay:
                    description: |-
                      delay is how long to wait between the cordon and the first eviction. It runs at
                      the same time as loadBalancerDelay.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  deletePastBudget:
                    description: |-
                      deletePastBudget selects pods that Refit may delete in violation of their
                      PodDisruptionBudget. It does so only after timeout has run out and all other
                      pods have left.
                    items:
                      description: PodMatch selects the pods that match all of its fields.
                      properties:
                        namespaces:
                          description: |-
                            namespaces limits the match to pods in these namespaces. Omit it for all
                            namespaces.
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          description: selector limits the match to pods with these labels. Omit it for any labels.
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
                      evictLast selects pods that are evicted after all others, such as a storage pod
                      whose PodDisruptionBudget allows an eviction only once the other pods have left.
                      It is not needed if a custom resource owns the pod or its PodDisruptionBudget.
                    items:
                      description: PodMatch selects the pods that match all of its fields.
                      properties:
                        namespaces:
                          description: |-
                            namespaces limits the match to pods in these namespaces. Omit it for all
                            namespaces.
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          description: selector limits the match to pods with these labels. Omit it for any labels.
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
                      evictOwnerless selects pods that may be evicted even though they have no
                      controller to create them again. Any other pod without a controller blocks the
                      drain of its node.
                    items:
                      description: PodMatch selects the pods that match all of its fields.
                      properties:
                        namespaces:
                          description: |-
                            namespaces limits the match to pods in these namespaces. Omit it for all
                            namespaces.
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          description: selector limits the match to pods with these labels. Omit it for any labels.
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
                    description: |-
                      gracePeriod overrides the terminationGracePeriodSeconds of each evicted pod.
                      Omit it to use each pod's own.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  loadBalancerDelay:
                    description: |-
                      loadBalancerDelay, if above zero, makes Refit exclude the node from external
                      load balancers and wait this long before the first eviction.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  mustFinish:
                    default: {}
                    description: |-
                      mustFinish selects pods that Refit does not evict, but waits for until they
                      finish, such as batch jobs.
                    properties:
                      keepCordoned:
                        description: |-
                          keepCordoned keeps a node cordoned if the window closes while it waits for these
                          pods, so that no new pod lands on it. Nothing is evicted until the next window
                          opens. The timeout keeps running.
                        type: boolean
                      pods:
                        description: |-
                          pods selects the pods to wait for. Pods annotated karpenter.sh/do-not-disrupt
                          are always waited for. During the wait the node is cordoned, and none of its
                          pods is evicted.
                        items:
                          description: PodMatch selects the pods that match all of its fields.
                          properties:
                            namespaces:
                              description: |-
                                namespaces limits the match to pods in these namespaces. Omit it for all
                                namespaces.
                              items:
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            selector:
                              description: selector limits the match to pods with these labels. Omit it for any labels.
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
                          timeout is how long to wait for these pods. drain.timeout starts only after this
                          wait. When it runs out, Refit uncordons the node and tries again later.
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
                      pendingTaint controls the PreferNoSchedule taint refit.dev/update-pending, which
                      Refit puts on nodes that are waiting for their update so that evicted pods
                      prefer updated nodes. It defaults to true. With false, a pod may be moved
                      several times in one rollout.
                    type: boolean
                  podSelector:
                    description: |-
                      podSelector limits the drain to the pods that it selects. All other pods stay on
                      the node through its reboot. Omit it to drain every pod.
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
                  spareRoom:
                    description: spareRoom has an autoscaler add room for a node's pods before any of them is evicted.
                    properties:
                      namespace:
                        description: |-
                          namespace is where the placeholder pods are created. An administrator must bind the
                          ClusterRole refit-spare-room there. It cannot be Refit's own namespace.
                        maxLength: 63
                        minLength: 1
                        type: string
                      timeout:
                        description: |-
                          timeout is how long to wait for the room. After that the drain goes on without it.
                          drain.timeout starts only after this wait. It defaults to 10m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be above zero, such as 10m
                          rule: self.matches('[1-9]')
                        - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                          rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    required:
                    - namespace
                    type: object
                  stuckPodTimeout:
                    description: |-
                      stuckPodTimeout is how long to wait for a pod that is still terminating after
                      its grace period. After that, the drain continues without it. Omit it to wait
                      for every pod.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  surge:
                    description: |-
                      surge selects pods of Deployments whose replacement must be ready before they are
                      evicted. The Deployment is not changed, so this works under an HPA and GitOps. If a
                      replacement is not ready within half of timeout, the pod is evicted as usual, as far
                      as its PodDisruptionBudget allows. An administrator must bind the ClusterRole
                      refit-surge in each of their namespaces.
                    items:
                      description: PodMatch selects the pods that match all of its fields.
                      properties:
                        namespaces:
                          description: |-
                            namespaces limits the match to pods in these namespaces. Omit it for all
                            namespaces.
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          description: selector limits the match to pods with these labels. Omit it for any labels.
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
                    default: 15m
                    description: |-
                      timeout is how long pods have to leave the node. When it runs out, Refit
                      uncordons the node without rebooting it, and tries again later.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero, such as 15m
                      rule: self.matches('[1-9]')
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  volumeTimeout:
                    description: |-
                      volumeTimeout is how long to wait for volumes to detach once the pods have left.
                      When it runs out, the node reboots anyway, with a warning. It defaults to 2m, or
                      to timeout if that is shorter.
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
                  gates are checks of things outside Refit, such as Prometheus alerts. All of them
                  must be open (passing) before a node is drained, and again before it reboots. A
                  gate that cannot be checked counts as closed. A closed gate never keeps a node
                  from returning to service.
                items:
                  description: |-
                    Gate is a check of something outside Refit that must pass before a node is
                    disrupted. A gate that passes is called open, and one that does not is closed.
                  properties:
                    alertmanagerAlerts:
                      description: |-
                        alertmanagerAlerts closes the gate while Alertmanager has an alert that is
                        neither silenced nor inhibited. Refit's own silences do not count.
                      properties:
                        credentials:
                          description: |-
                            credentials is the prefix of this server's keys in the Secret refit-gates, in
                            Refit's namespace. With the value NAME, Refit reads NAME.token, or NAME.username
                            and NAME.password, and NAME.ca.crt. It sends them only to the URLs that NAME.url
                            lists. If a gate's credentials lack that key, they go only to the URLs with which
                            they were first used.
                          maxLength: 63
                          type: string
                        exclude:
                          description: |-
                            exclude lists the names of alerts that never close the gate, such as Watchdog.
                            Entries are regular expressions, as in include.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        include:
                          description: |-
                            include lists the names of the alerts that close the gate. Each entry is a
                            case-insensitive regular expression that must match the whole name, such as
                            Ceph.*. Omit it for all alerts.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        includePending:
                          description: |-
                            includePending makes pending alerts close the gate too. It applies only to
                            Prometheus.
                          type: boolean
                        matchers:
                          description: |-
                            matchers limits the gate to the alerts that meet all of these label
                            matchers, written as in Alertmanager, such as severity=~"warning|critical"
                            or namespace!="test". With before: [Proof], node=~"$updatedNodes" matches the
                            names of the updated nodes.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        proxy:
                          description: |-
                            proxy is the URL of a proxy for the requests to this server, such as
                            http://proxy.example.com:3128.
                          maxLength: 1024
                          type: string
                        tenant:
                          description: tenant is sent as the header X-Scope-OrgID, which Mimir and Cortex need.
                          maxLength: 512
                          type: string
                        url:
                          description: |-
                            url is the server's base URL, without /api, such as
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
                        before lists the steps that wait for this gate: Drain, Reboot or, if omitted,
                        both. Use [Drain] for anything that the drain itself degrades, such as
                        replicated storage. Proof makes the gate part of the release's proof: it must
                        be open from the start of the soak to the end of the rollout. A gate with
                        [Proof] alone can use the names of the updated nodes.
                      items:
                        description: GateMoment is a step of an update that can wait for a gate.
                        enum:
                        - Drain
                        - Reboot
                        - Proof
                        type: string
                      maxItems: 3
                      type: array
                      x-kubernetes-list-type: set
                    holdFor:
                      description: |-
                        holdFor is how long the gate must stay open without a break before a drain
                        starts. The time starts again whenever a node returns to service. It does not
                        apply to the check before a reboot, or to the proof.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                        rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    name:
                      description: name identifies the gate in the status of the nodes that wait for it.
                      maxLength: 63
                      minLength: 1
                      type: string
                    objects:
                      description: |-
                        objects opens the gate while a CEL expression is true for every selected
                        Kubernetes object.
                      properties:
                        apiVersion:
                          description: apiVersion is the API version of the objects, such as ceph.rook.io/v1.
                          maxLength: 317
                          type: string
                        expression:
                          description: |-
                            expression is a CEL expression that must be true for every selected object, such
                            as object.status.phase == 'Ready'. It can use the variables object and now
                            and, with before: [Proof], updatedNodes, which lists the updated nodes' names.
                          maxLength: 4096
                          type: string
                        kind:
                          description: kind is the kind of the objects, such as CephCluster. It cannot be Secret.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: 'must not be Secret: gates never read Secrets'
                            rule: '!self.matches(''^(?i)secrets?$'')'
                        name:
                          description: name limits the gate to objects with this name. Omit it for any name.
                          maxLength: 253
                          type: string
                        namespace:
                          description: |-
                            namespace limits the gate to objects in this namespace. Omit it for all
                            namespaces.
                          maxLength: 63
                          type: string
                        selector:
                          description: selector limits the gate to objects with these labels. Omit it for any labels.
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
                      description: |-
                        prometheusAlerts closes the gate while an alert is firing in Prometheus. Pending
                        alerts count only with includePending.
                      properties:
                        credentials:
                          description: |-
                            credentials is the prefix of this server's keys in the Secret refit-gates, in
                            Refit's namespace. With the value NAME, Refit reads NAME.token, or NAME.username
                            and NAME.password, and NAME.ca.crt. It sends them only to the URLs that NAME.url
                            lists. If a gate's credentials lack that key, they go only to the URLs with which
                            they were first used.
                          maxLength: 63
                          type: string
                        exclude:
                          description: |-
                            exclude lists the names of alerts that never close the gate, such as Watchdog.
                            Entries are regular expressions, as in include.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        include:
                          description: |-
                            include lists the names of the alerts that close the gate. Each entry is a
                            case-insensitive regular expression that must match the whole name, such as
                            Ceph.*. Omit it for all alerts.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        includePending:
                          description: |-
                            includePending makes pending alerts close the gate too. It applies only to
                            Prometheus.
                          type: boolean
                        matchers:
                          description: |-
                            matchers limits the gate to the alerts that meet all of these label
                            matchers, written as in Alertmanager, such as severity=~"warning|critical"
                            or namespace!="test". With before: [Proof], node=~"$updatedNodes" matches the
                            names of the updated nodes.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        proxy:
                          description: |-
                            proxy is the URL of a proxy for the requests to this server, such as
                            http://proxy.example.com:3128.
                          maxLength: 1024
                          type: string
                        tenant:
                          description: tenant is sent as the header X-Scope-OrgID, which Mimir and Cortex need.
                          maxLength: 512
                          type: string
                        url:
                          description: |-
                            url is the server's base URL, without /api, such as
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
                      description: |-
                        prometheusQuery opens the gate while every sample that a PromQL query returns is
                        1.
                      properties:
                        credentials:
                          description: |-
                            credentials is the prefix of this server's keys in the Secret refit-gates, in
                            Refit's namespace. With the value NAME, Refit reads NAME.token, or NAME.username
                            and NAME.password, and NAME.ca.crt. It sends them only to the URLs that NAME.url
                            lists. If a gate's credentials lack that key, they go only to the URLs with which
                            they were first used.
                          maxLength: 63
                          type: string
                        proxy:
                          description: |-
                            proxy is the URL of a proxy for the requests to this server, such as
                            http://proxy.example.com:3128.
                          maxLength: 1024
                          type: string
                        query:
                          description: |-
                            query is PromQL. The gate is open if it returns at least one sample and every
                            sample is 1. Use the bool modifier in comparisons, as in
                            sum(kafka_under_replicated) == bool 0. Without it, PromQL drops the series that
                            fail the comparison. With before: [Proof], node=~"$updatedNodes" matches the
                            names of the updated nodes.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        tenant:
                          description: tenant is sent as the header X-Scope-OrgID, which Mimir and Cortex need.
                          maxLength: 512
                          type: string
                        url:
                          description: |-
                            url is the server's base URL, without /api, such as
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
              hooks:
                description: |-
                  hooks are Jobs or HTTP calls that run before and after each node's drain, before
                  and after its uncordon, and around a rollout. Those of one point run in this order,
                  one at a time.
                items:
                  description: Hook is a Job or an HTTP call that runs at one point of an update or a rollout.
                  properties:
                    at:
                      description: |-
                        at is when the hook runs: BeforeDrain, AfterDrain, BeforeUncordon or AfterUncordon
                        for each node, and BeforeRollout or AfterRollout for the policy as a whole. Once a
                        BeforeDrain or AfterDrain hook has started, the BeforeUncordon and AfterUncordon
                        hooks run however the node's update ends. The same holds for AfterRollout.
                      enum:
                      - BeforeDrain
                      - AfterDrain
                      - BeforeUncordon
                      - AfterUncordon
                      - BeforeRollout
                      - AfterRollout
                      type: string
                    http:
                      description: http sends a POST request, and passes when that is answered with success.
                      properties:
                        credentials:
                          description: |-
                            credentials is the prefix of keys in the Secret refit-gates, as for a gate. The
                            Secret's key NAME.url must list the URL.
                          maxLength: 63
                          type: string
                        proxy:
                          description: proxy is the URL of a proxy for the request, such as http://proxy.example.com:3128.
                          maxLength: 1024
                          type: string
                        url:
                          description: url gets the request. Redirects are not followed.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL such as https://changes.example.com/refit, with no user, password or query; put credentials in the Secret refit-gates
                            rule: self.matches('^(?i)https?://[^/?#@ ]+(/[^?# ]*)?$')
                      required:
                      - url
                      type: object
                    job:
                      description: job runs a Job, and passes when that completes.
                      properties:
                        cronJob:
                          description: cronJob is the name of a suspended CronJob, whose jobTemplate the Job is made from.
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
                      description: |-
                        name identifies the hook in the status of the nodes that wait for it, and is the
                        value of its Job's label refit.dev/hook.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    onFailure:
                      description: |-
                        onFailure is Stop, the default, or Report. With Stop, a failure before the reboot
                        returns the node to service until a later attempt, and any other failure halts the
                        rollout. With Report, Refit publishes a warning and goes on.
                      enum:
                      - Stop
                      - Report
                      type: string
                    timeout:
                      description: timeout is how long the hook may take. After that it has failed. It defaults to 10m.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be above zero, such as 10m
                        rule: self.matches('[1-9]')
                      - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                        rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  required:
                  - at
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: must have exactly one of job and http
                    rule: has(self.job) != has(self.http)
                  - message: a rollout has no one node, so its hooks cannot use job.onNode
                    rule: '!(self.at in [''BeforeRollout'', ''AfterRollout''] && has(self.job) && has(self.job.onNode) && self.job.onNode)'
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                - at
                x-kubernetes-list-type: map
              nodeLabels:
                description: |-
                  nodeLabels are labels that Refit sets on a node during and after its update, for
                  other programs to act on.
                properties:
                  after:
                    additionalProperties:
                      type: string
                    description: |-
                      after are labels that Refit sets when the node returns to service. It does not
                      remove them.
                    maxProperties: 8
                    type: object
                  during:
                    additionalProperties:
                      type: string
                    description: |-
                      during are labels that Refit sets when it cordons the node. When it uncordons
                      the node, it restores their previous values.
                    maxProperties: 8
                    type: object
                type: object
              nodeSelector:
                description: |-
                  nodeSelector selects the nodes that this policy updates. Omit it to select all
                  nodes. Nodes labelled refit.dev/ignore, and nodes that cannot run Refit's agent,
                  are always left out. A node that two policies select is not updated.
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
              packages:
                description: |-
                  packages chooses the updates of hosts with the apt or dnf driver. Omit it to
                  install security updates, after a drain.
                properties:
                  exclude:
                    description: exclude lists packages that are never updated. In a name, * stands for any text.
                    items:
                      description: PackagePattern is the name of a package, in which * stands for any text.
                      maxLength: 128
                      type: string
                      x-kubernetes-validations:
                      - message: must be a package's name without a version, in which * stands for any text, such as nvidia-*
                        rule: self.matches('^[A-Za-z0-9*][A-Za-z0-9*._+-]*$')
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  includeKubernetes:
                    description: |-
                      includeKubernetes lets Refit update the kubelet, kubeadm, kubectl and the other
                      packages of Kubernetes itself. They are otherwise excluded.
                    type: boolean
                  newSetEvery:
                    description: |-
                      newSetEvery is the shortest time between two patch sets. Omit it for 24h. The
                      command refit expedite makes a new set at once.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  updates:
                    description: |-
                      updates is Security, for the updates that fix a vulnerability and those that they
                      depend on, or All. Omit it for Security.
                    enum:
                    - Security
                    - All
                    type: string
                  withoutDrain:
                    description: |-
                      withoutDrain lets a node install a patch set while it runs its pods, if none of
                      its packages needs a reboot. The canary, the budget, the schedule, the gates and
                      the health checks still apply.
                    type: boolean
                type: object
              paused:
                description: |-
                  paused stops Refit from starting on any further node, and uncordons the nodes
                  that it is draining. A node that is already rebooting finishes its update, and
                  failing pods are still moved off a release that has proved bad. If the policy is
                  in Git, use refit pause instead, which a sync does not undo.
                type: boolean
              reboot:
                default: {}
                description: reboot controls the restart of a drained node.
                properties:
                  delay:
                    description: delay is how long to wait between the end of the drain and the reboot.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  timeout:
                    default: 15m
                    description: |-
                      timeout is how long a node has to come back from its reboot. When it runs out,
                      the node becomes Failed, stays cordoned and halts the rollout.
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
                  resume lets a halted rollout continue, and allows a version again that this
                  policy barred as a bad release. The value is a request ID: Refit acts once on
                  each value, and never again on one that it has seen.
                maxLength: 64
                type: string
              schedule:
                description: schedule says when nodes may be drained and rebooted. Omit it to allow any time.
                properties:
                  clockChange:
                    description: |-
                      clockChange decides what a window's start or end means when daylight saving
                      skips or repeats that time. Such a time can be read with the UTC offset from
                      before or after the change: Earlier takes the earlier of the two instants, and
                      Later the later. Omit it for the rule described under timeZone.
                    enum:
                    - Earlier
                    - Later
                    type: string
                  freezes:
                    description: |-
                      freezes are periods in which no node is drained or rebooted, even during a
                      window.
                    items:
                      description: Freeze is a period in which no node is drained or rebooted.
                      properties:
                        from:
                          description: from is when the freeze begins, such as "2026-12-20T00:00:00Z".
                          maxLength: 40
                          type: string
                          x-kubernetes-validations:
                          - message: must be a date, a time and an offset, such as "2026-12-20T00:00:00Z" or "2026-12-20T00:00:00+01:00"
                            rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$')
                        reason:
                          description: reason is shown in the status of the nodes that wait for the freeze to end.
                          maxLength: 256
                          type: string
                        until:
                          description: |-
                            until is when the freeze ends, such as "2027-01-04T00:00:00+01:00". That instant
                            is not part of it.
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
                      runToEnd lets a rollout that is in progress during a window continue after the
                      window closes, until no node is waiting. A freeze still stops it.
                    type: boolean
                  timeZone:
                    description: |-
                      timeZone is the IANA time zone of the windows, such as Europe/Berlin. It
                      defaults to UTC. If daylight saving skips a window's start time, the window
                      opens when the clocks jump. If it repeats the start time, the window opens only
                      the first time.
                    maxLength: 64
                    type: string
                  windows:
                    description: |-
                      windows are the maintenance windows in which nodes may be drained and rebooted.
                      Windows that overlap or touch count as one. Omit them to allow any time.
                    items:
                      description: |-
                        Window is a recurring maintenance window. Either start or cron says when it
                        opens, and either duration or end says when it closes.
                      properties:
                        cron:
                          description: |-
                            cron says when the window opens, in the five-field format of a CronJob's
                            schedule, such as "0 3 1 * *". Use it in place of start.
                          maxLength: 512
                          type: string
                        days:
                          description: |-
                            days are the weekdays on which the window opens. It may stay open past midnight.
                            Omit them for every day. If cron is set too, both must match.
                          items:
                            description: |-
                              Weekday is the English name of a day, or at least its first two letters, in any
                              case: Sat, sat, Saturday.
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
                            duration is how long the window stays open, in elapsed time, such as 6h. It is
                            required unless end is set. The maximum is 8784h (a year).
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                            rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                        end:
                          description: |-
                            end is the time of day at which the window closes, such as "04:00" or "24:00".
                            If it is not later than start, it falls on the next day. Use it with start, in
                            place of duration.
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
                            weeksOfMonth limits days to certain occurrences in each month. With days [Tue],
                            2 means the second Tuesday and -1 the last. Omit it for every week.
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
              silences:
                description: |-
                  silences lists the Alertmanagers in which Refit silences a node's own alerts while
                  the node is out of service.
                items:
                  description: |-
                    Silence has an Alertmanager silence a node's own alerts while the node is out of
                    service. The silence ends at once if the node fails or the rollout halts.
                  properties:
                    credentials:
                      description: |-
                        credentials is the prefix of this server's keys in the Secret refit-gates, in
                        Refit's namespace. With the value NAME, Refit reads NAME.token, or NAME.username
                        and NAME.password, and NAME.ca.crt. It sends them only to the URLs that NAME.url
                        lists. If a gate's credentials lack that key, they go only to the URLs with which
                        they were first used.
                      maxLength: 63
                      type: string
                    lapsesAfter:
                      description: |-
                        lapsesAfter is how long the silence lasts if Refit stops renewing it. It defaults
                        to 5m, and is at most 1h.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be above zero, such as 5m
                        rule: self.matches('[1-9]')
                      - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                        rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    matchers:
                      description: |-
                        matchers limits the silence to the alerts that also meet all of these label
                        matchers, written as in Alertmanager, such as cluster="prod".
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    nodeLabels:
                      description: |-
                        nodeLabels are the alert labels that name a node. An alert is silenced if one of
                        them holds the node's name or one of its addresses, with or without a port. It
                        defaults to [node, instance].
                      items:
                        maxLength: 128
                        type: string
                      maxItems: 8
                      type: array
                      x-kubernetes-list-type: atomic
                    proxy:
                      description: |-
                        proxy is the URL of a proxy for the requests to this server, such as
                        http://proxy.example.com:3128.
                      maxLength: 1024
                      type: string
                    tenant:
                      description: tenant is sent as the header X-Scope-OrgID, which Mimir and Cortex need.
                      maxLength: 512
                      type: string
                    url:
                      description: |-
                        url is the server's base URL, without /api, such as
                        http://prometheus.monitoring.svc:9090. Redirects are not followed.
                      maxLength: 1024
                      type: string
                      x-kubernetes-validations:
                      - message: must be a URL such as http://prometheus.monitoring.svc:9090, with no user, password or query; put those in the Secret refit-gates
                        rule: self.matches('^(?i)https?://[^/?#@ ]+(/[^?# ]*)?$')
                  required:
                  - url
                  type: object
                maxItems: 4
                type: array
                x-kubernetes-list-type: atomic
              verify:
                default: {}
                description: verify controls the health checks that follow the reboot.
                properties:
                  timeout:
                    default: 10m
                    description: |-
                      timeout is how long a rebooted node has to become healthy. The workloads that
                      were evicted from it then have the same time again to recover. When it runs out,
                      the node becomes Failed and halts the rollout.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero, such as 15m
                      rule: self.matches('[1-9]')
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                type: object
              version:
                description: version chooses the OS version to install. Omit it to follow the newest release.
                properties:
                  after:
                    description: |-
                      after lets the policy take only a version that another policy has run for some
                      time. It applies to a pinned version too, but never to a way back.
                    properties:
                      for:
                        description: |-
                          for is how long that policy must have run the version after the end of its rollout,
                          such as 72h. Omit it to follow as soon as that rollout has ended.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                          rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      policy:
                        description: policy is the name of an UpdatePolicy in this cluster.
                        maxLength: 253
                        minLength: 1
                        type: string
                      record:
                        description: |-
                          record is the name of a PromotionRecord, which stands for a policy in another
                          cluster.
                        maxLength: 253
                        minLength: 1
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: must have exactly one of policy and record
                      rule: has(self.policy) != has(self.record)
                  autoRollback:
                    description: |-
                      autoRollback returns a node to its previous version if the new release fails on
                      it and its agent still responds. The rollout stays halted.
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
                      minAge is how long Refit waits after it first sees a new version before it
                      installs it, such as 72h. It does not apply to a pinned version.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  pin:
                    description: |-
                      pin is the exact version to run, such as 1.31.0. It may be older than the
                      running version, and it overrides a version lock set on the host. Omit it to
                      follow the newest release.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must be one whole version, such as 1.31.0; omit it to follow the newest release
                      rule: self == '' || self.matches('^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$')
                type: object
            type: object
          status:
            description: status reports the progress of the policy's updates. Refit writes it.
            properties:
              compliance:
                description: compliance counts them by whether they have the updates that they should.
                properties:
                  atRisk:
                    description: atRisk is how many of the nodes that are not overdue are expected to miss their deadline.
                    format: int32
                    type: integer
                  compliant:
                    description: compliant is the number of nodes that lack nothing.
                    format: int32
                    type: integer
                  installedNotRunning:
                    description: installedNotRunning is the number of nodes whose update needs a reboot.
                    format: int32
                    type: integer
                  nextDue:
                    description: nextDue is the earliest deadline of any node. It is in the past while a node is overdue.
                    format: date-time
                    type: string
                  overdue:
                    description: overdue is the number of nodes that are past a deadline.
                    format: int32
                    type: integer
                  pending:
                    description: pending is the number of nodes that lack an update, and are not past a deadline.
                    format: int32
                    type: integer
                  unknown:
                    description: unknown is the number of nodes that could not be checked.
                    format: int32
                    type: integer
                required:
                - atRisk
                - compliant
                - installedNotRunning
                - overdue
                - pending
                - unknown
                type: object
              conditions:
                description: |-
                  conditions summarize the policy. Ready: the spec is valid and in force.
                  Progressing: nodes are being updated; if not, the reason says why. Halted: a
                  failure has stopped the rollout. Stalled: the policy is halted or invalid, which
                  Flux reads as failed. Suspect: something fails on an updated node, and the cause
                  is not known yet. FallingBehind: the rollout will not fit into one window.
                  NewNodesOutdated: nodes are joining the cluster on an old version. Overdue: a node
                  is past its deadline. DeadlineAtRisk: a node is expected to miss it.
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
                description: |-
                  nextWindows are the next periods in which the schedule allows updates, including
                  the current one.
                items:
                  description: Opening is a period in which a schedule allows updates.
                  properties:
                    end:
                      description: end is when the period ends. It is absent if the schedule does not close again.
                      format: date-time
                      type: string
                    start:
                      description: |-
                        start is when the period begins. It is absent if the schedule was never closed
                        before it.
                      format: date-time
                      type: string
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              nodes:
                description: nodes counts the policy's nodes by what they are doing.
                properties:
                  blocked:
                    description: |-
                      blocked is the number of nodes that need an update which something prevents. The
                      rollout continues with the other nodes.
                    format: int32
                    type: integer
                  failed:
                    description: |-
                      failed is the number of nodes whose update failed. Any such node halts the
                      rollout.
                    format: int32
                    type: integer
                  total:
                    description: total is the number of nodes that the policy covers.
                    format: int32
                    type: integer
                  unknown:
                    description: unknown is the number of nodes that could not be checked for updates.
                    format: int32
                    type: integer
                  upToDate:
                    description: upToDate is the number of nodes that were checked and need no update.
                    format: int32
                    type: integer
                  updating:
                    description: |-
                      updating is the number of nodes between the start of their drain and their
                      return to service.
                    format: int32
                    type: integer
                  waiting:
                    description: |-
                      waiting is the number of nodes that are downloading an update or waiting to
                      start it.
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
              overrides:
                description: |-
                  overrides lists what people have done to steer the policy and its nodes: first
                  what is in force, oldest first, and then what ended last, newest first.
                items:
                  description: OverrideRecord is an override that is in force, or was.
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
                      description: by is who asks. It must be your user name, as kubectl auth whoami shows it.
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
                      - message: must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h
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
              progress:
                description: |-
                  progress is the number of up-to-date nodes out of all the policy's nodes, such
                  as 3/9.
                type: string
              rollouts:
                description: |-
                  rollouts lists the rollouts in progress, then the last ten that ended, newest
                  first. A rollout brings one group of similar hosts to one version.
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
                      description: from is the version that the rollout's first node ran before its update.
                      type: string
                    group:
                      description: |-
                        group identifies the hosts that the rollout covers: their driver and, if the
                        driver has versions, their OS variant and architecture.
                      type: string
                    nodeSeconds:
                      description: nodeSeconds is how many seconds the update of its most recent node took.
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
                      description: updated is the number of nodes that the rollout updated.
                      format: int32
                      type: integer
                  required:
                  - group
                  - started
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              stamp:
                description: |-
                  stamp is for Refit's own use. It keeps an older status from overwriting a newer
                  one.
                properties:
                  sequence:
                    description: sequence increases with each status that the same leader computes.
                    format: int64
                    type: integer
                  term:
                    description: term increases each time that a scheduler becomes the leader.
                    format: int64
                    type: integer
                required:
                - sequence
                - term
                type: object
              target:
                description: |-
                  target is the version of the current rollout, or else of the last one. If OS
                  variants have different targets, it lists each.
                type: string
              versionsRun:
                description: |-
                  versionsRun says how long the policy's hosts have run their last versions, newest
                  first. Policies that follow this one with spec.version.after go by it.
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
                      description: 'group identifies the hosts: their driver, OS variant and architecture.'
                      maxLength: 512
                      type: string
                    seconds:
                      description: seconds is how long the earlier periods lasted.
                      format: int32
                      minimum: 0
                      type: integer
                    since:
                      description: since is when the present period began. It is absent while the time does not count.
                      format: date-time
                      type: string
                    version:
                      description: version is the OS version, or the name of a patch set.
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
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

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
            description: spec holds your overrides for this node. Refit never writes
              it.
            properties:
              hold:
                description: hold keeps this node from being updated, and ends a drain
                  that has begun.
                type: boolean
              ignoreSchedule:
                description: ignoreSchedule lets the reboot asked for in spec.reboot
                  pass over windows and freezes.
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
                description: bootID is the host's present boot, as its Node reports
                  it.
                type: string
              conditions:
                description: conditions are UpToDate, Updating and Failed.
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
                description: driver is how the agent updates this host.
                type: string
              history:
                description: history lists the node's last attempts, newest first.
                items:
                  description: Attempt records one time that a node held a slot, or
                    was rebooted by something else.
                  properties:
                    finished:
                      description: finished is when the slot was freed.
                      format: date-time
                      type: string
                    from:
                      description: from is the version before.
                      type: string
                    grant:
                      description: grant is the ID under which the attempt ran. Events
                        carry it too.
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
                      description: rebooted is set if the host restarted during the
                        attempt.
                      type: boolean
                    seconds:
                      description: seconds divides the time from started to finished
                        among the steps.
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
                description: message says the same for people, and names what to look
                  at.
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

---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: maintenancerequests.refit.dev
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
                - message: must be a duration in hours, minutes or seconds, such as
                    90s, 15m, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
              ignoreSchedule:
                description: |-
                  ignoreSchedule lets the drain start outside the windows of the node's policy, and
                  during its freezes.
                type: boolean
              nodeName:
                description: nodeName is the name of the Node to borrow. It cannot
                  be changed.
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
                description: requester names the tool or the person to ask about this
                  request.
                maxLength: 253
                type: string
            required:
            - nodeName
            type: object
          status:
            description: status says whether the node may be worked on. Refit writes
              it.
            properties:
              conditions:
                description: |-
                  conditions summarize the object. Ready: an UpdateBudget is valid and in force, or
                  a MaintenanceRequest's node is drained and may be worked on. Overdue: a
                  MaintenanceRequest has had its node for longer than spec.expectedDuration.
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
              grant:
                description: grant is the ID of the request's grant in the UpdateLedger,
                  once it has one.
                type: string
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

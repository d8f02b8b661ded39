---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: updatebudgets.refit.dev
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
            description: spec is the limit. An empty spec allows one node of the whole
              cluster at a time.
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
                - message: must be a count from 1, such as 3, or a percentage from
                    1% to 100%, such as 10%
                  rule: 'type(self) == int ? (self >= 1 && self <= 100000) : self.matches(''^([1-9][0-9]{0,4}|([1-9][0-9]?|100)%)$'')'
              nodeSelector:
                description: |-
                  nodeSelector selects the nodes that the budget covers, with or without a policy.
                  Omit it to select all nodes. Nodes labelled refit.dev/ignore are left out.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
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
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    e.operator in [''In'', ''NotIn'', ''Exists'', ''DoesNotExist''])'
              topologyKey:
                description: |-
                  topologyKey is the key of a node label, such as topology.kubernetes.io/zone. Refit
                  takes these nodes out together only if they have the same value for it.
                maxLength: 317
                type: string
            type: object
          status:
            description: status says how much of the budget is in use. Refit writes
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
              maxUnavailable:
                description: maxUnavailable is spec.maxUnavailable as a count.
                format: int32
                type: integer
              nodes:
                description: nodes is the number of nodes that the budget covers.
                format: int32
                type: integer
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
              unavailable:
                description: unavailable is how many of them are out of service, whoever
                  took them out.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

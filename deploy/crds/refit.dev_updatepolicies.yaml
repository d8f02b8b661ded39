---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: updatepolicies.refit.dev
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
                description: budget limits how many of the policy's nodes are out
                  of service at once.
                properties:
                  gap:
                    description: |-
                      gap is how long a node still counts against maxUnavailable after it is back in
                      service. Use it to leave time between one node and the next.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                    - message: 'must be a count from 1, such as 3, or a percentage
                        from 1% to 100%, such as 10%; to start nothing, set paused:
                        true'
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                description: deadlineBySeverity gives security updates deadlines of
                  their own.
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
                    description: security is for all other security updates, such
                      as those of Debian and Ubuntu.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a length of time such as 30d, 72h or 1d12h
                      rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
                type: object
              drain:
                default: {}
                description: drain controls how pods are moved off a node before its
                  reboot.
                properties:
                  delay:
                    description: |-
                      delay is how long to wait between the cordon and the first eviction. It runs at
                      the same time as loadBalancerDelay.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  deletePastBudget:
                    description: |-
                      deletePastBudget selects pods that Refit may delete in violation of their
                      PodDisruptionBudget. It does so only after timeout has run out and all other
                      pods have left.
                    items:
                      description: PodMatch selects the pods that match all of its
                        fields.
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
                          description: selector limits the match to pods with these
                            labels. Omit it for any labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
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
                      - message: 'must have namespaces or a selector, such as {namespaces:
                          [batch]}; selector: {} picks every pod'
                        rule: has(self.namespaces) && size(self.namespaces) > 0 ||
                          has(self.selector)
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  evictLast:
                    description: |-
                      evictLast selects pods that are evicted after all others, such as a storage pod
                      whose PodDisruptionBudget allows an eviction only once the other pods have left.
                      It is not needed if a custom resource owns the pod or its PodDisruptionBudget.
                    items:
                      description: PodMatch selects the pods that match all of its
                        fields.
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
                          description: selector limits the match to pods with these
                            labels. Omit it for any labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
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
                      - message: 'must have namespaces or a selector, such as {namespaces:
                          [batch]}; selector: {} picks every pod'
                        rule: has(self.namespaces) && size(self.namespaces) > 0 ||
                          has(self.selector)
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  evictOwnerless:
                    description: |-
                      evictOwnerless selects pods that may be evicted even though they have no
                      controller to create them again. Any other pod without a controller blocks the
                      drain of its node.
                    items:
                      description: PodMatch selects the pods that match all of its
                        fields.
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
                          description: selector limits the match to pods with these
                            labels. Omit it for any labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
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
                      - message: 'must have namespaces or a selector, such as {namespaces:
                          [batch]}; selector: {} picks every pod'
                        rule: has(self.namespaces) && size(self.namespaces) > 0 ||
                          has(self.selector)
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  loadBalancerDelay:
                    description: |-
                      loadBalancerDelay, if above zero, makes Refit exclude the node from external
                      load balancers and wait this long before the first eviction.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                          description: PodMatch selects the pods that match all of
                            its fields.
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
                              description: selector limits the match to pods with
                                these labels. Omit it for any labels.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                          - message: 'must have namespaces or a selector, such as
                              {namespaces: [batch]}; selector: {} picks every pod'
                            rule: has(self.namespaces) && size(self.namespaces) >
                              0 || has(self.selector)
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
                        - message: must be a duration in hours, minutes or seconds,
                            such as 90s, 15m, 1h30m or 72h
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
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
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
                    description: spareRoom has an autoscaler add room for a node's
                      pods before any of them is evicted.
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
                        - message: must be a duration in hours, minutes or seconds,
                            such as 90s, 15m, 1h30m or 72h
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  surge:
                    description: |-
                      surge selects pods of Deployments whose replacement must be ready before they are
                      evicted. The Deployment is not changed, so this works under an HPA and GitOps. If a
                      replacement is not ready within half of timeout, the pod is evicted as usual, as far
                      as its PodDisruptionBudget allows. An administrator must bind the ClusterRole
                      refit-surge in each of their namespaces.
                    items:
                      description: PodMatch selects the pods that match all of its
                        fields.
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
                          description: selector limits the match to pods with these
                            labels. Omit it for any labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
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
                      - message: 'must have namespaces or a selector, such as {namespaces:
                          [batch]}; selector: {} picks every pod'
                        rule: has(self.namespaces) && size(self.namespaces) > 0 ||
                          has(self.selector)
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                          description: tenant is sent as the header X-Scope-OrgID,
                            which Mimir and Cortex need.
                          maxLength: 512
                          type: string
                        url:
                          description: |-
                            url is the server's base URL, without /api, such as
                            http://prometheus.monitoring.svc:9090. Redirects are not followed.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL such as http://prometheus.monitoring.svc:9090,
                              with no user, password or query; put those in the Secret
                              refit-gates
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
                        description: GateMoment is a step of an update that can wait
                          for a gate.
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
                      - message: must be a duration in hours, minutes or seconds,
                          such as 90s, 15m, 1h30m or 72h
                        rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    name:
                      description: name identifies the gate in the status of the nodes
                        that wait for it.
                      maxLength: 63
                      minLength: 1
                      type: string
                    objects:
                      description: |-
                        objects opens the gate while a CEL expression is true for every selected
                        Kubernetes object.
                      properties:
                        apiVersion:
                          description: apiVersion is the API version of the objects,
                            such as ceph.rook.io/v1.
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
                          description: kind is the kind of the objects, such as CephCluster.
                            It cannot be Secret.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: 'must not be Secret: gates never read Secrets'
                            rule: '!self.matches(''^(?i)secrets?$'')'
                        name:
                          description: name limits the gate to objects with this name.
                            Omit it for any name.
                          maxLength: 253
                          type: string
                        namespace:
                          description: |-
                            namespace limits the gate to objects in this namespace. Omit it for all
                            namespaces.
                          maxLength: 63
                          type: string
                        selector:
                          description: selector limits the gate to objects with these
                            labels. Omit it for any labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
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
                          description: tenant is sent as the header X-Scope-OrgID,
                            which Mimir and Cortex need.
                          maxLength: 512
                          type: string
                        url:
                          description: |-
                            url is the server's base URL, without /api, such as
                            http://prometheus.monitoring.svc:9090. Redirects are not followed.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL such as http://prometheus.monitoring.svc:9090,
                              with no user, password or query; put those in the Secret
                              refit-gates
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
                          description: tenant is sent as the header X-Scope-OrgID,
                            which Mimir and Cortex need.
                          maxLength: 512
                          type: string
                        url:
                          description: |-
                            url is the server's base URL, without /api, such as
                            http://prometheus.monitoring.svc:9090. Redirects are not followed.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL such as http://prometheus.monitoring.svc:9090,
                              with no user, password or query; put those in the Secret
                              refit-gates
                            rule: self.matches('^(?i)https?://[^/?#@ ]+(/[^?# ]*)?$')
                      required:
                      - query
                      - url
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: must have exactly one of prometheusAlerts, prometheusQuery,
                      alertmanagerAlerts and objects
                    rule: '(has(self.prometheusAlerts) ? 1 : 0) + (has(self.prometheusQuery)
                      ? 1 : 0) + (has(self.alertmanagerAlerts) ? 1 : 0) + (has(self.objects)
                      ? 1 : 0) == 1'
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
                  description: Hook is a Job or an HTTP call that runs at one point
                    of an update or a rollout.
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
                      description: http sends a POST request, and passes when that
                        is answered with success.
                      properties:
                        credentials:
                          description: |-
                            credentials is the prefix of keys in the Secret refit-gates, as for a gate. The
                            Secret's key NAME.url must list the URL.
                          maxLength: 63
                          type: string
                        proxy:
                          description: proxy is the URL of a proxy for the request,
                            such as http://proxy.example.com:3128.
                          maxLength: 1024
                          type: string
                        url:
                          description: url gets the request. Redirects are not followed.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL such as https://changes.example.com/refit,
                              with no user, password or query; put credentials in
                              the Secret refit-gates
                            rule: self.matches('^(?i)https?://[^/?#@ ]+(/[^?# ]*)?$')
                      required:
                      - url
                      type: object
                    job:
                      description: job runs a Job, and passes when that completes.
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
                      description: timeout is how long the hook may take. After that
                        it has failed. It defaults to 10m.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be above zero, such as 10m
                        rule: self.matches('[1-9]')
                      - message: must be a duration in hours, minutes or seconds,
                          such as 90s, 15m, 1h30m or 72h
                        rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  required:
                  - at
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: must have exactly one of job and http
                    rule: has(self.job) != has(self.http)
                  - message: a rollout has no one node, so its hooks cannot use job.onNode
                    rule: '!(self.at in [''BeforeRollout'', ''AfterRollout''] && has(self.job)
                      && has(self.job.onNode) && self.job.onNode)'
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
              packages:
                description: |-
                  packages chooses the updates of hosts with the apt or dnf driver. Omit it to
                  install security updates, after a drain.
                properties:
                  exclude:
                    description: exclude lists packages that are never updated. In
                      a name, * stands for any text.
                    items:
                      description: PackagePattern is the name of a package, in which
                        * stands for any text.
                      maxLength: 128
                      type: string
                      x-kubernetes-validations:
                      - message: must be a package's name without a version, in which
                          * stands for any text, such as nvidia-*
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                    description: delay is how long to wait between the end of the
                      drain and the reboot.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                description: schedule says when nodes may be drained and rebooted.
                  Omit it to allow any time.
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
                      description: Freeze is a period in which no node is drained
                        or rebooted.
                      properties:
                        from:
                          description: from is when the freeze begins, such as "2026-12-20T00:00:00Z".
                          maxLength: 40
                          type: string
                          x-kubernetes-validations:
                          - message: must be a date, a time and an offset, such as
                              "2026-12-20T00:00:00Z" or "2026-12-20T00:00:00+01:00"
                            rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$')
                        reason:
                          description: reason is shown in the status of the nodes
                            that wait for the freeze to end.
                          maxLength: 256
                          type: string
                        until:
                          description: |-
                            until is when the freeze ends, such as "2027-01-04T00:00:00+01:00". That instant
                            is not part of it.
                          maxLength: 40
                          type: string
                          x-kubernetes-validations:
                          - message: must be a date, a time and an offset, such as
                              "2026-12-20T00:00:00Z" or "2026-12-20T00:00:00+01:00"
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
                              rule: size(self) >= 2 && ['monday', 'tuesday', 'wednesday',
                                'thursday', 'friday', 'saturday', 'sunday'].exists(d,
                                d.startsWith(self.lowerAscii()))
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
                          - message: must be a duration in hours, minutes or seconds,
                              such as 90s, 15m, 1h30m or 72h
                            rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                        end:
                          description: |-
                            end is the time of day at which the window closes, such as "04:00" or "24:00".
                            If it is not later than start, it falls on the next day. Use it with start, in
                            place of duration.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a time of day from "00:00" to "24:00",
                              such as "04:00"
                            rule: self.matches('^(([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?|24:00(:00)?)$')
                        start:
                          description: start is the time of day at which the window
                            opens, such as "22:00" or "22:00:30".
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a time of day from "00:00" to "23:59:59",
                              such as "22:00"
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
                          - message: a week must be 1 to 5, or -1 for the last, such
                              as [2] or [1, -1]
                            rule: self.all(w, w in [1, 2, 3, 4, 5, -1])
                      type: object
                      x-kubernetes-validations:
                      - message: 'a window needs a duration, such as {cron: "0 3 1
                          * *", duration: 2h}, or an end, such as {days: [Sat], start:
                          "22:00", end: "04:00"}'
                        rule: has(self.duration) || has(self.end)
                      - message: 'an end needs a start and no duration, such as {days:
                          [Sat], start: "22:00", end: "04:00"}'
                        rule: '!has(self.end) || has(self.start) && !has(self.duration)'
                      - message: 'a window needs either a start or a cron, such as
                          {days: [Sat], start: "22:00", duration: 6h} or {cron: "0
                          3 1 * *", duration: 2h}'
                        rule: has(self.start) != has(self.cron)
                      - message: 'weeksOfMonth needs days, such as {days: [Tue], weeksOfMonth:
                          [2], start: "01:30", duration: 3h}'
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
                      - message: must be a duration in hours, minutes or seconds,
                          such as 90s, 15m, 1h30m or 72h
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
                      description: tenant is sent as the header X-Scope-OrgID, which
                        Mimir and Cortex need.
                      maxLength: 512
                      type: string
                    url:
                      description: |-
                        url is the server's base URL, without /api, such as
                        http://prometheus.monitoring.svc:9090. Redirects are not followed.
                      maxLength: 1024
                      type: string
                      x-kubernetes-validations:
                      - message: must be a URL such as http://prometheus.monitoring.svc:9090,
                          with no user, password or query; put those in the Secret
                          refit-gates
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                type: object
              version:
                description: version chooses the OS version to install. Omit it to
                  follow the newest release.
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
                        - message: must be a duration in hours, minutes or seconds,
                            such as 90s, 15m, 1h30m or 72h
                          rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      policy:
                        description: policy is the name of an UpdatePolicy in this
                          cluster.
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  pin:
                    description: |-
                      pin is the exact version to run, such as 1.31.0. It may be older than the
                      running version, and it overrides a version lock set on the host. Omit it to
                      follow the newest release.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must be one whole version, such as 1.31.0; omit it
                        to follow the newest release
                      rule: self == '' || self.matches('^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$')
                type: object
            type: object
          status:
            description: status reports the progress of the policy's updates. Refit
              writes it.
            properties:
              compliance:
                description: compliance counts them by whether they have the updates
                  that they should.
                properties:
                  atRisk:
                    description: atRisk is how many of the nodes that are not overdue
                      are expected to miss their deadline.
                    format: int32
                    type: integer
                  compliant:
                    description: compliant is the number of nodes that lack nothing.
                    format: int32
                    type: integer
                  installedNotRunning:
                    description: installedNotRunning is the number of nodes whose
                      update needs a reboot.
                    format: int32
                    type: integer
                  nextDue:
                    description: nextDue is the earliest deadline of any node. It
                      is in the past while a node is overdue.
                    format: date-time
                    type: string
                  overdue:
                    description: overdue is the number of nodes that are past a deadline.
                    format: int32
                    type: integer
                  pending:
                    description: pending is the number of nodes that lack an update,
                      and are not past a deadline.
                    format: int32
                    type: integer
                  unknown:
                    description: unknown is the number of nodes that could not be
                      checked.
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
              nextWindows:
                description: |-
                  nextWindows are the next periods in which the schedule allows updates, including
                  the current one.
                items:
                  description: Opening is a period in which a schedule allows updates.
                  properties:
                    end:
                      description: end is when the period ends. It is absent if the
                        schedule does not close again.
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
                    description: unknown is the number of nodes that could not be
                      checked for updates.
                    format: int32
                    type: integer
                  upToDate:
                    description: upToDate is the number of nodes that were checked
                      and need no update.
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
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              overrides:
                description: |-
                  overrides lists what people have done to steer the policy and its nodes: first
                  what is in force, oldest first, and then what ended last, newest first.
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
                      description: from is the version that the rollout's first node
                        ran before its update.
                      type: string
                    group:
                      description: |-
                        group identifies the hosts that the rollout covers: their driver and, if the
                        driver has versions, their OS variant and architecture.
                      type: string
                    nodeSeconds:
                      description: nodeSeconds is how many seconds the update of its
                        most recent node took.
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
                      description: 'group identifies the hosts: their driver, OS variant
                        and architecture.'
                      maxLength: 512
                      type: string
                    seconds:
                      description: seconds is how long the earlier periods lasted.
                      format: int32
                      minimum: 0
                      type: integer
                    since:
                      description: since is when the present period began. It is absent
                        while the time does not count.
                      format: date-time
                      type: string
                    version:
                      description: version is the OS version, or the name of a patch
                        set.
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

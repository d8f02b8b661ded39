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
                    description: gap is how long a node keeps its place in the budget
                      after it is back in service.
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
                      maxUnavailable is the most nodes of this policy that may be out of
                      service at once: a count, or a percentage that rounds down to at least 1.
                      Nodes that are not ready, or that someone else cordoned, count too.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be a count from 1, such as 3, or a percentage
                        from 1% to 100%, such as 10%; to start nothing, set paused:
                        true'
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
                    description: requireApproval stops each rollout after its canaries,
                      until spec.approve changes.
                    type: boolean
                  soak:
                    default: 10m
                    description: |-
                      soak is how long pods that Refit moved must run well on updated nodes
                      before the release counts as proven. 0s skips the proof.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  deletePastBudget:
                    description: |-
                      deletePastBudget allows deleting these pods, in breach of their
                      PodDisruptionBudget, once the timeout has run out and all other pods have left.
                    items:
                      description: PodMatch picks the pods that meet all of its fields.
                      properties:
                        namespaces:
                          description: namespaces are where the pods are. Omit it
                            for any.
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          description: selector picks pods by their labels. Omit it
                            for any.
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
                      evictLast names pods that are evicted after all others, such as a storage
                      pod whose PodDisruptionBudget opens only then. It is not needed if a
                      custom resource owns the pod or its budget.
                    items:
                      description: PodMatch picks the pods that meet all of its fields.
                      properties:
                        namespaces:
                          description: namespaces are where the pods are. Omit it
                            for any.
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          description: selector picks pods by their labels. Omit it
                            for any.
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
                      evictOwnerless allows evicting these pods although no controller would
                      create them again. Any other such pod blocks its node.
                    items:
                      description: PodMatch picks the pods that meet all of its fields.
                      properties:
                        namespaces:
                          description: namespaces are where the pods are. Omit it
                            for any.
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          description: selector picks pods by their labels. Omit it
                            for any.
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
                    description: gracePeriod replaces each evicted pod's own terminationGracePeriodSeconds.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  loadBalancerDelay:
                    description: |-
                      loadBalancerDelay, if above zero, takes the node out of external load
                      balancers, and waits this long before the first eviction.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                          description: PodMatch picks the pods that meet all of its
                            fields.
                          properties:
                            namespaces:
                              description: namespaces are where the pods are. Omit
                                it for any.
                              items:
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            selector:
                              description: selector picks pods by their labels. Omit
                                it for any.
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
                          timeout is how long to wait for them, before drain.timeout starts. When
                          it runs out, the node returns to service and is tried again later.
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
                      pendingTaint, if false, keeps the PreferNoSchedule taint off the nodes that
                      wait for their turn. Pods may then be moved more than once in a rollout.
                    type: boolean
                  podSelector:
                    description: |-
                      podSelector limits the drain to these pods. All others stay on the node
                      through its reboot. Omit it for every pod.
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
                  stuckPodTimeout:
                    description: |-
                      stuckPodTimeout ends the wait for a pod that is still there this long
                      after its grace period. Omit it to wait for every pod.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                type: object
              gates:
                description: |-
                  gates must all be open before a node is drained, and before it reboots.
                  One that cannot be checked is closed. None keeps a node from returning to service.
                items:
                  description: Gate is a condition outside Refit that must hold before
                    a node is disrupted.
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
                          description: exclude lists, in the same way, alerts that
                            never count, such as Watchdog.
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
                          description: includePending also counts alerts that have
                            not yet fired. Only Prometheus has those.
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
                          description: tenant is sent as the header X-Scope-OrgID,
                            which Mimir and Cortex need.
                          maxLength: 512
                          type: string
                        url:
                          description: |-
                            url is where the server is, without /api, such as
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
                        before lists when the gate must be open: Drain, Reboot or, if omitted,
                        both. Use [Drain] for anything that the drain itself degrades, such as
                        replicated storage.
                      items:
                        description: GateMoment is a step of an update that a gate
                          can hold up.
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
                      - message: must be a duration in hours, minutes or seconds,
                          such as 90s, 15m, 1h30m or 72h
                        rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    name:
                      description: name shows in the status of the nodes that wait
                        for the gate.
                      maxLength: 63
                      minLength: 1
                      type: string
                    objects:
                      description: objects is open while a CEL expression is true
                        of some Kubernetes objects.
                      properties:
                        apiVersion:
                          description: apiVersion is that of the objects, such as
                            ceph.rook.io/v1.
                          maxLength: 317
                          type: string
                        expression:
                          description: |-
                            expression is CEL that must be true of each object, such as
                            object.status.phase == 'Ready'. Its variables are object and now.
                          maxLength: 4096
                          type: string
                        kind:
                          description: kind is that of the objects, such as CephCluster.
                            It cannot be Secret.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: 'must not be Secret: gates never read Secrets'
                            rule: '!self.matches(''^(?i)secrets?$'')'
                        name:
                          description: name picks objects by their name. Omit it for
                            any.
                          maxLength: 253
                          type: string
                        namespace:
                          description: namespace is where the objects are. Omit it
                            for any.
                          maxLength: 63
                          type: string
                        selector:
                          description: selector picks objects by their labels. Omit
                            it for any.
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
                      description: prometheusAlerts is closed while an alert is firing.
                        Pending alerts do not count.
                      properties:
                        credentials:
                          description: |-
                            credentials is a NAME that picks keys of the Secret refit-gates in Refit's
                            namespace: NAME.token, or NAME.username and NAME.password, and NAME.ca.crt.
                          maxLength: 63
                          type: string
                        exclude:
                          description: exclude lists, in the same way, alerts that
                            never count, such as Watchdog.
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
                          description: includePending also counts alerts that have
                            not yet fired. Only Prometheus has those.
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
                          description: tenant is sent as the header X-Scope-OrgID,
                            which Mimir and Cortex need.
                          maxLength: 512
                          type: string
                        url:
                          description: |-
                            url is where the server is, without /api, such as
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
                      description: prometheusQuery is open while a PromQL query returns
                        only ones.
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
                          description: tenant is sent as the header X-Scope-OrgID,
                            which Mimir and Cortex need.
                          maxLength: 512
                          type: string
                        url:
                          description: |-
                            url is where the server is, without /api, such as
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
              nodeLabels:
                description: nodeLabels are set on a node during and after its update.
                properties:
                  after:
                    additionalProperties:
                      type: string
                    description: after are set when the node returns to service, and
                      stay.
                    maxProperties: 8
                    type: object
                  during:
                    additionalProperties:
                      type: string
                    description: during are set with the cordon, and put back as they
                      were when it is lifted.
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
                    description: delay is the time between the end of the drain and
                      the reboot.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                type: object
              resume:
                description: |-
                  resume lifts a halt, and the bar on a bad release. Set it to any text
                  that it did not have before; each text is honoured once.
                maxLength: 64
                type: string
              schedule:
                description: schedule says when nodes may be drained and rebooted.
                  Omit it for any time.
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
                    description: freezes are times in which no node is drained or
                      rebooted, even in a window.
                    items:
                      description: Freeze is a time in which nothing is disrupted.
                      properties:
                        from:
                          description: from is its first instant, such as "2026-12-20T00:00:00Z".
                          maxLength: 40
                          type: string
                          x-kubernetes-validations:
                          - message: must be a date, a time and an offset, such as
                              "2026-12-20T00:00:00Z" or "2026-12-20T00:00:00+01:00"
                            rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$')
                        reason:
                          description: reason is shown on the nodes that wait.
                          maxLength: 256
                          type: string
                        until:
                          description: until is the first instant after it, such as
                            "2027-01-04T00:00:00+01:00".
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
                      description: Window opens at a start or by a cron, and stays
                        open for its duration or until its end.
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
                            description: 'Weekday is an English day''s name or its
                              first letters, in any case: Sat, sat, Saturday.'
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
                            duration is how long the window stays open, in elapsed time, such as 6h.
                            A window without an end needs one, of at most 8784h (a year).
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration in hours, minutes or seconds,
                              such as 90s, 15m, 1h30m or 72h
                            rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                        end:
                          description: |-
                            end is the time of day at which the window closes, such as "04:00" or
                            "24:00". One at or before the start is on the next day. It needs start,
                            and takes the place of duration.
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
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
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  pin:
                    description: |-
                      pin is the one version to run, such as 1.31.0. It may be older than the
                      running version, and overrides a host's own version lock. Omit it to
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
            description: status is how far Refit has come.
            properties:
              conditions:
                description: conditions are Ready, Progressing, Halted, FallingBehind
                  and NewNodesOutdated.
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
                description: nextWindows are the next times at which the schedule
                  is open, the present one included.
                items:
                  description: Opening is a time in which a schedule is open.
                  properties:
                    end:
                      description: end is the first instant after it. It is absent
                        if the schedule stays open.
                      format: date-time
                      type: string
                    start:
                      description: start is its first instant. It is absent if the
                        schedule was always open before.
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
                    description: updating nodes are between their drain and their
                      return to service.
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
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              progress:
                description: progress is the nodes that are up to date, out of all,
                  such as 3/9.
                type: string
              rollouts:
                description: rollouts lists the open rollouts, then the last ten that
                  ended, newest first.
                items:
                  description: RolloutSummary is the account of one rollout, for people.
                  properties:
                    finished:
                      description: finished is when it ended. It is missing while
                        the rollout is open.
                      format: date-time
                      type: string
                    from:
                      description: from is the version that its first node ran before.
                      type: string
                    group:
                      description: group is the hosts' driver and, if it has versions,
                        their variant and architecture.
                      type: string
                    nodeSeconds:
                      description: nodeSeconds is how long its last node held its
                        slot.
                      format: int32
                      type: integer
                    started:
                      description: started is when it opened.
                      format: date-time
                      type: string
                    superseded:
                      description: superseded is set if it ended because another target
                        took its place.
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

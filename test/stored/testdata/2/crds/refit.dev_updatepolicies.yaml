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
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            properties:
              approve:
                maxLength: 64
                type: string
              budget:
                default: {}
                properties:
                  gap:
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
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be a count from 1, such as 3, or a percentage
                        from 1% to 100%, such as 10%; to start nothing, set paused:
                        true'
                      rule: 'type(self) == int ? (self >= 1 && self <= 100000) : self.matches(''^([1-9][0-9]{0,4}|([1-9][0-9]?|100)%)$'')'
                  topologyKey:
                    maxLength: 317
                    type: string
                type: object
              canary:
                default: {}
                properties:
                  nodes:
                    default: 1
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  requireApproval:
                    type: boolean
                  soak:
                    default: 10m
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                type: object
              deadline:
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a length of time such as 30d, 72h or 1d12h
                  rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
              deadlineBySeverity:
                properties:
                  critical:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a length of time such as 30d, 72h or 1d12h
                      rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
                  important:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a length of time such as 30d, 72h or 1d12h
                      rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
                  low:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a length of time such as 30d, 72h or 1d12h
                      rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
                  moderate:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a length of time such as 30d, 72h or 1d12h
                      rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
                  security:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a length of time such as 30d, 72h or 1d12h
                      rule: self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')
                type: object
              drain:
                default: {}
                properties:
                  delay:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  deletePastBudget:
                    items:
                      properties:
                        namespaces:
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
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
                    items:
                      properties:
                        namespaces:
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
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
                    items:
                      properties:
                        namespaces:
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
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
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  loadBalancerDelay:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  mustFinish:
                    default: {}
                    properties:
                      keepCordoned:
                        type: boolean
                      pods:
                        items:
                          properties:
                            namespaces:
                              items:
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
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
                    type: boolean
                  podSelector:
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              type: string
                            values:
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
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  spareRoom:
                    properties:
                      namespace:
                        maxLength: 63
                        minLength: 1
                        type: string
                      timeout:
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
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  surge:
                    items:
                      properties:
                        namespaces:
                          items:
                            type: string
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                        selector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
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
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero, such as 15m
                      rule: self.matches('[1-9]')
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  volumeTimeout:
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
                items:
                  properties:
                    alertmanagerAlerts:
                      properties:
                        credentials:
                          maxLength: 63
                          type: string
                        exclude:
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        include:
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        includePending:
                          type: boolean
                        matchers:
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        proxy:
                          maxLength: 1024
                          type: string
                        tenant:
                          maxLength: 512
                          type: string
                        url:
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
                      items:
                        enum:
                        - Drain
                        - Reboot
                        - Proof
                        type: string
                      maxItems: 3
                      type: array
                      x-kubernetes-list-type: set
                    holdFor:
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration in hours, minutes or seconds,
                          such as 90s, 15m, 1h30m or 72h
                        rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    name:
                      maxLength: 63
                      minLength: 1
                      type: string
                    objects:
                      properties:
                        apiVersion:
                          maxLength: 317
                          type: string
                        expression:
                          maxLength: 4096
                          type: string
                        kind:
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: 'must not be Secret: gates never read Secrets'
                            rule: '!self.matches(''^(?i)secrets?$'')'
                        name:
                          maxLength: 253
                          type: string
                        namespace:
                          maxLength: 63
                          type: string
                        selector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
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
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      required:
                      - apiVersion
                      - expression
                      - kind
                      type: object
                    prometheusAlerts:
                      properties:
                        credentials:
                          maxLength: 63
                          type: string
                        exclude:
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        include:
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        includePending:
                          type: boolean
                        matchers:
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        proxy:
                          maxLength: 1024
                          type: string
                        tenant:
                          maxLength: 512
                          type: string
                        url:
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
                      properties:
                        credentials:
                          maxLength: 63
                          type: string
                        proxy:
                          maxLength: 1024
                          type: string
                        query:
                          maxLength: 4096
                          minLength: 1
                          type: string
                        tenant:
                          maxLength: 512
                          type: string
                        url:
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
                items:
                  properties:
                    at:
                      enum:
                      - BeforeDrain
                      - AfterDrain
                      - BeforeUncordon
                      - AfterUncordon
                      - BeforeRollout
                      - AfterRollout
                      type: string
                    http:
                      properties:
                        credentials:
                          maxLength: 63
                          type: string
                        proxy:
                          maxLength: 1024
                          type: string
                        url:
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
                      properties:
                        cronJob:
                          maxLength: 253
                          minLength: 1
                          type: string
                        namespace:
                          maxLength: 63
                          minLength: 1
                          type: string
                        onNode:
                          type: boolean
                      required:
                      - cronJob
                      - namespace
                      type: object
                    name:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    onFailure:
                      enum:
                      - Stop
                      - Report
                      type: string
                    timeout:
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
                properties:
                  after:
                    additionalProperties:
                      type: string
                    maxProperties: 8
                    type: object
                  during:
                    additionalProperties:
                      type: string
                    maxProperties: 8
                    type: object
                type: object
              nodeSelector:
                properties:
                  matchExpressions:
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          type: string
                        values:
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
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: an operator must be In, NotIn, Exists or DoesNotExist
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    e.operator in [''In'', ''NotIn'', ''Exists'', ''DoesNotExist''])'
              packages:
                properties:
                  exclude:
                    items:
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
                    type: boolean
                  newSetEvery:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  updates:
                    enum:
                    - Security
                    - All
                    type: string
                  withoutDrain:
                    type: boolean
                type: object
              paused:
                type: boolean
              reboot:
                default: {}
                properties:
                  delay:
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  timeout:
                    default: 15m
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
                maxLength: 64
                type: string
              schedule:
                properties:
                  clockChange:
                    enum:
                    - Earlier
                    - Later
                    type: string
                  freezes:
                    items:
                      properties:
                        from:
                          maxLength: 40
                          type: string
                          x-kubernetes-validations:
                          - message: must be a date, a time and an offset, such as
                              "2026-12-20T00:00:00Z" or "2026-12-20T00:00:00+01:00"
                            rule: self.matches('^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$')
                        reason:
                          maxLength: 256
                          type: string
                        until:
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
                    type: boolean
                  timeZone:
                    maxLength: 64
                    type: string
                  windows:
                    items:
                      properties:
                        cron:
                          maxLength: 512
                          type: string
                        days:
                          items:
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
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration in hours, minutes or seconds,
                              such as 90s, 15m, 1h30m or 72h
                            rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                        end:
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a time of day from "00:00" to "24:00",
                              such as "04:00"
                            rule: self.matches('^(([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?|24:00(:00)?)$')
                        start:
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a time of day from "00:00" to "23:59:59",
                              such as "22:00"
                            rule: self.matches('^([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$')
                        weeksOfMonth:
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
                items:
                  properties:
                    credentials:
                      maxLength: 63
                      type: string
                    lapsesAfter:
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be above zero, such as 5m
                        rule: self.matches('[1-9]')
                      - message: must be a duration in hours, minutes or seconds,
                          such as 90s, 15m, 1h30m or 72h
                        rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    matchers:
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    nodeLabels:
                      items:
                        maxLength: 128
                        type: string
                      maxItems: 8
                      type: array
                      x-kubernetes-list-type: atomic
                    proxy:
                      maxLength: 1024
                      type: string
                    tenant:
                      maxLength: 512
                      type: string
                    url:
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
                properties:
                  timeout:
                    default: 10m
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
                properties:
                  after:
                    properties:
                      for:
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration in hours, minutes or seconds,
                            such as 90s, 15m, 1h30m or 72h
                          rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                      policy:
                        maxLength: 253
                        minLength: 1
                        type: string
                      record:
                        maxLength: 253
                        minLength: 1
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: must have exactly one of policy and record
                      rule: has(self.policy) != has(self.record)
                  autoRollback:
                    type: boolean
                  deny:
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
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration in hours, minutes or seconds, such
                        as 90s, 15m, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                  pin:
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must be one whole version, such as 1.31.0; omit it
                        to follow the newest release
                      rule: self == '' || self.matches('^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$')
                type: object
            type: object
          status:
            properties:
              compliance:
                properties:
                  atRisk:
                    format: int32
                    type: integer
                  compliant:
                    format: int32
                    type: integer
                  installedNotRunning:
                    format: int32
                    type: integer
                  nextDue:
                    format: date-time
                    type: string
                  overdue:
                    format: int32
                    type: integer
                  pending:
                    format: int32
                    type: integer
                  unknown:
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
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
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
                items:
                  properties:
                    end:
                      format: date-time
                      type: string
                    start:
                      format: date-time
                      type: string
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              nodes:
                properties:
                  blocked:
                    format: int32
                    type: integer
                  failed:
                    format: int32
                    type: integer
                  total:
                    format: int32
                    type: integer
                  unknown:
                    format: int32
                    type: integer
                  upToDate:
                    format: int32
                    type: integer
                  updating:
                    format: int32
                    type: integer
                  waiting:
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
                format: int64
                type: integer
              overrides:
                items:
                  properties:
                    action:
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
                      maxLength: 253
                      type: string
                    edited:
                      type: boolean
                    ended:
                      format: date-time
                      type: string
                    ending:
                      type: string
                    for:
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration in hours, minutes or seconds,
                          such as 90s, 15m, 1h30m or 72h
                        rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                    ignoreSchedule:
                      type: boolean
                    liftBar:
                      type: boolean
                    name:
                      type: string
                    node:
                      maxLength: 253
                      minLength: 1
                      type: string
                    overrides:
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 5000
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    overwritten:
                      type: boolean
                    policy:
                      maxLength: 253
                      minLength: 1
                      type: string
                    reason:
                      maxLength: 200
                      minLength: 1
                      type: string
                    started:
                      format: date-time
                      type: string
                    to:
                      maxLength: 64
                      pattern: ^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$
                      type: string
                    uid:
                      type: string
                    until:
                      format: date-time
                      type: string
                    versions:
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
                type: string
              rollouts:
                items:
                  properties:
                    finished:
                      format: date-time
                      type: string
                    from:
                      type: string
                    group:
                      type: string
                    nodeSeconds:
                      format: int32
                      type: integer
                    started:
                      format: date-time
                      type: string
                    superseded:
                      type: boolean
                    target:
                      type: string
                    updated:
                      format: int32
                      type: integer
                  required:
                  - group
                  - started
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              stamp:
                properties:
                  sequence:
                    format: int64
                    type: integer
                  term:
                    format: int64
                    type: integer
                required:
                - sequence
                - term
                type: object
              target:
                type: string
              versionsRun:
                items:
                  properties:
                    digest:
                      maxLength: 64
                      type: string
                    group:
                      maxLength: 512
                      type: string
                    seconds:
                      format: int32
                      minimum: 0
                      type: integer
                    since:
                      format: date-time
                      type: string
                    version:
                      maxLength: 64
                      type: string
                    withheld:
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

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
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              backoffs:
                items:
                  properties:
                    attempts:
                      format: int32
                      type: integer
                    message:
                      type: string
                    node:
                      type: string
                    nodeUID:
                      type: string
                    obstacle:
                      properties:
                        budgets:
                          items:
                            properties:
                              generation:
                                format: int64
                                type: integer
                              namespace:
                                type: string
                              uid:
                                type: string
                            required:
                            - generation
                            - namespace
                            - uid
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        room:
                          format: int32
                          type: integer
                      required:
                      - room
                      type: object
                    reason:
                      type: string
                    request:
                      type: string
                    until:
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
                items:
                  properties:
                    group:
                      type: string
                    policy:
                      type: string
                    version:
                      type: string
                  required:
                  - group
                  - policy
                  - version
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              budgets:
                items:
                  properties:
                    domain:
                      type: string
                    name:
                      type: string
                  required:
                  - domain
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              grants:
                items:
                  properties:
                    awaitingWindow:
                      type: boolean
                    bootID:
                      type: string
                    conditions:
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    daemonSets:
                      items:
                        properties:
                          name:
                            type: string
                          revision:
                            type: string
                          run:
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    detaching:
                      type: boolean
                    drained:
                      format: date-time
                      type: string
                    emptied:
                      format: date-time
                      type: string
                    failure:
                      properties:
                        message:
                          type: string
                        reason:
                          type: string
                      required:
                      - reason
                      type: object
                    finishing:
                      type: boolean
                    from:
                      type: string
                    group:
                      type: string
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
                                type: string
                              proxy:
                                type: string
                              url:
                                type: string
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
                            type: string
                          onFailure:
                            enum:
                            - Stop
                            - Report
                            type: string
                          runs:
                            format: int32
                            type: integer
                          started:
                            format: date-time
                            type: string
                          state:
                            type: string
                          timeoutSeconds:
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
                      type: string
                    labels:
                      items:
                        properties:
                          after:
                            type: string
                          before:
                            type: string
                          during:
                            type: string
                          key:
                            type: string
                        required:
                        - key
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    node:
                      type: string
                    nodeUID:
                      type: string
                    obstacle:
                      properties:
                        budgets:
                          items:
                            properties:
                              generation:
                                format: int64
                                type: integer
                              namespace:
                                type: string
                              uid:
                                type: string
                            required:
                            - generation
                            - namespace
                            - uid
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        room:
                          format: int32
                          type: integer
                      required:
                      - room
                      type: object
                    overdue:
                      type: boolean
                    podsReturn:
                      type: boolean
                    policy:
                      type: string
                    probes:
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    purpose:
                      type: string
                    refusals:
                      format: int32
                      type: integer
                    request:
                      properties:
                        name:
                          type: string
                        overdue:
                          type: boolean
                        uid:
                          type: string
                      required:
                      - name
                      - uid
                      type: object
                    round:
                      format: int32
                      type: integer
                    seconds:
                      properties:
                        drain:
                          format: int32
                          type: integer
                        reboot:
                          format: int32
                          type: integer
                        restore:
                          format: int32
                          type: integer
                        settle:
                          format: int32
                          type: integer
                        verify:
                          format: int32
                          type: integer
                      type: object
                    settled:
                      format: date-time
                      type: string
                    silence:
                      type: string
                    since:
                      format: date-time
                      type: string
                    spareRoom:
                      properties:
                        over:
                          type: boolean
                        since:
                          format: date-time
                          type: string
                      type: object
                    started:
                      format: date-time
                      type: string
                    staticPods:
                      items:
                        properties:
                          name:
                            type: string
                          run:
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    step:
                      type: string
                    surge:
                      properties:
                        over:
                          type: boolean
                        since:
                          format: date-time
                          type: string
                      type: object
                    target:
                      type: string
                    tested:
                      type: boolean
                    undo:
                      properties:
                        message:
                          type: string
                        reason:
                          type: string
                      required:
                      - reason
                      type: object
                    unscheduled:
                      type: boolean
                    unverified:
                      type: boolean
                    waited:
                      properties:
                        evictions:
                          format: int32
                          type: integer
                        mustFinish:
                          format: int32
                          type: integer
                        volumes:
                          format: int32
                          type: integer
                      type: object
                    withoutDrain:
                      type: boolean
                    witness:
                      type: boolean
                    workloads:
                      items:
                        properties:
                          failing:
                            format: int32
                            type: integer
                          name:
                            type: string
                          pods:
                            format: int32
                            type: integer
                          ready:
                            format: int32
                            type: integer
                          revision:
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
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              hookSequences:
                items:
                  properties:
                    from:
                      type: string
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
                                type: string
                              proxy:
                                type: string
                              url:
                                type: string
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
                            type: string
                          onFailure:
                            enum:
                            - Stop
                            - Report
                            type: string
                          runs:
                            format: int32
                            type: integer
                          started:
                            format: date-time
                            type: string
                          state:
                            type: string
                          timeoutSeconds:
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
                      type: string
                    node:
                      type: string
                    policy:
                      type: string
                    result:
                      type: string
                    target:
                      type: string
                  required:
                  - hooks
                  - id
                  - policy
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              outages:
                items:
                  properties:
                    from:
                      format: date-time
                      type: string
                    to:
                      format: date-time
                      type: string
                  required:
                  - from
                  - to
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
              policies:
                items:
                  properties:
                    approved:
                      maxLength: 64
                      type: string
                    deleted:
                      format: date-time
                      type: string
                    domain:
                      type: string
                    halt:
                      properties:
                        message:
                          type: string
                        reason:
                          type: string
                      required:
                      - reason
                      type: object
                    lastReturn:
                      format: date-time
                      type: string
                    lost:
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      type: string
                    past:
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
                    paused:
                      type: boolean
                    resumed:
                      maxLength: 64
                      type: string
                    returns:
                      format: int64
                      type: integer
                    rollouts:
                      items:
                        properties:
                          approved:
                            type: boolean
                          drainSeconds:
                            format: int32
                            type: integer
                          evictions:
                            items:
                              properties:
                                node:
                                  type: string
                                uid:
                                  type: string
                              required:
                              - node
                              - uid
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          finished:
                            format: date-time
                            type: string
                          firstGrant:
                            format: date-time
                            type: string
                          from:
                            type: string
                          furtherCanaries:
                            format: int32
                            type: integer
                          group:
                            type: string
                          impaired:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          incidents:
                            items:
                              properties:
                                at:
                                  format: date-time
                                  type: string
                                name:
                                  type: string
                                node:
                                  type: string
                                updated:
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
                            type: boolean
                          nodeSeconds:
                            format: int32
                            type: integer
                          proven:
                            type: boolean
                          rebooted:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          soaking:
                            format: date-time
                            type: string
                          started:
                            format: date-time
                            type: string
                          suspects:
                            items:
                              properties:
                                detail:
                                  type: string
                                dismissed:
                                  type: boolean
                                failedElsewhere:
                                  format: int32
                                  type: integer
                                failedOn:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                misses:
                                  format: int32
                                  type: integer
                                name:
                                  type: string
                                node:
                                  type: string
                                ranAt:
                                  format: date-time
                                  type: string
                                ranOn:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                ranSeconds:
                                  format: int32
                                  type: integer
                                recoveries:
                                  format: int32
                                  type: integer
                                reported:
                                  type: boolean
                                revision:
                                  type: string
                                since:
                                  format: date-time
                                  type: string
                                stage:
                                  type: string
                                stageSince:
                                  format: date-time
                                  type: string
                                startSeconds:
                                  format: int32
                                  type: integer
                                symptom:
                                  type: string
                                trial:
                                  properties:
                                    after:
                                      format: date-time
                                      type: string
                                    began:
                                      format: date-time
                                      type: string
                                    evicted:
                                      properties:
                                        node:
                                          type: string
                                        uid:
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
                            type: string
                          toQuarantine:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          updated:
                            format: int32
                            type: integer
                          updatedSinceStart:
                            format: int32
                            type: integer
                          watched:
                            items:
                              properties:
                                failing:
                                  format: int32
                                  type: integer
                                moved:
                                  format: date-time
                                  type: string
                                name:
                                  type: string
                                pods:
                                  format: int32
                                  type: integer
                                ready:
                                  format: int32
                                  type: integer
                                revision:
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
                      type: boolean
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
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              requestDigests:
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              requests:
                items:
                  properties:
                    nodeUID:
                      type: string
                    reboot:
                      maxLength: 64
                      type: string
                    retry:
                      maxLength: 64
                      type: string
                  required:
                  - nodeUID
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              schemaVersion:
                format: int32
                type: integer
              versions:
                items:
                  properties:
                    firstSeen:
                      format: date-time
                      type: string
                    node:
                      type: string
                    version:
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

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
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              hold:
                type: boolean
              ignoreSchedule:
                type: boolean
              reboot:
                maxLength: 64
                type: string
              retry:
                maxLength: 64
                type: string
            type: object
          status:
            properties:
              bootID:
                type: string
              compliance:
                properties:
                  due:
                    format: date-time
                    type: string
                  excluded:
                    type: string
                  lacks:
                    type: string
                  lastPatched:
                    format: date-time
                    type: string
                  list:
                    type: string
                  needsReboot:
                    type: boolean
                  since:
                    properties:
                      critical:
                        format: date-time
                        type: string
                      important:
                        format: date-time
                        type: string
                      low:
                        format: date-time
                        type: string
                      moderate:
                        format: date-time
                        type: string
                      other:
                        format: date-time
                        type: string
                      security:
                        format: date-time
                        type: string
                    type: object
                  state:
                    type: string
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
              driver:
                type: string
              history:
                items:
                  properties:
                    finished:
                      format: date-time
                      type: string
                    from:
                      type: string
                    grant:
                      type: string
                    message:
                      type: string
                    policy:
                      type: string
                    reason:
                      type: string
                    rebooted:
                      type: boolean
                    request:
                      type: string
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
                    started:
                      format: date-time
                      type: string
                    target:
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
                format: date-time
                type: string
              kernel:
                type: string
              message:
                type: string
              os:
                type: string
              packages:
                properties:
                  group:
                    type: string
                  kernel:
                    type: string
                  missing:
                    format: int32
                    type: integer
                  missingSince:
                    format: date-time
                    type: string
                  noWayBack:
                    type: string
                  previous:
                    type: string
                  security:
                    format: int32
                    type: integer
                  securitySince:
                    format: date-time
                    type: string
                  skipped:
                    format: int32
                    type: integer
                type: object
              phase:
                type: string
              policy:
                type: string
              reason:
                type: string
              selfUpdate:
                properties:
                  disableCommand:
                    type: string
                  programs:
                    type: string
                type: object
              since:
                format: date-time
                type: string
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
              version:
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

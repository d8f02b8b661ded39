---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodehistories.refit.dev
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
                    description: gaps are the periods in which nothing was recorded,
                      oldest first.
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
                      description: HistoryPart describes one of the older NodeHistory
                        objects.
                      properties:
                        bytes:
                          description: bytes is the stored size of its records.
                          format: int32
                          type: integer
                        name:
                          description: name is the object's name.
                          type: string
                        until:
                          description: until is the time of its newest deletion or
                            attempt.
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
                    description: since is the time from which the record is complete,
                      apart from its gaps.
                    format: date-time
                    type: string
                  written:
                    description: written is when the status writer last wrote this
                      object. It does so about once an hour, or more often.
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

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
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              index:
                properties:
                  droppedFor:
                    type: string
                  gaps:
                    items:
                      properties:
                        from:
                          format: date-time
                          type: string
                        until:
                          format: date-time
                          type: string
                      required:
                      - from
                      - until
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  parts:
                    items:
                      properties:
                        bytes:
                          format: int32
                          type: integer
                        name:
                          type: string
                        until:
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
                    format: date-time
                    type: string
                  written:
                    format: date-time
                    type: string
                required:
                - since
                - written
                type: object
              present:
                format: byte
                type: string
              records:
                format: byte
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}

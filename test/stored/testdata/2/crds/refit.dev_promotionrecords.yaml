apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: promotionrecords.refit.dev
spec:
  group: refit.dev
  names:
    categories:
    - refit
    kind: PromotionRecord
    listKind: PromotionRecordList
    plural: promotionrecords
    singular: promotionrecord
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.policy
      name: Policy
      type: string
    - jsonPath: .spec.exported
      name: Exported
      type: date
    - jsonPath: .spec.validFor
      name: Valid-For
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
              exported:
                format: date-time
                type: string
              policy:
                maxLength: 253
                type: string
              validFor:
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration in hours, minutes or seconds, such as
                    90s, 15m, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
              versions:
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
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
            required:
            - exported
            - policy
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}

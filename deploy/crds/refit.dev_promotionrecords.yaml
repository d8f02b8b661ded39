---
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
        description: |-
          PromotionRecord says which versions a policy in another cluster has run, and for how
          long. The command refit export writes it. A policy follows it with spec.version.after.record.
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
              exported:
                description: exported is when the record was written. The time since
                  then counts for no version.
                format: date-time
                type: string
              policy:
                description: policy is the name of the UpdatePolicy in the exporting
                  cluster.
                maxLength: 253
                type: string
              validFor:
                description: |-
                  validFor is how long after that the record promotes anything. An old record could
                  not tell of a version that has been barred since. It defaults to 24h.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration in hours, minutes or seconds, such as
                    90s, 15m, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
              versions:
                description: versions are the last versions that the policy has run.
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

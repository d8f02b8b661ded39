apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: updatecatalogs.refit.dev
spec:
  group: refit.dev
  names:
    kind: UpdateCatalog
    listKind: UpdateCatalogList
    plural: updatecatalogs
    singular: updatecatalog
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.group
      name: Hosts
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
              advisories:
                items:
                  properties:
                    cves:
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    firstOffered:
                      format: date-time
                      type: string
                    fixedBy:
                      items:
                        properties:
                          name:
                            type: string
                          version:
                            type: string
                        required:
                        - name
                        - version
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    id:
                      type: string
                    severity:
                      type: string
                  required:
                  - firstOffered
                  - id
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              group:
                type: string
              lists:
                items:
                  properties:
                    abridged:
                      type: boolean
                    advisories:
                      format: byte
                      type: string
                    id:
                      type: string
                    updates:
                      format: byte
                      type: string
                  required:
                  - id
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              updates:
                items:
                  properties:
                    firstOffered:
                      format: date-time
                      type: string
                    from:
                      type: string
                    held:
                      type: boolean
                    outdatedSince:
                      format: date-time
                      type: string
                    package:
                      type: string
                    securitySince:
                      format: date-time
                      type: string
                    to:
                      type: string
                  required:
                  - firstOffered
                  - to
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            required:
            - group
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}

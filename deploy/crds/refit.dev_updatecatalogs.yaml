---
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
        description: |-
          UpdateCatalog records which updates the hosts of one group have been offered, and when
          first. Deadlines count from those times, so a node that joins on an old image does not
          begin a new one. Only Refit's scheduler writes it.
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
              advisories:
                description: advisories are the distribution's notices about them,
                  oldest first.
                items:
                  description: OfferedAdvisory is a distribution's notice of a security
                    update.
                  properties:
                    cves:
                      description: cves are the vulnerabilities that it fixes.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    firstOffered:
                      description: firstOffered is when Refit first saw a host that
                        it applied to.
                      format: date-time
                      type: string
                    fixedBy:
                      description: fixedBy has, for each package that it covers, the
                        oldest version that is known to hold the fix.
                      items:
                        description: PackageVersion is one version of one package.
                        properties:
                          name:
                            description: name is the package's name.
                            type: string
                          version:
                            description: version is in the package manager's spelling.
                            type: string
                        required:
                        - name
                        - version
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    id:
                      description: id is the distribution's name for it.
                      type: string
                    severity:
                      description: severity is the distribution's rating, such as
                        Important.
                      type: string
                  required:
                  - firstOffered
                  - id
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              group:
                description: 'group identifies the hosts: their driver, OS variant
                  and architecture.'
                type: string
              lists:
                description: lists say which of those the hosts with packages lack
                  now. Hosts that are alike share one.
                items:
                  description: OfferedList is what some hosts lack.
                  properties:
                    abridged:
                      description: abridged is true if the hosts left out advisories
                        for their size.
                      type: boolean
                    advisories:
                      description: advisories is the same for spec.advisories.
                      format: byte
                      type: string
                    id:
                      description: id is the status.compliance.list of their NodeUpdates.
                      type: string
                    updates:
                      description: updates is a big-endian number, whose bit N is
                        set if they lack entry N of spec.updates.
                      format: byte
                      type: string
                  required:
                  - id
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              updates:
                description: updates are the updates that some host has been offered,
                  oldest first.
                items:
                  description: OfferedUpdate is the update of one package, or of the
                    whole operating system.
                  properties:
                    firstOffered:
                      description: firstOffered is when Refit first saw a host with
                        this offer.
                      format: date-time
                      type: string
                    from:
                      description: from is the version of the package that the host
                        had installed.
                      type: string
                    held:
                      description: held is true if the host would not install it,
                        as because of a hold of its owner's.
                      type: boolean
                    outdatedSince:
                      description: outdatedSince is when the first of the package's
                        versions after from was offered.
                      format: date-time
                      type: string
                    package:
                      description: package is the package's name. It is absent for
                        a new version of the operating system.
                      type: string
                    securitySince:
                      description: |-
                        securitySince is the same for the versions that fix a vulnerability. It is absent if
                        this update fixes none.
                      format: date-time
                      type: string
                    to:
                      description: to is the version that it was offered.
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

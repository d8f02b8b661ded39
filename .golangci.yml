version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        nats:
          files: ["!${base-path}/bus/**", "!${base-path}/test/**", "!$test"]
          deny:
            - pkg: github.com/nats-io
              desc: only bus imports NATS
        agent:
          files: ["${base-path}/agent/**", "${base-path}/cmd/refit-agent/**", "!$test"]
          deny:
            - pkg: k8s.io
              desc: the agent makes no Kubernetes API call
            - pkg: github.com/refit-operator/refit/pkg
              desc: it would link k8s.io into the agent
            - pkg: github.com/refit-operator/refit/services
              desc: it would link k8s.io into the agent
            - pkg: github.com/refit-operator/refit/bus/server
              desc: the agent links no nats-server
        scheduler:
          files: ["${base-path}/services/*/**", "!${base-path}/services/scheduler/**"]
          deny:
            - pkg: github.com/refit-operator/refit/services/scheduler
              desc: services meet only on the bus and in the API
        drainer:
          files: ["${base-path}/services/*/**", "!${base-path}/services/drainer/**"]
          deny:
            - pkg: github.com/refit-operator/refit/services/drainer
              desc: services meet only on the bus and in the API
        verifier:
          files: ["${base-path}/services/*/**", "!${base-path}/services/verifier/**"]
          deny:
            - pkg: github.com/refit-operator/refit/services/verifier
              desc: services meet only on the bus and in the API
        statuswriter:
          files: ["${base-path}/services/*/**", "!${base-path}/services/statuswriter/**"]
          deny:
            - pkg: github.com/refit-operator/refit/services/statuswriter
              desc: services meet only on the bus and in the API
  exclusions:
    presets:
      # Unchecked errors of Close, Flush, Remove and printing.
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  relative-path-mode: gomod
  build-tags: [vm, faults]

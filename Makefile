# Needs only Go and make. Tools are pinned under hack/tools and built on demand.

# One setting for every target, so that they all share Go's build cache.
export CGO_ENABLED := 0

TOOLS := bin/tools
GENERATORS := $(addprefix $(TOOLS)/,applyconfiguration-gen client-gen controller-gen deepcopy-gen informer-gen lister-gen)
LDFLAGS := $(if $(filter command line,$(origin VERSION)),-X github.com/refit-operator/refit/internal/version.release=$(VERSION))
keep := $(filter-out 0 false no,$(KEEP))

.DELETE_ON_ERROR:
.PHONY: build demo test generate verify help

build: ## Build refit, refit-agent and refit-service into bin/ (VERSION=v1.2.3 stamps them)
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/refit ./cmd/refit-agent ./cmd/refit-service

demo: build $(if $(keep),$(TOOLS)/nats) ## Roll an update over a simulated fleet (SCENARIO=name picks one, KEEP=1 keeps it running)
	go build -o bin/refit-demo ./hack/demo
	bin/refit-demo $(if $(SCENARIO),--scenario '$(SCENARIO)') $(if $(keep),--keep)

# -count=1, because Go's test cache cannot see the programs that tests start.
test: $(TOOLS)/nats $(TOOLS)/ytt ## Run every test
	go test -count=1 -timeout 60m ./...

generate: $(GENERATORS) ## Write the clients and the CRDs from pkg/apis
	hack/generate.sh $(TOOLS)

verify: $(GENERATORS) $(TOOLS)/golangci-lint ## Check format, vet, lint, go.mod and generated files, changing nothing
	hack/verify.sh $(TOOLS)

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.* ## /\1|/p' Makefile | while IFS='|' read -r name text; do printf '%-10s %s\n' "$$name" "$$text"; done

# $(call build-tool,MODULE_DIR) builds the tool of that module which has the target's name.
build-tool = go -C $(1) build -o '$(CURDIR)/$@' "$$(go -C $(1) list tool | grep '/$(@F)$$')"

$(GENERATORS) $(TOOLS)/nats $(TOOLS)/ytt: hack/tools/go.mod hack/tools/go.sum
	$(call build-tool,hack/tools)

# A module of its own, so that its many dependencies move none of the generators'.
$(TOOLS)/golangci-lint: hack/tools/golangci-lint/go.mod hack/tools/golangci-lint/go.sum
	$(call build-tool,hack/tools/golangci-lint)

GO ?= go
GOLANGCI_LINT ?= golangci-lint
# The committed bundles are the same bytes only under the same toolchain.
DIST_TOOLCHAIN := go1.26.8

.PHONY: docs build bundles dist check-dist test lint

# bin/troupe, with the built-ins as they are in the working tree.
build: bundles
	CGO_ENABLED=0 $(GO) build -tags fresh -o bin/troupe ./cmd/troupe

bundles:
	$(GO) run ./builtin/internal/build -out builtin/fresh

# Refresh the committed bundles, which a plain `go install` embeds.
dist:
	GOTOOLCHAIN=$(DIST_TOOLCHAIN) $(GO) run ./builtin/internal/build -out builtin/dist

check-dist:
	rm -rf bin/dist
	GOTOOLCHAIN=$(DIST_TOOLCHAIN) $(GO) run ./builtin/internal/build -out bin/dist
	diff -rq bin/dist builtin/dist

docs: build
	bin/troupe doc --all >docs/modules.md

test: bundles
	$(GO) test -tags fresh ./...

lint:
	@files=$$(gofmt -l .); test -z "$$files" || { echo "not formatted: $$files"; exit 1; }
	$(GO) vet -tags integration ./...
	$(GOLANGCI_LINT) run --build-tags integration ./...

export CGO_ENABLED ?= 0

.PHONY: build test lint demo test-live

build:
	go build -trimpath -ldflags '-s -w' -o bin/powermode ./cmd/powermode

# RACE=1 adds the race detector, which needs a C compiler.
test:
	$(if $(RACE),CGO_ENABLED=1 )go test $(if $(RACE),-race) -timeout 40m ./...

lint:
	golangci-lint run ./...
	go vet ./...

demo: build
	sh examples/demo/run.sh bin/powermode

test-live:
	bash .ci/live

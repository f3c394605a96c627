export CGO_ENABLED ?= 0

.PHONY: build test test-full test-live lint demo bench eval prices schemas

build:
	go build -ldflags '-s -w' -o bin/powermode ./cmd/powermode

# RACE=1 adds the race detector, which needs a C compiler. Many tests wait, so more run than there are processors.
# Go does not know that the tests build the binary, and would reuse their results after a change to it.
test:
	$(if $(RACE),CGO_ENABLED=1 )go test $(if $(RACE),-race) -count=1 -parallel $$(($$(getconf _NPROCESSORS_ONLN) + 3)) -timeout 70m ./...

# Where `test` takes a sample, this takes many: points at which a run is killed, and crossings of modes.
test-full:
	FULL_TESTS=1 $(MAKE) test

lint:
	golangci-lint run ./...
	go vet ./...
	! git grep -nE '^(<{7}|>{7}) '

demo: build
	sh examples/demo/run.sh bin/powermode

test-live:
	bash .ci/live

# Refreshes the prices and context windows from the latest LiteLLM.
prices:
	dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && python3 -m pip download -q --no-deps --only-binary :all: -d "$$dir" litellm && \
	  go run internal/model/catalog/refresh.go "$$dir"/litellm-*.whl internal/model/catalog

# Writes docs/schemas from the Go types.
schemas:
	go test ./cmd/powermode -run TestSchemasAreCurrent -write-schemas

# Runs examples/eval on the model in POWERMODE_MODEL.
eval:
	go test ./cmd/powermode -count=1 -timeout 0 -v -run 'TestEval$$/$(EVAL)' -eval $(if $(MINUTES),-eval-minutes $(MINUTES))

# BENCH=Large runs only the benchmarks that match, and TIMES=20 averages more runs.
bench:
	go test -p 1 -run '^$$' -bench '$(or $(BENCH),.)' -benchtime $(or $(TIMES),3)x -timeout 0 ./...

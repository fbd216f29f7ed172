.PHONY: demo test test-slow test-layer test-solvers test-drivers lint bench build dist setup

build:
	CGO_ENABLED=0 go build -o bin/fusec ./cmd/fusec

dist:
	@scripts/dist

setup:
	@scripts/setup run

demo: setup
	go run ./cmd/fusec verify bench/workloads/chain.yaml --set n=1000003
	go run ./cmd/fusec bench bench/workloads/chain.yaml --set n=16777216

# The tests keep their entries out of the user's own cache.
test test-slow test-layer test-solvers test-drivers: export FUSEC_CACHE := $(CURDIR)/.tools/cache
test:
	@scripts/setup test
	go test -timeout 30m -short ./...

test-slow:
	@scripts/setup test
	CGO_ENABLED=1 go test -race -timeout 30m -skip 'Cases|Workloads|Tiled' .
	go test -timeout 60m -run 'TestCases|Workloads|Tiled|TestLoops' . -slow
	go test -timeout 30m ./passes/ranges
	go test -timeout 30m -run 'Graphs$$|Solvers$$|Tiles$$|Marches$$' ./internal/random -seed 2 -graphs 32 -chains 12

CONDA := micromamba create -y -q -r "$(CURDIR)/.tools/mamba" --override-channels -c conda-forge
LOADER := .tools/nvidia-loader

$(LOADER):
	$(CONDA) -p "$(CURDIR)/$@" --no-deps cuda-opencl=13.2

test-layer: $(LOADER)
	@scripts/setup layer
	go test -timeout 30m -run 'Sanitizers|Clients|RanksGive|RandomPrograms|Loader' ./internal/layer -slow -seed 4 -programs 6 \
		-loader "$(CURDIR)/$(LOADER)/targets/x86_64-linux/lib"

test-solvers: setup
	go test -timeout 60m -run 'Solvers|ForcedSchedules$$' . -slow

test-drivers: setup
	@scripts/test-drivers $(DRIVERS)

bench: setup
	go test ./passes -run '^$$' -bench . -benchtime 1x
	@scripts/setup layer
	go test ./internal/layer -run '^$$' -bench . -benchtime 1x -timeout 30m
	go test ./bench -run '^$$' -bench . -benchtime 1x -timeout 60m

LINT := .tools/golangci-lint-v2.15.0

$(LINT):
	@echo "installing golangci-lint into .tools"
	GOBIN="$(CURDIR)/.tools" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
	mv .tools/golangci-lint $@

PYTHON_TOOLS := .tools/python-linters
PYTHON_FILES := $(wildcard bench/*.py bench/*/*.py examples/*/*.py)
C_FILES := $(wildcard internal/layer/*/*.c examples/*/*.c)

$(PYTHON_TOOLS):
	$(CONDA) -p "$(CURDIR)/$@" ruff=0.16.9 mypy=2.3.0 numpy

lint: $(LINT) $(PYTHON_TOOLS)
	$(PYTHON_TOOLS)/bin/ruff check --no-cache $(PYTHON_FILES)
	$(PYTHON_TOOLS)/bin/python -m mypy --cache-dir .tools/mypy --ignore-missing-imports --disallow-untyped-defs $(PYTHON_FILES)
	@scripts/setup lint
	clang-tidy --quiet $(C_FILES) -- -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	$(LINT) run ./...
	go build ./...
	go vet ./...

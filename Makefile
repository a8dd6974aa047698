# Every target does its own set-up: Python, make and git are all that a machine needs.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
OWN_UV := .cache/uv-tool/bin/uv
UV := $(if $(shell uv --version 2>/dev/null),uv,$(OWN_UV))

# Without bytecode, each of the many processes that tests start compiles the package again.
unexport PYTHONDONTWRITEBYTECODE
export MLFLOW_DISABLE_TELEMETRY := true
export MLFLOW_MODEL_CATALOG_URI :=

.PHONY: all setup lint lint-fix test demo docs bench build clean

all: lint test

setup: $(filter $(OWN_UV),$(UV))
	$(UV) sync --locked --all-extras --quiet

$(OWN_UV):
	$(PYTHON) -m venv .cache/uv-tool
	.cache/uv-tool/bin/pip install --quiet uv

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --cache-dir .cache/import-linter

lint-fix: setup
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

test: setup
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytest --numprocesses auto --dist worksteal $(ARGS)

demo: setup
	@PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python scripts/demo.py

docs: setup
	$(BIN)/python scripts/generate_docs.py

bench: setup
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m tests.benchmarks $(ARGS)

build: setup
	$(BIN)/uv build

clean:
	rm -rf $(VENV) .cache dist

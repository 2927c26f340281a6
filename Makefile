PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INPUT ?= examples/sample.csv
OUT ?= out
CLUSTER_DIR ?= .hadoop
export CLUSTER_DIR
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: run test test-hadoop test-spark test-browser test-firefox test-onnx test-encoder lint bench bench-messages paper cluster-up cluster-down

run: $(VENV)/.installed
	$(BIN)/peakmeans cluster "$(INPUT)" -o "$(OUT)" $(if $(K),-k $(K))

test: $(VENV)/.with-dev
	$(BIN)/pytest

# The cluster is stopped afterwards, unless it was already up.
test-hadoop: $(VENV)/.with-dev
	docker/cluster.sh status >/dev/null || trap 'docker/cluster.sh down' EXIT; \
	CLUSTER_PYTHON="$(abspath $(BIN))/python" docker/cluster.sh up && . $(abspath $(CLUSTER_DIR))/env && $(BIN)/pytest -m hadoop

test-spark test-browser test-firefox test-onnx test-encoder: test-%: $(VENV)/.with-dev $(VENV)/.with-%
	$(BIN)/pytest -m $*

lint: $(VENV)/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks.quality "$(corpora)"
	$(BIN)/python -m benchmarks.speed "$(corpora)"

bench-messages: $(VENV)/.with-bench-messages
	$(BIN)/python -m benchmarks.messages "$(corpora)"

paper: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks.paper "$(corpora)"

corpora = $(or $(CORPORA),$(error Name the folder of labelled corpora, as in: make $@ CORPORA=path))

cluster-up:
	docker/cluster.sh up

cluster-down:
	docker/cluster.sh down

$(VENV)/.installed: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

.PRECIOUS: $(VENV)/.with-%
$(VENV)/.with-%: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

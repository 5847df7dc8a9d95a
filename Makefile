PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= $(if $(shell command -v python$(PYTHON_VERSION)),python$(PYTHON_VERSION),python3)
# `make test EXTRAS=dev,train` adds PyTorch (3 GB) and so runs the training tests too.
EXTRAS ?= dev
BIN := .venv/bin
# Stamp files. Their names change with the Python version and the extras, which makes the installation run again.
VENV := .venv/.python-$(PYTHON_VERSION)
SERVER := .venv/.server
DEV := .venv/.extras-$(EXTRAS)
PIP_INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test check format wheels pins types

demo: $(SERVER)
	$(BIN)/earkey demo

test: $(DEV)
	$(BIN)/pytest -n 2 --dist loadscope

check: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(DEV)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

wheels: $(VENV)
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist . ./client_sdk

pins: $(DEV)
	$(BIN)/uv pip compile pyproject.toml --quiet --system-certs --upgrade --all-extras --universal --no-annotate \
	  --no-emit-package earkey --python $(BIN)/python --custom-compile-command 'make pins' --output-file constraints.txt

types: $(DEV)
	UPDATE_TYPES=1 $(BIN)/pytest --quiet tests/client_sdk/test_node_client.py -k committed_types

$(VENV):
	@$(PYTHON) -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(PYTHON_VERSION)")' || { \
	  echo "Earkey needs Python $(PYTHON_VERSION), but PYTHON=$(PYTHON) is: $$($(PYTHON) --version 2>&1)." \
	    "Put python$(PYTHON_VERSION) on PATH, or run: make PYTHON=/path/to/python$(PYTHON_VERSION) $(MAKECMDGOALS)" >&2; \
	  exit 1; }
	$(PYTHON) -m venv --clear .venv
	touch $@

$(SERVER): $(VENV) pyproject.toml constraints.txt
	$(PIP_INSTALL) --editable .
	touch $@

$(DEV): $(VENV) pyproject.toml constraints.txt
	$(PIP_INSTALL) --editable '.[$(EXTRAS)]'
	touch $@ $(SERVER)

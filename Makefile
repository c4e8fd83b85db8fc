# `make demo` and `make test` first create .venv, with the versions in constraints.txt.
# On Linux, PyTorch brings about 3 GB of CUDA. `make cpu demo` takes its CPU-only build instead.
PYTHON ?= python3
CPU_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable

.PHONY: demo test lint cpu
.NOTPARALLEL:

demo: .venv/installed
	$(BIN)/annlab train dataset=concrete

test: .venv/installed-test
	$(BIN)/pytest

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

cpu: | $(BIN)/python
	$(BIN)/python -m pip install --constraint constraints.txt --no-deps torch --index-url $(CPU_INDEX)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[test,lint]"
	touch $@ .venv/installed

PYTHON ?= python3
BIN := .venv/bin
# The peers hold some libraries back, so they get an environment of their own.
PEERS ?= .benchmarks/venv
# AutoGluon and PM4Py's lxml have no build for Python 3.15.
OLDER_PYTHON ?= python3.13
OLDER := .benchmarks/older

.PHONY: bench demo test

demo: .venv/installed
	$(BIN)/casecast demo

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -n 2

bench: $(PEERS)/installed $(if $(filter autogluon reading,$(or $(ONLY),reading)),$(OLDER)/installed)
	$(PEERS)/bin/python -m benchmarks.speed $(ONLY)

$(PEERS)/installed: pyproject.toml
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --editable '.[dev,peers]'
	touch $@

$(OLDER)/installed: pyproject.toml
	$(OLDER_PYTHON) -m venv --upgrade-deps $(OLDER)
	$(OLDER)/bin/python -m pip install --quiet --group older-peers
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

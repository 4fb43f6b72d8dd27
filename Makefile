PYTHON ?= python3
BIN := .venv/bin
# The peers hold some libraries back, so they get an environment of their own.
PEERS ?= .benchmarks/venv

.PHONY: bench demo test

demo: .venv/installed
	$(BIN)/casecast demo

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2

bench: $(PEERS)/installed
	$(PEERS)/bin/python -m benchmarks.speed $(ONLY)

$(PEERS)/installed: pyproject.toml
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --editable '.[dev,peers]'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

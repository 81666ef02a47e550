PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint

demo: .venv/.station
	$(BIN)/inspector demo

test: .venv/.developer
	$(BIN)/pytest

test-slow: .venv/.developer
	$(BIN)/pytest -m slow --timeout 1800

lint: .venv/.developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.station: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.developer: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[train,dev]'
	touch $@ .venv/.station

PYTHON ?= python3
BIN := .venv/bin
# Some images switch the bytecode cache off, which makes every start of Python several times slower.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test test-slow lint pins schemas

setup: .venv/ready

.venv/ready: pyproject.toml requirements-dev.txt
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet uv; }
	$(BIN)/uv pip install --quiet --python $(BIN)/python --requirement requirements-dev.txt --editable .
	touch $@

demo: setup
	$(BIN)/autofix demo

test: setup
	$(BIN)/pytest --numprocesses auto --dist worksteal

# Reordered, a file of one long test would start last and run alone. These tests often wait, hence the extra process.
test-slow: setup
	$(BIN)/pytest --numprocesses $$(($$(getconf _NPROCESSORS_ONLN) + 1)) --dist loadfile --no-loadscope-reorder -m "slow and not long and not more_agents"

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pins:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev --no-annotate \
		--custom-compile-command "make pins" --output-file requirements-dev.txt pyproject.toml

schemas: setup
	$(BIN)/python -m autofix.cli.schemas schemas

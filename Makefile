PYTHON ?= python3
WORKDIR ?= runs/demo
BIN := .venv/bin

.PHONY: run test

run: .venv/.run-ready
	$(BIN)/python -m experiments.run --config=crofnet/demo --workdir="$(WORKDIR)"

test: .venv/.test-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses=2 --dist=loadfile

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run-ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/.test-ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e ".[dev]"
	touch $@ .venv/.run-ready

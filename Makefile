PYTHON ?= python3
WORKDIR ?= runs/tour
BIN := .venv/bin
# Tests are mostly compilation, and their two workers leave no core for BLAS threads.
TEST_ENV := JAX_DISABLE_MOST_OPTIMIZATIONS=1 OPENBLAS_NUM_THREADS=1

.PHONY: run test

run: .venv/.run-ready
	$(BIN)/python -m experiments.run --config=tour/simulated --workdir="$(WORKDIR)"

test: .venv/.test-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(TEST_ENV) $(BIN)/pytest --numprocesses=2 --dist=loadfile

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run-ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/.test-ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e ".[dev]"
	touch $@ .venv/.run-ready

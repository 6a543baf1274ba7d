PYTHON ?= python3
WORKDIR ?= runs/tour
BIN := .venv/bin
# Tests are mostly compilation, which their two workers share. They leave no core for more threads.
TEST_ENV := JAX_DISABLE_MOST_OPTIMIZATIONS=1 JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0 \
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
# XLA's older code generator compiles in half the time. It is used where XLA still has it.
QUICK_XLA := XLA_FLAGS=--xla_cpu_use_fusion_emitters=false

BENCHMARKS := training sweeps interruption scaling anm matching sampling simulator recognition commands \
	survey functions

.PHONY: run test bench

# The tour is mostly compilation, which takes a third less time at this level.
run: .venv/.run-ready
	XLA_FLAGS="--xla_backend_optimization_level=1 $$XLA_FLAGS" \
	$(BIN)/python -m experiments.run --config=tour/simulated --workdir="$(WORKDIR)"

test: .venv/.test-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && \
	quick=$$($(QUICK_XLA) $(BIN)/python -c 'import jax; jax.devices()' 2>/dev/null && echo $(QUICK_XLA) || true) && \
	env $$quick JAX_COMPILATION_CACHE_DIR="$$cache" $(TEST_ENV) $(BIN)/pytest --numprocesses=2 --dist=loadfile

bench: .venv/.bench-ready
	mkdir -p runs/bench
	for name in $(BENCHMARKS); do \
		$(BIN)/python -m benchmarks.$$name --json runs/bench/$$name.json || exit 1; \
	done
	$(BIN)/python -m benchmarks.table runs/bench

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run-ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/.bench-ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e ".[bench]"
	$(BIN)/pip install -e ".[peers]"
	touch $@ .venv/.run-ready

.venv/.test-ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e ".[dev]"
	touch $@ .venv/.run-ready

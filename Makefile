PYTHON ?= python3
BIN := .venv/bin

.PHONY: install quickstart test lint bench faults slurm-trial

install: .venv/installed

# The exact torch is the tested one; pyproject.toml keeps a range for other environments.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0 --editable ".[dev]"
	touch $@

quickstart: install
	$(BIN)/gad-bench run -m experiment=quickstart

test: install
	$(BIN)/pytest --quiet --numprocesses=auto --dist=worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench ONLY="kernels loading" runs some of tests/speed/bench_*.py.
bench: install
	$(BIN)/python -m tests.speed $(ONLY)

faults: install
	$(BIN)/python -m tests.runner.kills

slurm-trial: install
	tests/runner/one_node_slurm.sh $(BIN)/python -m tests.runner.slurm_trial

# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/demo.done
	$(BIN)/python examples/demo.py
	@mkdir -p demo-output
	$(BIN)/sklearn-iaa aggregate examples/simulated_votes.csv -o demo-output/labels.csv
	$(BIN)/sklearn-iaa report examples/simulated_votes.csv -o demo-output/report.html

# One thread a process, or the two processes fight over the cores.
test: .venv/all.done
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lint: .venv/all.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo.done: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[cli]"
	@touch $@

.venv/all.done: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[cli,dask,torch,dev]"
	@touch $@

# Each target but gpu sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install --no-compile

# One thread a process, or parallel processes fight over the cores.
test docs: export OMP_NUM_THREADS := 1

.PHONY: demo test lint docs gpu

demo: .venv/demo.done
	$(BIN)/python examples/demo.py
	$(BIN)/python examples/review_loop.py

test: .venv/all.done
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/all.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Built afresh, since Sphinx does not repeat the warnings of pages that it has cached.
docs: .venv/all.done
	rm -rf build/docs docs/gallery
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/docs
	@echo "Open build/docs/index.html"

# It installs nothing: a machine with a GPU usually has its own build of torch.
# DATA is the folder with CIFAR-10N, and ARGS holds further options of the script.
gpu:
	$(or $(wildcard $(BIN)/python),$(PYTHON)) benchmarks/gpu.py $(if $(DATA),--data "$(DATA)") $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo.done: pyproject.toml | $(BIN)/python
	$(INSTALL) --quiet --editable ".[cli]"
	@touch $@

.venv/all.done: pyproject.toml | $(BIN)/python
	$(INSTALL) --quiet --editable ".[cli,dask,torch,dev,docs]"
	@touch $@

PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
QUICK := --numprocesses 2 --dist loadgroup -m "not slow"
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test test-slow lint bench

run: $(VENV)/.has-app  ## Open the app. Pass options as ARGS="plays.txt --port 8600".
	$(BIN)/songlab $(ARGS)

test: $(VENV)/.has-test
	$(BIN)/python -m pytest $(QUICK) $(ARGS)

test-slow: $(VENV)/.has-test  ## In a browser, and on real data.
	$(BIN)/python -m pytest -m slow $(ARGS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.has-bench  ## On your own data: DATA="train.txt --songs names.txt" TEST=test.txt
	$(BIN)/python -m benchmarks.speed $(DATA)
	$(BIN)/python -m benchmarks.accuracy $(DATA) $(if $(TEST),--test $(TEST))
	$(BIN)/python -m benchmarks.app $(DATA)
	$(BIN)/python -m benchmarks.logs --no-huge

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-app: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	$(BIN)/python -c "import recsys.ranking; recsys.ranking.warm_up()"
	touch $@

$(VENV)/.has-%: $(VENV)/.has-app
	$(PIP) --editable ".[$*]"
	touch $@

PYTHON ?= python3
BIN = .venv/bin

.PHONY: run install test test-postgres lint bench demo

run: .venv/installed
	exec $(BIN)/python manage.py serve

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2 --dist worksteal $(ARGS)

test-postgres: .venv/installed-dev
	$(BIN)/python -m tests.rig.servers $(MAKE) test

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m bench $(ARGS)

demo: .venv/installed
	exec $(BIN)/python manage.py demo

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements.txt
	$(BIN)/pip install -q --no-deps -e .
	$(BIN)/python -m compileall -q annotation config eirel evals judges
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@

PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4

.PHONY: demo test test-all test-floors test-installs lint bench

demo: .venv/demo.installed
	$(BIN)/python -m example_app.demo $(if $(ONCE),--once)

test: .venv/test.installed
	$(PYTEST) -m "not slow"

test-all: .venv/test.installed
	$(PYTEST)

# The quick tests once more, with the oldest version that setup.cfg allows of each dependency.
test-floors:
	PYTHON=$(PYTHON) .ci/floors

# Wheels for other systems, and each extra alone at the newest versions.
test-installs: .venv/test.installed .venv/nli.installed
	.ci/wheels
	.ci/extras

lint: .venv/test.installed .venv/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# With DATA, the folder of labelled data, the calls are real ones. Without it they are made up.
# PARTS names those to run, as in PARTS="calls memory".
bench: .venv/test.installed .venv/nli.installed .venv/litellm/bin/litellm
	$(BIN)/python -m benchmarks.speed --litellm .venv/litellm/bin/litellm $(if $(DATA),--data $(DATA)) $(PARTS)

.venv/litellm/bin/litellm: | $(BIN)/python
	$(PYTHON) -m venv .venv/litellm
	.venv/litellm/bin/pip install --quiet 'litellm[proxy]'

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Installs the package with the extra of that name.
.venv/%.installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

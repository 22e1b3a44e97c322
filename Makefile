# Each target installs what it needs into .venv and passes ARGS on: make serve ARGS="--port 9000"
PYTHON ?= python3
BIN := .venv/bin
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make lock"

.PHONY: serve test lint bench lock keywords

serve: .venv/has-onnx
	$(BIN)/fitline serve $(ARGS)

test: .venv/has-test .venv-clients/ready .venv-generators/ready
	$(BIN)/pytest --numprocesses auto --dist loadfile $(ARGS)

lint: .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

bench: .venv/has-bench .venv-clients/ready
	$(BIN)/python -m benchmarks $(ARGS)

# Run it after changing an option.
keywords: .venv/has-onnx
	$(BIN)/python scripts/type_options.py

# Keeps the pins that still fit; ARGS=--upgrade moves them all. KServe's server, which is never
# started, wants a newer Starlette than MLServer allows; its client works with MLServer's.
lock: | $(BIN)/python
	$(BIN)/pip install --quiet uv
	$(COMPILE) pyproject.toml --all-extras --output-file locks/fitline.txt $(ARGS)
	echo 'starlette<0.47' | $(COMPILE) --group clients --override - --output-file locks/clients.txt $(ARGS)
	$(COMPILE) --group generators --output-file locks/generators.txt $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml locks/fitline.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint locks/fitline.txt --editable '.[$*]'
	touch $@

# MLServer declares Python 3.12 as its last, yet runs on later ones.
.venv-clients/ready: locks/clients.txt
	$(PYTHON) -m venv .venv-clients
	.venv-clients/bin/pip install --quiet --no-deps --ignore-requires-python --requirement $<
	touch $@

# The programs that generate clients from /openapi.json. The TypeScript ones need Node.js.
.venv-generators/ready: locks/generators.txt locks/package.json locks/package-lock.json
	$(PYTHON) -m venv .venv-generators
	.venv-generators/bin/pip install --quiet --no-deps --requirement $<
	cp locks/package*.json .venv-generators
	npm ci --silent --ignore-scripts --prefix .venv-generators
	touch $@

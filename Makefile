PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DUMP ?= fixtures/examplewiki-20150601-page.sql.gz
OUT ?= out
NATIVE := $(wildcard sqlnorm/native/*.pyx sqlnorm/native/*.pxd)

.PHONY: run test lint smoke docs bench clean

run: $(VENV)/.installed  ## Convert DUMP into the folder OUT.
	$(BIN)/sqlnorm convert "$(DUMP)" --output "$(OUT)/" --force

# Hundreds of tests start the command, which would compile itself each time if Python may not cache.
test: $(VENV)/.installed-dev
	$(BIN)/python -m compileall -q sqlnorm
	$(BIN)/pytest --numprocesses auto --dist worksteal

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

smoke: $(VENV)/.installed-dev
	tools/smoke.sh "$(abspath $(BIN))/python"

docs: $(VENV)/.installed
	$(BIN)/python -m tools.commands_page > docs/commands.md

bench: $(VENV)/.installed-bench  ## SUITES="convert xz" runs only those.
	$(BIN)/python -m benchmarks $(SUITES)

$(VENV)/.installed: pyproject.toml setup.py $(NATIVE)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml setup.py $(NATIVE)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@ $(VENV)/.installed

clean:
	rm -rf $(VENV) build out *.egg-info sqlnorm/native/*.so

include tests/fuzz/fuzz.mk

PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
OIDC := .venv-oidc/installed

export OMP_NUM_THREADS := 1
export OPENBLAS_NUM_THREADS := 1

.PHONY: run test lint test-team bench screenshots

run: $(READY)
	$(BIN)/perfkit serve $(ARGS)

test: lint
	$(BIN)/pytest -n 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs nginx and Chromium on PATH.
test-team: $(READY) $(OIDC)
	$(BIN)/pytest -m team

bench: $(READY) $(OIDC)
	$(BIN)/python -m benchmarks

screenshots: $(READY)
	$(BIN)/python -m docs.screenshots

$(READY): pyproject.toml requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev,signin,cluster]'
	touch $@

# The test provider needs an older Authlib than the app, so it has an environment of its own.
$(OIDC): tests/team/requirements-oidc.txt
	$(PYTHON) -m venv .venv-oidc
	.venv-oidc/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

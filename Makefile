PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
OIDC := tests/team/provider/node_modules/.package-lock.json

export OMP_NUM_THREADS := 1
export OPENBLAS_NUM_THREADS := 1
# Containers often set this, and every process that a test starts would then compile perfkit again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint test-slow test-browser test-team test-code bench screenshots

run: $(READY)
	$(BIN)/perfkit serve $(ARGS)

test: lint
	$(BIN)/pytest -n 2 --dist worksteal --durations=20 -m 'not code and not slow and not browser and not team'

test-slow: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal -m 'slow and not browser and not team'

# Needs Chromium on PATH.
test-browser: $(READY)
	$(BIN)/pytest -m 'browser and not team'

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs nginx, Node.js 18 or later, npm and Chromium on PATH.
test-team: $(READY) $(OIDC)
	$(BIN)/pytest -m team

# Installs the code extra. Needs clang and opt on PATH. Where this version's usual build is for CUDA, it takes some GB.
test-code: $(READY)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check torch==2.13.0 --editable '.[code]'
	$(BIN)/pytest -m code

bench: $(READY) $(OIDC)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[bench]'
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps 'extrap~=4.2'
	$(BIN)/python -m benchmarks

screenshots: $(READY)
	$(BIN)/python -m docs.screenshots

$(READY): pyproject.toml requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev,signin,slurm]'
	touch $@

# A real OpenID Connect provider, to sign in against.
$(OIDC): tests/team/provider/package-lock.json
	cd $(<D) && npm ci --silent --no-audit --no-fund
	touch $@

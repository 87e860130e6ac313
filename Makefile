# Every target sets up what it needs in .venv. See docs/development.md.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := "$(BIN)/python" -m pip install --quiet
PYTEST := "$(BIN)/python" -m pytest
KERNELS := pyproject.toml setup.py $(shell find ext -type f)

.PHONY: demo docs quick test lint sanitize wheel bench bench-long tools clean

demo: .venv/installed
	"$(BIN)/textflock" domains examples/memories.tsv --paper -k 3 --out demo-output

docs: .venv/installed .venv/docs-group
	"$(BIN)/mkdocs" build --quiet
	@echo "Open build/site/index.html"

# No corpora, and none of the tests that take their time in other processes.
quick: .venv/installed .venv/test-group
	TEXTFLOCK_DATA=none $(PYTEST) @.ci/quick-tests.txt $(PYTEST_FLAGS)

test: .venv/test-tools
	$(PYTEST) $(PYTEST_FLAGS)

lint: .venv/installed .venv/test-group .venv/lint-group
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	PATH="$(BIN):$$PATH" "$(BIN)/cython-lint" ext
	"$(BIN)/mypy"

sanitize: .venv/test-tools build/sanitized/site
	.ci/sanitize "$(BIN)/python" $(PYTEST_FLAGS)

wheel: .venv/installed .venv/lint-group .venv/wheel-group
	PATH="$(BIN):$$PATH" .ci/wheel

bench: .venv/test-tools .venv/bench-group
	$(PYTEST) benchmarks --write-tables $(PYTEST_FLAGS)

bench-long: .venv/test-tools .venv/bench-group .venv/peers-group build/abi3/site build/per-version/site
	$(PYTEST) benchmarks --write-tables --long $(PYTEST_FLAGS)

tools: .venv/installed .venv/test-group .venv/lint-group .venv/wheel-group .venv/bench-group

clean:
	rm -rf .venv build dist demo-output src/*.egg-info src/textflock/_kernels/*.so

.venv/created:
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade "pip>=25.3"
	touch $@

# A build environment of its own would be new each time, and so make every kernel look out of date.
.venv/installed: .venv/build-group $(KERNELS)
	@echo "Compiling the kernels that changed. All of them take a minute or two."
	$(INSTALL) --no-build-isolation --editable ".[plot]"
	touch $@

.venv/%-group: .venv/created pyproject.toml
	$(INSTALL) --group $*
	touch $@

# kenlm ships no wheels and does not build everywhere; its tests skip without it, except in CI.
.venv/test-tools: .venv/installed .venv/test-group
	$(INSTALL) kenlm || echo "kenlm did not build: its tests will be skipped"
	touch $@

# The package in one of setup.py's builds, to put on PYTHONPATH.
build/%/site: .venv/created $(KERNELS) $(shell find src/textflock -name '*.py')
	TEXTFLOCK_BUILD=$* $(INSTALL) --no-deps --upgrade --target $@ .
	touch $@

.PRECIOUS: .venv/%-group

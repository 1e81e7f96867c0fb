# Each target sets up .venv first, so make and the Python in .python-version are all that it needs.
PYTHON ?= python$(shell cat .python-version)
OUT ?= results/alarm
BENCH ?= study reading learn measurements pc independence fci loops local posterior mcmc predict plan effect gaps functions commands first_use
BIN := .venv/bin
READY := .venv/.installed
# Each worker has a core, so more threads would only get in the way.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

.PHONY: study test test-slow check check-study check-install results bench

study: $(READY)
	$(BIN)/cdmix run configs/alarm.yaml --out "$(OUT)"
	$(BIN)/cdmix tables "$(OUT)"

test: $(READY)
	$(PYTEST)

test-slow: $(READY)
	$(PYTEST) -m slow

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# The study, run into an empty folder, gives the committed tables.
check-study: $(READY)
	out=$$(mktemp -d) && trap 'rm -rf "$$out"' EXIT && $(MAKE) study OUT="$$out" \
		&& $(BIN)/python .ci/same_tables.py results/alarm "$$out"

# So does a wheel, installed outside the checkout.
check-install: $(READY)
	bash .ci/install_wheel.sh

results: $(READY)
	for config in configs/*.yaml; do $(BIN)/cdmix run "$$config" --force || exit; done
	cp results/alarm-all-pairs/bands.csv cdmix/study/published/bands.csv

# docs/benchmarks.md says how to install the peers. `make bench BENCH=learn` runs one script.
bench: $(READY)
	for script in $(BENCH); do printf '\n## %s\n\n' $$script; $(BIN)/python benchmarks/$$script.py || exit; done

$(READY): pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

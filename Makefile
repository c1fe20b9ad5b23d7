PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint bench starter faults

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

.venv/peers: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[peers]'
	@touch $@

demo: install
	@$(BIN)/siftstream demo

# Many tests spend their time waiting for Kafka, so three run at once.
test: install
	$(BIN)/siftstream compile
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# ONLY picks benchmarks by name, as in ONLY="stream xml".
bench: .venv/peers
	$(BIN)/python -m benchmarks "$(DATA)" $(ONLY)

starter: install
	$(BIN)/python -m siftstream.sms.starter "$(DATA)"

faults: install
	$(BIN)/python -m tests.faults

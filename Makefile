PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint bench starter faults fuzz jasmin

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

.venv/peers: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[peers]'
	@touch $@

# Jasmin pins old releases of libraries that we use too. Its 0.11.1 fails on every submit_sm_resp.
.venv/jasmin/installed: | .venv/installed
	$(PYTHON) -m venv .venv/jasmin
	.venv/jasmin/bin/pip install --quiet jasmin==0.11.0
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
bench: .venv/peers .venv/jasmin/installed
	$(BIN)/python -m benchmarks "$(DATA)" $(ONLY)

starter: install
	$(BIN)/python -m siftstream.sms.starter "$(DATA)"

# Needs Debian's rabbitmq-server, redis-server and amqp-specs.
jasmin: install .venv/jasmin/installed
	$(BIN)/pytest tests/sms/gateways/jasmin_trial.py

faults: install
	$(BIN)/python -m tests.faults

# Kernels with bounds checks get a cache of their own, since Numba would not tell them apart.
fuzz: install
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$$(mktemp -d) SIFTSTREAM_FUZZ_SCALE=30 \
		$(BIN)/pytest --numprocesses 2 --timeout 1800 tests/fuzz

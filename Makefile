PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint bench starter faults upgrade fuzz short-fuzz jasmin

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

# 0.1.0, the last release, as its users have it.
.venv/release/installed: | .venv/installed
	$(PYTHON) -m venv .venv/release
	git archive --prefix source/ 895e89e | tar -x -C .venv/release
	cd .venv/release/source && ../bin/pip install --quiet --constraint constraints.txt .
	.venv/release/bin/siftstream compile
	@touch $@

upgrade: install .venv/release/installed
	SIFTSTREAM_RELEASE=.venv/release/bin/siftstream $(BIN)/pytest tests/upgrade/trial.py

# Unoptimised, since compiling takes longer than these tests. Numba warns that it cannot cache that.
short-fuzz: install
	NUMBA_BOUNDSCHECK=1 NUMBA_OPT=0 $(BIN)/pytest --disable-warnings tests/fuzz

fuzz: install
	NUMBA_BOUNDSCHECK=1 SIFTSTREAM_FUZZ_SCALE=30 \
		$(BIN)/pytest --numprocesses 2 --timeout 1800 tests/fuzz

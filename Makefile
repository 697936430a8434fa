# The system's, if it will do. It is built with optimisations that pyenv's lacks, and needs a quarter less time.
SYSTEM_PYTHON := $(shell /usr/bin/python3 -c 'import ensurepip, sys, tomllib; print(sys.executable)' 2>/dev/null)
PYTHON ?= $(or $(SYSTEM_PYTHON),python3)
COLLECTION := ansible_collections/acme/accel

export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Only what is imported gets compiled, which is a small part of what is installed.
unexport PYTHONDONTWRITEBYTECODE
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)

.PHONY: help setup system-packages guest-image demo lab-up lab-down lint idle-lint check test all-tests upgrade-test makes-table guards bench
ifndef SIDE_BY_SIDE
.NOTPARALLEL:
endif

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-10s %s\n", $$1, $$2}' Makefile

setup: .venv/ready ## Build .venv, with the collection importable from it

.venv/ready: requirements-dev.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint requirements-dev.txt uv
	.venv/bin/uv pip install --quiet --python .venv --requirement requirements-dev.txt
	.venv/bin/uv pip install --quiet --python .venv --no-deps --editable .
	touch $@

system-packages:
	@tools/install-system-packages.sh

# On the standard library alone, so that it need not wait for .venv.
guest-image:
	@$(PYTHON) -m lab.guest.image

demo: system-packages setup ## Take a powered-off server to a scrubbed, schedulable device
	@.venv/bin/python -m lab demo

lab-up: system-packages setup ## Leave the lab running, for use with inventories/lab
	@.venv/bin/python -m lab up

lab-down: setup ## Stop it
	@.venv/bin/python -m lab down

lint: setup
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/ansible-lint --offline
	.venv/bin/antsibull-docs lint-collection-docs --plugin-docs --skip-rstcheck $(COLLECTION)
	cd $(COLLECTION) && ../../../.venv/bin/antsibull-changelog lint

check: lint ## Lint, types and unit tests
	.venv/bin/pytest -q tests/unit

test: system-packages ## Those, and every test against the lab
	@$(MAKE) --no-print-directory --jobs 3 SIDE_BY_SIDE=1 guest-image all-tests idle-lint

# The tests leave a core idle now and then.
idle-lint: setup
	@nice -n 19 $(MAKE) --no-print-directory lint

# One more than the cores, because many tests mostly wait for a simulated BMC.
all-tests: setup
	.venv/bin/pytest -q --numprocesses 3 --dist loadgroup --durations 5

upgrade-test: system-packages setup ## Upgrade a guest with tenants from the released main, which needs git's history
	.venv/bin/pytest -q tests/upgrade/test_from_release.py

makes-table: setup ## Write the table of makes in docs/provisioning.md, from what the tests prove
	ACCEL_WRITE_TABLE=1 .venv/bin/pytest -q tests/integration/test_makes.py -k 'table and capture'

guards: system-packages setup ## Take out each safety guard in turn, and expect its test to fail
	.venv/bin/python tools/check_guards.py

bench: system-packages setup ## Run the benchmarks, which takes an hour
	@for name in cost waiting stages scale audit discovery register hook bar service cuda; do echo "== $$name"; .venv/bin/python -m benchmarks.$$name || exit; done

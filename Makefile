PYTHON ?= $(shell command -v python3.11 || command -v python3)
CONFIG ?= $(firstword $(wildcard pharma-batch.toml) demo-warehouse/inputs/pharma-batch.toml)
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test test-services lint airflow tables

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/pharma-batch demo

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# Needs PostgreSQL, Redis and Chromium installed. The tests start their own servers,
# and one downloads Chronos-2.
test-services: install
	$(BIN)/pytest -m services

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

airflow: install $(CONFIG)
	PHARMA_BATCH_CONFIG="$(abspath $(CONFIG))" scripts/local-airflow

demo-warehouse/inputs/pharma-batch.toml: | $(INSTALLED)
	$(BIN)/pharma-batch demo

tables: install
	$(BIN)/python -m pharma_batch.warehouse.dictionary > docs/tables.md

# Each target installs what it needs into .venv, so each works alone in a fresh clone.
PYTHON ?= python3
BIN := .venv/bin
DATA := examples/data
OUT := demo-output

.PHONY: demo test wheel-test lowest-test bench api

demo: .venv/covey-installed
	$(BIN)/covey cluster $(DATA)/customers.csv --out $(OUT)/customers --force
	$(BIN)/covey kmeans $(DATA)/Iris.csv --init $(DATA)/Iris_Initial_Centroids.csv --iterations 12 --out $(OUT)/given-starts --force
	$(BIN)/covey kmeans $(DATA)/Iris.csv -k 2..7 --out $(OUT)/sweep --force
	$(BIN)/covey hac $(DATA)/Iris.csv --out $(OUT)/single-linkage --force
	$(BIN)/covey report $(DATA)/customers.csv -o $(OUT)/report.html --force

# The tests fill every core already, where BLAS' idle threads would only spin.
test: .venv/test-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

wheel-test:
	PYTHON=$(PYTHON) sh tests/wheel.sh

lowest-test:
	PYTHON=$(PYTHON) sh tests/lowest.sh

# make bench ONLY="lloyd single" runs some of the tables.
bench: .venv/bench-installed
	$(BIN)/python -m benchmarks $(ONLY)

api: .venv/test-installed
	$(BIN)/python docs/generate_api.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/covey-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/%-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

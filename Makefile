PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: demo install dev test lint

demo: install
	$(BIN)/gnnswap run --plugin pyg --seeds 0-2 --out runs/demo \
		--layer upstream --layer mlp --layer sage --layer transformer --layer gen
	$(BIN)/gnnswap report runs/demo --html runs/demo/report.html --figures runs/demo/figures > /dev/null

test: dev
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

install: $(VENV)/.installed
dev: $(VENV)/.installed-dev

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[cluster,molecules,proxy,dev]"
	touch $(VENV)/.installed $@

PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
OUT := build/demo

.PHONY: demo test lint checks ctc

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp for each extra of pyproject.toml.
.PRECIOUS: .venv/%.ready
.venv/%.ready: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@

demo: .venv/test.ready
	rm -rf $(OUT)
	mkdir -p $(OUT)
	$(BIN)/alm train $(OUT)/lm.db examples/en.txt --order 3
	$(BIN)/alm train $(OUT)/lm.db examples/ru.txt
	$(BIN)/alm export $(OUT)/lm.db $(OUT)/lm.arpa
	$(BIN)/alm ppl $(OUT)/lm.db examples/test.txt --per-sentence
	$(BIN)/alm sql $(OUT)/lm.db "select * from trigrams where w1 = 'the' order by count desc limit 5"

test: .venv/test.ready
	$(BIN)/python -m pytest -q -n auto

lint: .venv/test.ready .venv/lint.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs the reference data in ../shared, IRSTLM, and a C++ compiler for the peers.
checks: .venv/test.ready .venv/peers.ready
	$(BIN)/python -m pytest -q checks

# pyctcdecode holds numpy below 2, so it has an environment of its own. Needs what `checks` needs.
CTC ?= build/ctc
CTC_BIN := $(CTC)/$(notdir $(BIN))

$(CTC)/ready: pyproject.toml
	$(PYTHON) -m venv $(CTC)
	$(CTC_BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[ctc,test]" kenlm
	touch $@

ctc: $(CTC)/ready
	$(CTC_BIN)/python -c "import pyctcdecode"
	$(CTC_BIN)/python -m pytest -q checks/test_ctc.py \
		tests/test_container.py tests/test_python_api.py tests/test_training.py

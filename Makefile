PYTHON ?= python3
KENLM_PYTHON ?= python3.11
INSTALL := pip install --quiet --disable-pip-version-check
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
OUT := build/demo

.PHONY: demo test lint checks kenlm

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp for each extra of pyproject.toml.
.PRECIOUS: .venv/%.ready
.venv/%.ready: pyproject.toml | $(BIN)/python
	$(BIN)/python -m $(INSTALL) --editable ".[$*]"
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

# Needs the reference data in ../shared, and IRSTLM.
checks: .venv/test.ready .venv/peers.ready .venv/pyctcdecode.installed kenlm
	$(BIN)/python -m pytest -q -n auto --dist loadfile checks

# pyctcdecode asks for numpy 1, which has no build for this Python, but works with numpy 2.
.venv/pyctcdecode.installed: | $(BIN)/python
	$(BIN)/python -m $(INSTALL) --no-deps pyctcdecode pygtrie
	touch $@

# The kenlm package builds only on an older Python, so it has an environment of its own.
kenlm: build/kenlm/ready

build/kenlm/ready:
	$(KENLM_PYTHON) -m venv build/kenlm
	build/kenlm/bin/python -m $(INSTALL) kenlm pyctcdecode
	touch $@

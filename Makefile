PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),.venv/Scripts,.venv/bin)
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -c constraints.txt

# Packages are compiled on first use. Unless that is stored, every process that a test starts compiles them again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test coverage lint act gitlab-ci servers constraints

demo: .venv/core
	$(BIN)/reviewer demo

test: .venv/dev
	$(BIN)/python -m pytest -q -n auto

coverage: .venv/dev
	$(BIN)/python -m pytest -q -n auto --cov=reviewer --cov-report=term:skip-covered

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

act: .venv/dev
	$(BIN)/python -m pytest -q tests/hosts/act_trial.py

gitlab-ci: .venv/dev
	$(BIN)/python -m pytest -q tests/hosts/gitlab_ci_trial.py

servers: .venv/dev .venv/tiny.gguf
	TINY_MODEL="$(CURDIR)/.venv/tiny.gguf" $(BIN)/python -m pytest -q -rP tests/llm/servers_trial.py

.venv/tiny.gguf:
	uv run --quiet --no-project scripts/tiny_gguf.py $@.part
	mv $@.part $@

constraints:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate pyproject.toml -o constraints.txt

.venv/core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

.venv/dev: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -e ".[dev,web,embeddings,gitlab]"
	touch $@

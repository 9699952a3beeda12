BIN := .venv/bin
PROTOC = $(BIN)/python -m grpc_tools.protoc -I sonic_fabric_agent/wire=proto $(wildcard proto/*.proto)

.PHONY: setup demo test lint stubs

setup: .venv/installed
	@tools/install-packages

.venv/installed: pyproject.toml
	@tools/install-packages
	python3 -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

test: setup lint
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	@fresh=$$(mktemp -d) && trap 'rm -r $$fresh' EXIT && $(PROTOC) --python_out=$$fresh --pyi_out=$$fresh && \
	for stub in $$(cd $$fresh && find . -type f); do \
	  cmp -s $$stub $$fresh/$$stub || { echo "$$stub is stale: run make stubs"; exit 1; }; \
	done

stubs:
	$(PROTOC) --python_out=. --pyi_out=.

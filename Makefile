BIN := .venv/bin
LAB = $(BIN)/fabric-lab --lab demo
PROTOC = $(BIN)/python -m grpc_tools.protoc -I sonic_fabric_agent/wire=proto $(wildcard proto/*.proto)

.PHONY: setup demo test lint stubs soak docs

setup: .venv/installed
	@tools/install-packages

.venv/installed: pyproject.toml
	@tools/install-packages
	python3 -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

demo: setup
	@$(LAB) down
	$(LAB) up --spines 2 --leaves 4
	$(LAB) exec leaf1 -- fabricctl switches
	$(LAB) exec leaf1 -- fabricctl status
	$(LAB) ping
	@echo "The lab is still running. Try:  sudo $(LAB) exec leaf1 -- fabricctl topology"
	@echo "Remove it with:                 sudo $(LAB) down"

# Tests of one file share a lab, so they stay on one worker. Labs mostly wait, and the other tests use that time.
test: setup lint
	@log=$$(mktemp) && trap 'rm $$log' EXIT; \
	nice $(BIN)/pytest -m 'not lab' >$$log 2>&1 & others=$$!; trap 'kill $$others' INT TERM; \
	$(BIN)/pytest -m lab --numprocesses 2 --dist loadfile --no-loadscope-reorder; labs=$$?; \
	wait $$others; others=$$?; cat $$log; [ $$labs = 0 ] && [ $$others = 0 ]

soak: setup
	$(BIN)/fabric-lab chaos --simulate --seeds 10000
	$(BIN)/fabric-lab --lab soak chaos --faults 300

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	@$(BIN)/python tools/admin_proto.py | cmp -s proto/admin.proto || { echo "proto/admin.proto is stale: run make stubs"; exit 1; }
	@fresh=$$(mktemp -d) && trap 'rm -r $$fresh' EXIT && $(PROTOC) --python_out=$$fresh --pyi_out=$$fresh && \
	for stub in $$(cd $$fresh && find . -type f); do \
	  cmp -s $$stub $$fresh/$$stub || { echo "$$stub is stale: run make stubs"; exit 1; }; \
	done

docs: .venv/installed
	$(BIN)/python tools/reference.py > docs/reference.md
	$(BIN)/python -c 'from sonic_fabric_agent.config.schema import sample; print(sample(), end="")' > examples/agent.toml
	$(BIN)/python -m sonic_fabric_agent.cli.site_schema > examples/site.schema.json

# The tool imports the stubs of the other files, so those come first.
stubs:
	$(PROTOC) --python_out=. --pyi_out=.
	$(BIN)/python tools/admin_proto.py > proto/admin.proto.new && mv proto/admin.proto.new proto/admin.proto
	$(PROTOC) --python_out=. --pyi_out=.

include packaging/packaging.mk

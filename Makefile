# Every target installs the pinned tools that it needs into .tools/, using npm or Deno.
COMPILER ?= bun
PREFIX ?= /usr/local

DENO := $(CURDIR)/.tools/bin/deno
BUN := $(CURDIR)/.tools/bin/bun
SOURCES := main.ts deno.json $(shell find lib -type f)
export DENO_NO_UPDATE_CHECK := 1

.PHONY: build demo test test-agents lint fmt capture clean
.DELETE_ON_ERROR:

build: dist/gatehouse

demo: dist/gatehouse
	dist/gatehouse demo

test: dist/gatehouse
	$(DENO) test -A --no-check --parallel --ignore=tests/real_agents tests

test-agents: dist/gatehouse .tools/agents/installed
	sh scripts/loopback_only.sh $(DENO) test -A --no-check --parallel tests/real_agents

lint: node_modules/.installed
	$(DENO) fmt --check
	$(DENO) lint
	$(DENO) lint --rules-include=explicit-module-boundary-types,explicit-function-return-type main.ts lib
	$(DENO) check main.ts lib

fmt: node_modules/.installed
	$(DENO) fmt

capture: dist/gatehouse
	$(DENO) run -A --no-check scripts/capture.ts

clean:
	rm -rf dist node_modules .tools

dist/gatehouse: $(SOURCES) node_modules/.installed
ifeq ($(COMPILER),deno)
	$(DENO) compile -A --output $@ main.ts
else
	$(BUN) build --compile --minify --bytecode --format=esm --no-compile-autoload-dotenv --no-compile-autoload-bunfig main.ts --outfile $@
endif

node_modules/.installed: deno.json deno.lock .tools/build/installed
	$(DENO) install --frozen --quiet
	@touch $@

.tools/%/installed: tools/%/package.json tools/%/package-lock.json
	sh scripts/install_tools.sh $*
.PRECIOUS: .tools/%/installed

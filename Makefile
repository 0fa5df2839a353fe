# Every target installs the pinned tools that it needs into .tools/, using npm or Deno.
COMPILER ?= bun
PREFIX ?= /usr/local
# Some shells pass the ~ of PREFIX=~/.local on as it is.
override PREFIX := $(PREFIX:~/%=$(HOME)/%)

DENO := $(CURDIR)/.tools/bin/deno
SCRIPT := $(DENO) run -A --no-check
SOURCES := main.ts deno.json $(shell find lib -type f)
SHARE := $(DESTDIR)$(PREFIX)/share
export DENO_NO_UPDATE_CHECK := 1
export COMPILE := .tools/bin/bun build --compile --minify --bytecode --format=esm --splitting \
	--no-compile-autoload-dotenv --no-compile-autoload-bunfig main.ts

.PHONY: build demo test test-slow test-agents lint fmt bench soak capture release install clean
.DELETE_ON_ERROR:

build: dist/gatehouse

demo: dist/gatehouse
	dist/gatehouse demo

# Tests spend much of their time waiting for processes, so more files run at once than there are cores.
TEST := DENO_JOBS=$${DENO_JOBS:-$$(($$(getconf _NPROCESSORS_ONLN) + 4))} $(DENO) test -A --no-check --parallel
# These files, and the tests named "(slow)", repeat a story: for each language, sandbox, runtime, stored format or crash
# point, or for each way in which it can go wrong.
SLOW := $(addprefix tests/,$(addsuffix _test.ts,steps/languages steps/contest steps/factory steps/sealed_results \
	store/formats lifecycle/crash lifecycle/tasks_crash lifecycle/power_cut lifecycle/damage system/strict \
	system/sandbox system/checkouts git/setups engine/lost_work engine/random_runs release))
OTHERS := --ignore=$$(echo tests/real_agents $(SLOW) | tr " " ,) tests

test: dist/gatehouse
	SKIP_SLOW=1 $(TEST) $(OTHERS)

test-slow: dist/gatehouse
	$(TEST) $(SLOW)
	$(TEST) --filter "(slow)" $(OTHERS)

test-agents: dist/gatehouse .tools/agents/installed
	sh scripts/loopback_only.sh $(DENO) test -A --no-check --parallel tests/real_agents

lint: node_modules/.installed
	$(DENO) fmt --check
	$(DENO) lint
	$(DENO) lint --rules-include=explicit-module-boundary-types,explicit-function-return-type main.ts lib
	$(DENO) check --quiet main.ts lib

fmt: node_modules/.installed
	$(DENO) fmt

# ONLY="steps startup" picks some of the files in bench/.
bench: dist/gatehouse .tools/bench/installed
	$(SCRIPT) bench/main.ts $(ONLY)

soak: dist/gatehouse
	$(SCRIPT) bench/soak.ts

capture: dist/gatehouse
	$(SCRIPT) scripts/capture.ts

release: dist/gatehouse
	rm -rf dist/release
	$(SCRIPT) scripts/release.ts dist/release $(TARGETS)

install: dist/gatehouse
	mkdir -p "$(DESTDIR)$(PREFIX)/bin" "$(SHARE)/man/man1" "$(SHARE)/bash-completion/completions" \
		"$(SHARE)/zsh/site-functions" "$(SHARE)/fish/vendor_completions.d"
	install -m 755 dist/gatehouse "$(DESTDIR)$(PREFIX)/bin/gatehouse"
	dist/gatehouse man > "$(SHARE)/man/man1/gatehouse.1"
	dist/gatehouse completions bash > "$(SHARE)/bash-completion/completions/gatehouse"
	dist/gatehouse completions zsh > "$(SHARE)/zsh/site-functions/_gatehouse"
	dist/gatehouse completions fish > "$(SHARE)/fish/vendor_completions.d/gatehouse.fish"

clean:
	rm -rf dist node_modules .tools

dist/gatehouse: $(SOURCES) Makefile node_modules/.installed
ifeq ($(COMPILER),deno)
	$(DENO) compile -A --output $@ main.ts
else
	$(COMPILE) --outfile $@
endif

node_modules/.installed: deno.json deno.lock .tools/build/installed
	$(DENO) install --frozen --quiet
	@touch $@

.tools/%/installed: tools/%/package.json tools/%/package-lock.json
	sh scripts/install_tools.sh $*
.PRECIOUS: .tools/%/installed

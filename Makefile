# `./tutor` calls this. docs/development.md describes the targets.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PACKAGES := glib-2.0 gio-2.0 jansson ncursesw md4c libarchive libseccomp libdw libelf

# Where scripts/setup puts packages for a user without root.
PRIVATE := $(wildcard $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/cuda-tutor/packages)
ifneq ($(PRIVATE),)
export PATH := $(PATH):$(PRIVATE)/bin
PKG_CONFIG := PATH='$(PATH)' PKG_CONFIG_PATH='$(PRIVATE)/lib/pkgconfig:$(PKG_CONFIG_PATH)' pkg-config
override CPPFLAGS += -isystem $(PRIVATE)/include
override LDFLAGS += -L$(PRIVATE)/lib -Wl,-rpath,$(PRIVATE)/lib
endif
PKG_CONFIG ?= pkg-config

# A newer compiler's new warning must not keep a learner out, so the launcher and the installs set WERROR empty.
WERROR ?= -Werror
STANDARD := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra $(WERROR) -Isrc
# The oldest GLib that we support is Ubuntu 22.04's.
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null)) \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72 $(CPPFLAGS)
LDLIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null) -lcsv -liberty -lm
CCACHE := $(if $(shell command -v ccache),CCACHE_BASEDIR="$$PWD" CCACHE_NOHASHDIR=1 ccache)

# The build folder has the shape of an install, so the binary finds its parts in one way everywhere.
TUTOR := $(BUILD)/bin/cuda-tutor
PARTS := $(BUILD)/lib/cuda-tutor
MAIN := src/cli/main.c
RUNTIME_SOURCES := $(wildcard src/cudart/*.c)
SOURCES := $(filter-out $(MAIN) $(RUNTIME_SOURCES) src/agent/%,$(sort $(shell find src -name '*.c')))
AGENT_SOURCES := $(filter-out src/agent/start.c,$(wildcard src/agent/*.c))
SUPPORT := $(PARTS)/gpu-agent $(PARTS)/libcudart-sim.a $(PARTS)/gpu-start.o $(BUILD)/share/cuda-tutor
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)

# The dist folder keeps its libraries in $1. Unlike a RUNPATH, an RPATH also serves those libraries' own needs.
link = $(CC) $(CFLAGS) $(SANITIZE) -Wl,--build-id,--disable-new-dtags,-rpath,'$$ORIGIN/$1' $(LDFLAGS) -o $@ $^ $(LDLIBS)

.PHONY: all ready clean test test-gpu lint fuzz bench install uninstall dist test-programs run-tests run-lint run-fuzz
.SECONDARY:
.DELETE_ON_ERROR:

all: $(TUTOR) $(SUPPORT)

# The launcher builds again when a source is newer than this.
ready: all
	@touch $(BUILD)/ready

$(TUTOR): $(call objects,$(MAIN)) $(BUILD)/libtutor.a
	@mkdir -p $(@D)
	$(call link,../lib/cuda-tutor/libraries)

$(PARTS)/gpu-agent: $(call objects,$(AGENT_SOURCES)) $(BUILD)/libtutor.a
	@mkdir -p $(@D)
	$(call link,libraries)

# A unit test sits beside the binary, so that it finds the same parts.
$(BUILD)/bin/test-%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/libtutor.a | $(SUPPORT)
	@mkdir -p $(@D)
	$(call link,../lib/cuda-tutor/libraries)

$(BUILD)/bin/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/libtutor.a | $(SUPPORT)
	@mkdir -p $(@D)
	$(call link,.) -fsanitize=fuzzer

$(BUILD)/libtutor.a: $(call objects,$(SOURCES))
	$(RM) $@ && $(AR) qcsT $@ $^

# A learner's program is linked with these three functions wrapped, and the runtime's own calls must not be.
$(PARTS)/libcudart-sim.a: $(call objects,$(RUNTIME_SOURCES))
	@mkdir -p $(@D)
	$(RM) $@ && $(AR) qcsD $@ $^
	objcopy -D $(foreach name,memcpy memmove memset,--redefine-sym $(name)=__real_$(name)) $@

$(BUILD)/share/cuda-tutor:
	@mkdir -p $(@D)
	ln -sfnr . $@

# These are linked into learners' programs, so they have no sanitizer, no library but libc, and no lines to blame.
GUEST := $(STANDARD) -O2 -g0 -fPIC -fno-omit-frame-pointer -fexceptions -U_FORTIFY_SOURCE

$(PARTS)/gpu-start.o: src/agent/start.c src/agent/start.h
	@mkdir -p $(@D)
	$(CC) $(GUEST) -c -o $@ $<

$(BUILD)/obj/src/cudart/%.o: src/cudart/%.c
	@mkdir -p $(@D)
	$(CCACHE) $(CC) $(GUEST) -MMD -MP -c -o $@ $<

# Instructions must give the same bits on every CPU, and their loops over lanes must be vectorised.
$(BUILD)/obj/src/ptx/ops/%.o: TUNING := -ffp-contract=off -fno-math-errno -fno-trapping-math $(if $(SANITIZE),,-O3)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CCACHE) $(CC) $(STANDARD) $(LIBRARY_FLAGS) $(CFLAGS) $(TUNING) $(SANITIZE) -MMD -MP -c -o $@ $<

# Each target from here on provides what it needs first, and so calls make again, which then finds it.
again = $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))
VERSION = $(shell sed -n 's/.*TUTOR_VERSION "\(.*\)"/\1/p' src/base/version.h)
TESTS ?= $(wildcard tests/unit/*.c tests/e2e/*.sh tests/gpu/*.sh)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZED ?= $(BUILD)/sanitized

test-programs: all $(patsubst tests/unit/%.c,$(BUILD)/bin/test-%,$(filter tests/unit/%,$(TESTS)))

# SANITIZED= leaves out the second run, and TESTS= chooses the files.
test:
	@scripts/setup test
	@$(again) -s run-tests

run-tests: test-programs
	+@$(if $(SANITIZED),$(again) BUILD=$(SANITIZED) CFLAGS='-O1 -g1' SANITIZE='$(SANITIZERS)' test-programs)
	@BUILD=$(BUILD) scripts/test $(if $(SANITIZED),--sanitized $(SANITIZED)) $(TESTS)

test-gpu:
	@scripts/setup test
	@$(again) -s all
	@BUILD=$(BUILD) scripts/test --jobs 1 $(filter tests/gpu/%,$(TESTS))

# FILES= chooses files or folders.
lint:
	@scripts/setup lint
	@$(again) run-lint

run-lint:
	@TIDY_FLAGS='$(STANDARD) $(LIBRARY_FLAGS)' scripts/lint $(FILES)

FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 60

fuzz:
	@scripts/setup fuzz
	@$(again) -s BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' run-fuzz

run-fuzz: $(FUZZERS:%=$(BUILD)/bin/fuzz-%)
	@set -e; for name in $(FUZZERS); do \
		mkdir -p $(BUILD)/corpus/$$name; seeds=tests/fuzz/$$name; [ -d $$seeds ] || seeds=; \
		G_SLICE=always-malloc $(BUILD)/bin/fuzz-$$name -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
			-artifact_prefix=$(BUILD)/$$name- $(BUILD)/corpus/$$name $$seeds; \
	done

BENCHES ?= $(filter-out bench/lib.sh,$(wildcard bench/*.sh))

bench:
	@scripts/setup test bench
	@$(again) -s ready
	@status=0; for bench in $(BENCHES); do echo "== $$bench"; bash $$bench || status=1; done; exit $$status

# The shell expands these two, so that any character may be in them.
export DESTDIR PREFIX

install:
	@scripts/setup build
	@$(again) -s WERROR= all
	scripts/stage $(BUILD) "$$DESTDIR$$PREFIX"

uninstall:
	cd "$$DESTDIR$$PREFIX" && $(RM) -r bin/cuda-tutor lib/cuda-tutor share/cuda-tutor share/man/man1/cuda-tutor.1 \
		share/bash-completion/completions/cuda-tutor share/zsh/site-functions/_cuda-tutor

dist:
	@scripts/setup dist
	@$(again) -s WERROR= all
	scripts/dist $(BUILD) $(VERSION)

clean:
	$(RM) -r build dist

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

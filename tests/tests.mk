# The tests, the linters and the golden files.

BATS ?= bats
TESTS ?= tests/engine tests/formats tests/commands tests/library
JOBS ?= $(shell nproc)
BATS_OPTIONS = --jobs $(JOBS) --setup-suite-file $(CURDIR)/tests/warm/setup_suite.bash
COMPUTE_SANITIZER ?= $(firstword $(wildcard $(CUDA_HOME)/bin/compute-sanitizer) compute-sanitizer)

LINTERS := lint-format lint-tidy lint-shell lint-man lint-python lint-folders
.PHONY: test check-oracles gpu-programs check-gpu golden lint typecheck $(LINTERS)

TEST_PROGRAMS := $(BUILD)/gpuimg $(BUILD)/gpuimg-faulty $(BUILD)/completion-table $(BUILD)/python3 \
	$(addprefix $(BUILD)/library-,client example version)

# The build directory leads the tests' PATH. A python3 from pyenv or conda does not see the system's numpy.
$(BUILD)/python3: | $(BUILD)/flags
	@python3 -c 'import numpy' 2>/dev/null || ln -s /usr/bin/python3 $@

test: $(TEST_PROGRAMS) ## run the tests, or the files in TESTS, on the CPU unless GPUIMG_DEVICE says otherwise
	BUILD=$(BUILD) BATS_NO_PARALLELIZE_WITHIN_FILE=true $(BATS) $(BATS_OPTIONS) --print-output-on-failure $(TESTS)

check-oracles: $(TEST_PROGRAMS) ## name the tests that pass with a gpuimg that does nothing
	@BATS='$(BATS)' BATS_NO_PARALLELIZE_WITHIN_FILE=true tests/check-oracles $(BUILD) $(BATS_OPTIONS) $(TESTS)

gpu-programs: $(TEST_PROGRAMS) $(BUILD)/check ## build what check-gpu runs, to be given to it elsewhere as BINARIES=DIR

check-gpu: $(if $(BINARIES),,gpu-programs) ## compare the GPU with the CPU, also under compute-sanitizer, and run the tests on it (PARTS)
	@BATS='$(BATS)' COMPUTE_SANITIZER='$(COMPUTE_SANITIZER)' tests/check-gpu $(or $(BINARIES),$(BUILD)) $(PARTS)

VENV := $(BUILD)/venv
$(VENV)/installed: tests/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --no-compile --disable-pip-version-check -r $<
	touch $@

golden: $(VENV)/installed ## remake the golden files with OpenCV and numpy
	$(VENV)/bin/python tests/golden/make.py

SOURCE_DIRS := .ci cmd kernels lib scripts tests
named = $(sort $(foreach pattern,$(1),$(shell find $(SOURCE_DIRS) -type f -name '$(pattern)')))

lint: $(LINTERS) ## run the linters, which `scripts/deps ci` installs

lint-format:
	@clang-format --dry-run --Werror $(call named,*.[ch] *.cu *.cuh *.cpp)

# Some files need the headers of CUDA or NPP, which may not be here.
TIDY_SOURCES = $(filter-out $(if $(NVCC),,lib/cuda/% tests/bench/% tests/faults/gpu.c) $(if $(NPP_LIBRARIES),,tests/bench/npp.c) \
	$(if $(NVIDIA_PEER),,tests/bench/nvidia_batch.c), \
	$(call named,*.c))
lint-tidy: export GLIBC_TUNABLES := $(HUGE_PAGES)
lint-tidy:
	@printf '%s\n' $(TIDY_SOURCES) | \
		xargs -P $(shell nproc) -I {} clang-tidy --quiet {} -- -std=c11 -fno-caret-diagnostics $(ALL_CPPFLAGS) \
		$(if $(NPP_LIBRARIES),-DHAVE_NPP -isystem $(NPP_HOME)/include) $(if $(NVIDIA_PEER),-isystem $(NVJPEG_HOME)/include)

lint-shell:
	@shellcheck -x $(call named,*.bats *.bash) $$(grep -rlE '^#!/(usr/bin/env bash|bin/sh)$$' $(SOURCE_DIRS))

lint-man:
	@mandoc -Tlint -W warning man/*.[1-9]

lint-folders:
	@find cmd kernels lib -type f -printf '%h\n' | sort | uniq -c | \
		awk '$$1 > 40 { print $$2 " has " $$1 " files; sort them into folders of at most 40"; crowded = 1 } END { exit crowded }'

lint-python: $(VENV)/installed
	@$(VENV)/bin/ruff check --no-cache tests
	@$(VENV)/bin/ruff format --no-cache --check tests

typecheck: $(VENV)/installed ## check the types of the Python programs
	$(VENV)/bin/mypy --strict --cache-dir $(BUILD)/mypy tests/golden tests/properties tests/fuzz tests/full-gpu tests/warm tests/manual.py $(wildcard tests/bench/*.py)

# libFuzzer targets for the parsers, under ASan and UBSan. They need clang and its runtime libraries.

.PHONY: fuzzers fuzz check-fuzz

FUZZ_CC ?= clang
FUZZERS ?= pnm npy exif kernel keypoints homography split jpeg jpeg_gpu png png_gpu pictures xmp tar hashes
SECONDS ?= 600

fuzzers:
	+$(MAKE) --no-print-directory FUZZING=1 BUILD=$(BUILD)/fuzz NVCC= CC='$(FUZZ_CC)' \
		$(addprefix $(BUILD)/fuzz/fuzz-,$(FUZZERS)) $(BUILD)/fuzz/seeds

fuzz: fuzzers ## fuzz each parser, or those in FUZZERS, for SECONDS (600); the corpus grows in build/fuzz
	@tests/fuzz/run $(BUILD)/fuzz $(SECONDS) $(FUZZERS)

check-fuzz: fuzzers ## fuzz each parser briefly, with the same inputs every time
	@tests/fuzz/run $(BUILD)/fuzz check $(FUZZERS)

ifdef FUZZING
override CFLAGS := -O2 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
# The stack's depth varies with its random alignment, and would make a seeded run vary too.
override CFLAGS += -fno-sanitize-coverage=stack-depth
# GCC's name for a build with ASan, in which a context must not recycle its blocks. clang 14 does not define it.
ALL_CPPFLAGS += -D__SANITIZE_ADDRESS__=1
ALL_CPPFLAGS += -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION

FUZZED_SOURCES := $(wildcard lib/*.c lib/coding/*.c lib/formats/*.c lib/formats/*/*.c) lib/cpu/row.c lib/cpu/parallel.c
# The GPU's codecs are there too, in the emulator.
CUDA_CPPFLAGS := -DGI_CUDA -Itests/emulator
CUDA_LDLIBS := -lstdc++
FUZZED_SOURCES += $(filter-out %/cufft.c,$(wildcard lib/cuda/*.c kernels/probe.cu kernels/codecs/*.cu tests/emulator/*.cpp))
override NVCC := $(CC) -Itests/emulator
ALL_NVCCFLAGS = $(EMULATOR_CXXFLAGS) $(CFLAGS) -O1 -fno-sanitize-coverage=trace-cmp -fno-sanitize=function,vptr -w
.SECONDARY:

$(BUILD)/fuzz-%: $(call objects,tests/fuzz/%.c tests/fuzz/fuzz.c $(FUZZED_SOURCES))
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

$(BUILD)/fuzz-jpeg: $(call objects,tests/fuzz/jpeg_mutator.c tests/check/scan_script.c tests/fuzz/starve.c)
$(BUILD)/fuzz-jpeg_gpu: $(call objects,tests/fuzz/jpeg_mutator.c tests/check/scan_script.c)
$(BUILD)/fuzz-png: $(call objects,tests/fuzz/png_mutator.c tests/fuzz/starve.c)
$(BUILD)/fuzz-png_gpu: $(call objects,tests/fuzz/png_mutator.c)
$(BUILD)/fuzz-png: private ALL_LDLIBS += -Wl,--wrap=gi_png_read_plain

$(BUILD)/seeds: tests/fuzz/seeds.py
	rm -rf $@
	python3 $< tests/data $@
endif

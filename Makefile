# Builds gpuimg. `make help` lists the targets and settings.

BUILD ?= build
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CFLAGS ?= -O3 -g
NVCCFLAGS ?= -O3 -lineinfo

ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
.DELETE_ON_ERROR:

# The two devices give the same bytes only if neither compiler fuses a multiply and an add of its own accord.
EXACT_MATH := -ffp-contract=off -fno-math-errno -fno-trapping-math
# Jamming two taps into one pass makes GCC give up vectors in the filters' inner loops. clang warns of
# every hint that it does not follow, as in code that is not optimized.
TUNING := $(if $(findstring clang,$(shell $(CC) --version)),-Wno-pass-failed,-fno-loop-unroll-and-jam)
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla $(if $(WERROR),-Werror)
# For builds under sanitizers. They have no vector clones, so only -march makes fmaf an instruction.
SANITIZED_CFLAGS := -O2 -g1 -march=native -fno-sanitize-recover=all $(if $(UB_TRAPS),-fsanitize-undefined-trap-on-error)
# Their tests start many processes, which so have no tables to relocate, and one runtime for both ASan and UBSan.
SANITIZED_LDFLAGS := -no-pie -static-libasan -static-libubsan
ALL_CPPFLAGS = -Ilib -D_GNU_SOURCE $(CUDA_CPPFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -pthread -fPIC -fno-semantic-interposition -fvisibility=hidden $(EXACT_MATH) $(TUNING) $(WARNINGS) $(CFLAGS)
ALL_LDLIBS = -lpng -ljpeg -lz $(CUDA_LDLIBS) -ldl -lm $(LDLIBS)

LIB_SOURCES := $(filter-out lib/cuda/%,$(wildcard lib/*.c lib/*/*.c lib/*/*/*.c))
CMD_SOURCES := $(wildcard cmd/*.c cmd/*/*.c)

ifneq ($(NVCC),)
CUDA_HOME ?= $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)
ifndef GPU_ARCHS
GPU_ARCHS := $(shell scripts/gpu-archs '$(NVCC)')
endif
ifeq ($(GPU_ARCHS),)
override NVCC :=
endif
endif

ifneq ($(NVCC),)
ifeq ($(GPU_ARCHS),all)
# From Turing on. Code for the first of a generation runs on the rest of it.
override GPU_ARCHS := 75 $(shell $(NVCC) --list-gpu-code | sed -n 's/^sm_\([89]0\|[0-9][0-9]0\)$$/\1/p')
endif
CUDA_CPPFLAGS := -DGI_CUDA -isystem $(CUDA_HOME)/include
# The run path is where cuFFT is looked for.
CUDA_LDLIBS := -L$(CUDA_HOME)/lib64 -Wl,-rpath,$(CUDA_HOME)/lib64 -lcudart_static -lrt
ALL_NVCCFLAGS = -std=c++17 -fmad=false $(if $(WERROR),-Werror all-warnings) \
	$(foreach arch,$(GPU_ARCHS),-gencode arch=compute_$(arch),code=[sm_$(arch),compute_$(arch)]) \
	$(addprefix -Xcompiler=,-fno-exceptions -fno-threadsafe-statics -fPIC -fvisibility=hidden -Wall $(EXACT_MATH)) $(NVCCFLAGS)
CUFFT_SOURCE ?= lib/cuda/cufft.c
LIB_SOURCES += $(filter-out lib/cuda/cufft.c,$(wildcard lib/cuda/*.c kernels/*.cu kernels/*/*.cu)) $(CUFFT_SOURCE)
endif

ifeq ($(FFTW),no)
ALL_CPPFLAGS += -DGI_NO_FFTW
else
ALL_LDLIBS += -lfftw3f
endif

ifneq ($(filter deps,$(MAKECMDGOALS)),)
DEFLATE ?= yes
else ifndef DEFLATE
DEFLATE := $(shell $(CC) $(CPPFLAGS) -E -include libdeflate.h -x c /dev/null >/dev/null 2>&1 && echo yes || echo no)
endif
ifneq ($(DEFLATE),no)
$(BUILD)/obj/lib/formats/image/deflate.c.o: private ALL_CPPFLAGS += -DGI_LIBDEFLATE
ALL_LDLIBS += -ldeflate
endif

ifeq ($(SURF),no)
ALL_CPPFLAGS += -DGI_NO_SURF
LIB_SOURCES := $(filter-out lib/cpu/features/surf% kernels/features/surf%,$(LIB_SOURCES))
endif

objects = $(patsubst %,$(BUILD)/obj/%.o,$(1))

.PHONY: all clean demo deps help picture FORCE

all: $(BUILD)/gpuimg ## build build/gpuimg, the shared library and the completions (the default)

$(BUILD)/gpuimg: $(call objects,$(CMD_SOURCES)) $(BUILD)/libgpuimg.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(ALL_LDLIBS)
	$(if $(NVCC),,@echo "Built without nvcc: $@ runs on the CPU alone. A GPU needs the CUDA toolkit, and to be of 7.5 or later.")

$(BUILD)/libgpuimg.a: $(call objects,$(LIB_SOURCES))
	rm -f $@
	$(AR) rcs $@ $^

# Huge pages save the compilers a twentieth of their time, and clang-tidy a tenth.
HUGE_PAGES := glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864
$(BUILD)/obj/%.o: export GLIBC_TUNABLES := $(HUGE_PAGES)

$(BUILD)/obj/%.c.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/flags
	@mkdir -p $(@D)
	$(NVCC) -Ilib -Ikernels -DGI_CUDA $(ALL_NVCCFLAGS) -MMD -MP -c -o $@ $<

# kernels/filter/banded.cuh says why its users must not spill. Only optimized code shows whether they do.
ifndef EMULATED
BANDED_OBJECTS := $(call objects,$(shell grep -l 'banded.cuh"' kernels/*/*.cu))
$(BANDED_OBJECTS): private ALL_NVCCFLAGS := $(filter-out -Ofc=%,$(ALL_NVCCFLAGS)) -Xptxas -warn-spills
endif

# Rewritten only when a setting changes, which then rebuilds everything.
# Every object waits for it, so `make deps GOAL` installs before anything compiles.
SETTINGS = $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(NVCC) $(ALL_NVCCFLAGS) $(LDFLAGS)
$(BUILD)/flags: FORCE | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@echo '$(SETTINGS)' | cmp -s - $@ || echo '$(SETTINGS)' >$@

# One object alone depends on this setting.
$(BUILD)/obj/lib/formats/image/deflate.c.o: $(BUILD)/deflate
$(BUILD)/deflate: FORCE | $(BUILD)/flags
	@echo '$(DEFLATE)' | cmp -s - $@ || echo '$(DEFLATE)' >$@

# The libraries that are loaded at their first use. Only the codecs depend on which of them have their headers here.
CODEC_OBJECTS = $(call objects,$(filter lib/formats/%,$(LIB_SOURCES)))
$(CODEC_OBJECTS): $(BUILD)/missing-libraries
$(CODEC_OBJECTS): private ALL_CPPFLAGS += $(shell cat $(BUILD)/missing-libraries)
$(BUILD)/missing-libraries: FORCE | $(BUILD)/flags
	@missing=$$(CC='$(CC) $(CPPFLAGS)' scripts/missing-libraries $(WITHOUT)) && \
		{ echo $$missing | cmp -s - $@ || echo $$missing >$@; }

deps: ## install the Debian packages that are missing
	@CC='$(CC)' scripts/deps

demo: $(BUILD)/gpuimg ## run the main job on a bundled photograph
	@scripts/demo $(BUILD)

picture: $(BUILD)/gpuimg ## remake the README's picture
	scripts/picture $(BUILD)

clean: ## remove the build directory
	rm -rf $(BUILD)

help: ## show this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 16
	@echo
	@echo 'NVCC=           build for the CPU alone'
	@echo 'GPU_ARCHS="86"  compute capabilities to build for, or all (default: the GPUs here, or else 75, 80 and 90)'
	@echo 'BUILD=DIR       build somewhere other than build/'
	@echo 'DEFLATE=no      do without libdeflate even if it is installed; PNG files are then read more slowly'
	@echo 'FFTW=no         leave out FFTW, which is under the GPL; transforms then need a GPU'
	@echo 'SURF=no         leave out SURF, which is patented'
	@echo 'WITHOUT="heif"  leave out any of tiff, webp, gif, heif, lcms and exif, as when their headers are missing'
	@echo 'PREFIX=DIR      install there instead of /usr/local; DESTDIR stages it'
	@echo 'WERROR=1        make warnings errors'

include scripts/install.mk $(wildcard tests/*.mk tests/*/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

# The library with its kernels compiled for the host, against the stand-in for CUDA in this directory.

.PHONY: emulated check-emulated

EMULATED_MAKE = $(MAKE) --no-print-directory EMULATED=1 BUILD=$(BUILD)/emulated NVCC='$(CXX)' GPU_ARCHS=90 \
	CUFFT_SOURCE=tests/emulator/cufft.c

emulated: ## build build/emulated/gpuimg, whose -D gpu runs the kernels on the CPU, slowly
	+$(EMULATED_MAKE) $(BUILD)/emulated/gpuimg

check-emulated: ## check the kernels' logic, and the engine's use of GPUs, without a GPU
	+$(EMULATED_MAKE) $(BUILD)/emulated/check
	$(BUILD)/emulated/check -q -j 2 $(CHECK)
	$(if $(CHECK),,EMULATE_BLACKWELL=1 $(BUILD)/emulated/check -q -j 2 match)
	$(if $(CHECK),,+GPUIMG_DEVICE=gpu $(EMULATED_MAKE) test TESTS=tests/engine/gpus.bats \
		TEST_PROGRAMS='$(addprefix $(BUILD)/emulated/,gpuimg gpuimg-faulty python3)')
	@echo 'That was an emulator: it checks the logic of the kernels, and is no substitute for a run on a GPU.'

# Kernels read memory through vector types, and fibers jump between stacks, which fortification takes for a fault.
EMULATOR_CXXFLAGS = -x c++ -std=c++17 $(EXACT_MATH) -fno-strict-aliasing -U_FORTIFY_SOURCE -fno-exceptions

ifdef EMULATED
override CFLAGS := $(SANITIZED_CFLAGS) -fsanitize=address,undefined
CUDA_CPPFLAGS := -DGI_CUDA -Itests/emulator
override LDFLAGS += $(SANITIZED_LDFLAGS)
CUDA_LDLIBS := -lstdc++
# Named with the compiler, this directory comes before kernels/, and its ptx.cuh is the one found.
override NVCC += -Itests/emulator
ALL_NVCCFLAGS = $(EMULATOR_CXXFLAGS) $(CFLAGS) -O1 -Wall -Wno-maybe-uninitialized $(if $(WERROR),-Werror) \
	-Wno-unknown-pragmas

$(BUILD)/libgpuimg.a: $(call objects,$(wildcard tests/emulator/*.cpp))

# Reading C++'s headers would be a quarter of the time that the kernels take to compile.
KERNEL_OBJECTS := $(call objects,$(filter %.cu,$(LIB_SOURCES)))
PRECOMPILED := $(BUILD)/precompiled/cuda_runtime.h.gch
$(KERNEL_OBJECTS): $(PRECOMPILED)
$(KERNEL_OBJECTS): private ALL_NVCCFLAGS += -iquote $(dir $(PRECOMPILED)) -include cuda_runtime.h
$(PRECOMPILED): tests/emulator/cuda_runtime.h $(wildcard tests/emulator/*.h) $(BUILD)/flags
	@mkdir -p $(@D)
	$(NVCC) -DGI_CUDA $(ALL_NVCCFLAGS) -x c++-header -c -o $@ $<
endif

# The scheduler is most of the running time, and only its copies touch a kernel's memory; those are still checked.
$(BUILD)/obj/%.cpp.o: %.cpp $(BUILD)/flags
	@mkdir -p $(@D)
	$(NVCC) $(ALL_NVCCFLAGS) -O2 -fno-sanitize=all -fno-builtin -MMD -MP -c -o $@ $<

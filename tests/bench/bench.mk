# The benchmark. Without nvcc it times whole jobs alone; without NPP, kernels beside a copy alone.

.PHONY: bench

PYTHON ?= python3
NPP_HOME ?= $(CUDA_HOME)
NPP_LIBRARIES := $(wildcard $(foreach name,ial icc if im c,$(NPP_HOME)/lib*/libnpp$(name).so.??))

bench: $(BUILD)/gpuimg $(if $(NVCC),$(BUILD)/bench-kernels) ## time kernels and whole jobs beside their peers (ROWS, PHOTOS)
	$(PYTHON) tests/bench/bench.py --gpuimg $< $(addprefix --kernels ,$(word 2,$^)) $(addprefix --photos ,$(PHOTOS)) $(ROWS)

ifneq ($(NPP_LIBRARIES),)
NPP_FLAGS := -DHAVE_NPP -isystem $(NPP_HOME)/include tests/bench/npp.c $(NPP_LIBRARIES) \
	-Wl,-rpath,$(abspath $(dir $(firstword $(NPP_LIBRARIES))))
endif

# Always rebuilt, since NPP_HOME may have changed.
$(BUILD)/bench-kernels: $(BUILD)/libgpuimg.a FORCE
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(LDFLAGS) -o $@ tests/bench/kernels.c $(NPP_FLAGS) $(BUILD)/libgpuimg.a $(ALL_LDLIBS)

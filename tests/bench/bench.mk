# The benchmark. Without nvcc it times the CPU alone; without NPP, kernels beside a copy alone.

.PHONY: bench

PYTHON ?= python3
NPP_HOME ?= $(CUDA_HOME)
NPP_LIBRARIES := $(wildcard $(foreach name,ial icc if ig im ist c,$(NPP_HOME)/lib*/libnpp$(name).so.??))
NVJPEG_HOME ?= $(CUDA_HOME)
NVJPEG_LIBRARY := $(firstword $(wildcard $(NVJPEG_HOME)/lib*/libnvjpeg.so.??))
NVIDIA_PEER := $(and $(NVCC),$(NPP_LIBRARIES),$(NVJPEG_LIBRARY),$(BUILD)/bench-nvidia)
TIMING_LDFLAGS := $(if $(NVCC),-Xlinker --wrap=cudaEventRecord)

bench: $(NVIDIA_PEER)
bench: $(BUILD)/gpuimg $(BUILD)/bench-features $(BUILD)/bench-match $(BUILD)/bench-fft $(BUILD)/bench-track $(if $(NVCC),$(BUILD)/bench-kernels) ## time kernels and whole jobs beside their peers (ROWS, PHOTOS, EARLIER)
	$(PYTHON) tests/bench/bench.py --gpuimg $< --features $(word 2,$^) --match $(word 3,$^) --fft $(BUILD)/bench-fft \
		--track $(BUILD)/bench-track $(addprefix --kernels ,$(filter %-kernels,$^)) $(addprefix --nvidia ,$(NVIDIA_PEER)) \
		--chart $(BUILD)/bench.svg $(addprefix --photos ,$(PHOTOS)) $(addprefix --earlier ,$(EARLIER)) $(ROWS)

$(BUILD)/bench-features: $(call objects,tests/bench/features.c tests/bench/program.c) $(BUILD)/libgpuimg.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

$(BUILD)/bench-match: $(call objects,tests/bench/match.c tests/bench/program.c) $(BUILD)/libgpuimg.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

$(BUILD)/bench-fft: $(call objects,tests/bench/fft.c tests/bench/program.c $(if $(NVCC),tests/bench/timing.c)) $(BUILD)/libgpuimg.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(TIMING_LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

$(BUILD)/bench-track: $(call objects,tests/bench/track.c tests/bench/program.c) $(BUILD)/libgpuimg.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

ifneq ($(NPP_LIBRARIES),)
NPP_FLAGS := -DHAVE_NPP -isystem $(NPP_HOME)/include tests/bench/npp.c $(NPP_LIBRARIES) \
	-Wl,-rpath,$(abspath $(dir $(firstword $(NPP_LIBRARIES))))
endif

# Always rebuilt, since NPP_HOME may have changed.
$(BUILD)/bench-kernels: $(BUILD)/libgpuimg.a FORCE
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(addprefix tests/bench/,kernels.c kernel_rows.c program.c timing.c) \
		$(TIMING_LDFLAGS) $(NPP_FLAGS) $(BUILD)/libgpuimg.a $(ALL_LDLIBS)

$(BUILD)/bench-nvidia: tests/bench/nvidia_batch.c | $(BUILD)/flags
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(LDFLAGS) -isystem $(NPP_HOME)/include -isystem $(NVJPEG_HOME)/include -o $@ $< \
		-Wl,--as-needed $(NPP_LIBRARIES) $(NVJPEG_LIBRARY) $(CUDA_LDLIBS) -lm \
		$(patsubst %,-Xlinker -rpath=%,$(sort $(abspath $(dir $(NPP_LIBRARIES) $(NVJPEG_LIBRARY)))))

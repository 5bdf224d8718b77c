# gpuimg with faults to order: the same objects, and between them and the system the stand-ins of this directory.

FAULT_SOURCES := $(filter-out $(if $(NVCC),,%/gpu.c),$(wildcard tests/faults/*.c))
# The preprocessor gives the names, since CUDA's headers rename some functions.
WRAPPED = $(shell $(CC) $(ALL_CPPFLAGS) -E $(FAULT_SOURCES) | grep -o '__wrap_[A-Za-z0-9_]*' | sort -u)

$(BUILD)/gpuimg-faulty: $(call objects,$(FAULT_SOURCES) $(CMD_SOURCES)) $(BUILD)/libgpuimg.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(WRAPPED:__wrap_%=-Xlinker --wrap=%) -o $@ $^ $(ALL_LDLIBS)

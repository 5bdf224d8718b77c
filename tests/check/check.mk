# The twin check. It exits with 77 where there is no GPU.

$(BUILD)/check: $(call objects,$(wildcard tests/check/*.c)) $(BUILD)/libgpuimg.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

# The fuzzer, for scripts/fuzz. Only the code under test is instrumented; the linker takes the rest
# from the library of the ordinary build in $(BUILD). Without OpenMP, that code runs on one thread.
sources := tests/fuzz/libfuzzer/entry.c $(wildcard engine/core/*.c) \
    $(addprefix engine/ops/stereo/,rig.c rectification.c lens.c) \
    $(shell find engine/io engine/lang -name '*.c')
objects := $(sources:%.c=$(BUILD)/fuzz/objects/%.o)
packages := libpng libjpeg libtiff-4 libopenjp2 libwebp libexif libisal stb expat yaml-0.1 jansson epoxy
sanitizers := address,undefined
flags := -std=gnu11 -O1 -g1 -D_GNU_SOURCE -DIR_BLOCK_BYTES=0 -MMD -MP -fno-sanitize-recover=all \
    -I. -Iengine -Iengine/include -I$(BUILD)/generated $(shell pkg-config --cflags $(packages))

$(BUILD)/fuzz/fuzzer: $(objects) $(BUILD)/lib/libkasane_engine.a
	clang -fsanitize=fuzzer,$(sanitizers) $^ -o $@ $(shell pkg-config --libs $(packages)) -lcsv -lgomp

$(BUILD)/fuzz/objects/%.o: %.c
	mkdir -p $(@D)
	clang -fsanitize=fuzzer-no-link,$(sanitizers) $(flags) -c $< -o $@

-include $(objects:.o=.d)

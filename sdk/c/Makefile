# `make install` builds the library for WebAssembly, and installs it with its header and troupe.pc.
VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= .build
LIBDIR := $(PREFIX)/lib/wasm32-wasi

.PHONY: all install clean
all: $(BUILD)/libtroupe.a

include toolchain.mk

$(BUILD)/%.o: src/%.c src/internal.h include/troupe.h | toolchain
	@mkdir -p $(BUILD)
	$(CLANG) $(WASM_CFLAGS) $(CFLAGS) -Iinclude -c -o $@ $<

# Not $(AR): wasm-ld before version 15 needs an index, which GNU ar cannot write for WebAssembly.
$(BUILD)/libtroupe.a: $(patsubst src/%.c,$(BUILD)/%.o,$(wildcard src/*.c))
	"$$($(CLANG) -print-prog-name=llvm-ar)" rcs $@ $^

install: $(BUILD)/libtroupe.a
	install -d "$(DESTDIR)$(PREFIX)/include" "$(DESTDIR)$(LIBDIR)" "$(DESTDIR)$(PREFIX)/lib/pkgconfig"
	install -m 644 include/troupe.h "$(DESTDIR)$(PREFIX)/include"
	install -m 644 $< "$(DESTDIR)$(LIBDIR)"
	printf '%s\n' 'Name: troupe' 'Description: Write troupe plugins in C' 'Version: $(VERSION)' \
		'Cflags: $(WASM_CFLAGS) -I$(PREFIX)/include' 'Libs: $(WASM_CFLAGS) $(WASM_LDFLAGS) -L$(LIBDIR) -ltroupe' \
		>"$(DESTDIR)$(PREFIX)/lib/pkgconfig/troupe.pc"

clean:
	rm -rf $(BUILD)

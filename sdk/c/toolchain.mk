# Builds C for troupe, and says what is missing. For wasi-sdk, set CLANG to its bin/clang.
CLANG ?= clang
CFLAGS ?= -O2 -Wall -Wextra
WASM_CFLAGS := --target=wasm32-wasi
# The stack comes first, so that overflowing it traps. Function names stay, for the report of a trap.
WASM_LDFLAGS := -mexec-model=reactor -Wl,-z,stack-size=1048576,--stack-first

.PHONY: toolchain
toolchain:
	@probe=$$(mktemp); trap 'rm -f "$$probe"' EXIT; \
	echo '#include <stdlib.h>' | $(CLANG) $(WASM_CFLAGS) $(WASM_LDFLAGS) -x c -o "$$probe" - || { \
		echo "error: $(CLANG) cannot build for wasm32-wasi"; \
		echo "hint: on Debian, install clang lld wasi-libc libclang-rt-dev-wasm32"; exit 1; } >&2

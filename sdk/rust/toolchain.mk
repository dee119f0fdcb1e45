# Builds Rust for troupe, and says what is missing.
CARGO ?= cargo
RUSTC ?= rustc
WASM_TARGET := wasm32-unknown-unknown

.PHONY: toolchain
toolchain:
	@command -v $(CARGO) >/dev/null || { echo "error: $(CARGO) is not on the PATH"; \
		echo "hint: install Rust with rustup, or conda-forge's rust and rust-std-$(WASM_TARGET)"; exit 1; } >&2
	@test -d "$$($(RUSTC) --print target-libdir --target $(WASM_TARGET))" || { \
		echo "error: $$(command -v $(RUSTC)) lacks the target $(WASM_TARGET)"; \
		echo "hint: run 'rustup target add $(WASM_TARGET)', or install conda-forge's rust-std-$(WASM_TARGET)"; exit 1; } >&2

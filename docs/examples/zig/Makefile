TROUPE ?= troupe

# Written for Zig 0.15.
plugins/fingerprint.wasm: plugin.zig manifest.json
	zig build-exe plugin.zig -target wasm32-freestanding -O ReleaseSmall -fno-entry -rdynamic
	$(TROUPE) plugin pack --output $@ plugin.wasm

TROUPE ?= troupe

plugins/yaml.wasm: main.go manifest.json
	GOOS=wasip1 GOARCH=wasm go build -o plugin.wasm main.go
	$(TROUPE) plugin pack --output $@ plugin.wasm

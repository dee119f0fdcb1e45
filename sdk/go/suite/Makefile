TROUPE ?= troupe
OUT ?= ../../../bin/suite-go

.PHONY: all
all:
	mkdir -p $(OUT)
	go run . >$(OUT)/manifest.json
	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -buildvcs=false -trimpath -ldflags=-w -o $(OUT)/suite.wasm .
	$(TROUPE) plugin pack --manifest $(OUT)/manifest.json $(OUT)/suite.wasm

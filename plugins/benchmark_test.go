package plugins_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"

	"github.com/troupe/troupe/plugins"
)

func guestAsBundle(b *testing.B) plugins.Options {
	index := `{"version":1,"bundles":[{"name":"guest","sha256":"0","manifest":
		{"abi":1,"namespace":"sound.guest","plugins":[{"kind":"action","name":"echo"}]}}]}`
	return plugins.Options{Builtins: fstest.MapFS{
		"index.json":     {Data: []byte(index)},
		"guest.wasm.zst": {Data: zstd.EncodeTo(nil, buildGuest(b))},
	}}
}

func echoRequest() []byte {
	var args []string
	for i := range 16 {
		args = append(args, fmt.Sprintf(`"option_%02d":"%s"`, i, strings.Repeat("x", 50)))
	}
	return []byte(`{"kind":"action","name":"echo","args":{` + strings.Join(args, ",") + `}}`)
}

// The Go SDK decodes 1 KB of arguments and encodes them again, and the guest is reset.
func BenchmarkCall(b *testing.B) {
	echo, request := newHost(b, guestAsBundle(b)).List()[0], echoRequest()
	must(echo.Call(b.Context(), request, answer("")))
	for b.Loop() {
		must(echo.Call(b.Context(), request, answer("")))
	}
}

// From nothing to the end of a Go guest's first call.
func BenchmarkStart(b *testing.B) {
	options, request := guestAsBundle(b), echoRequest()
	start := func(cache string) {
		options.CacheDir = cache
		host := must(plugins.New(options))
		must(host.List()[0].Call(b.Context(), request, answer("")))
		_ = host.Close()
	}
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			start(b.TempDir())
		}
	})
	b.Run("warm", func(b *testing.B) {
		cache := b.TempDir()
		start(cache)
		for b.Loop() {
			start(cache)
		}
	})
}

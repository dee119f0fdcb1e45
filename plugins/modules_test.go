package plugins_test

import (
	"context"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/plugins"
)

const (
	modules      = "../testdata/modules"
	compilerFlag = "run-as-compiler"
)

var compiler = []string{os.Args[0], compilerFlag}

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, compilerFlag) {
		plugins.RunCompiler()
	}
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newHost(t testing.TB, options plugins.Options) *plugins.Host {
	host := must(plugins.New(options))
	t.Cleanup(func() { _ = host.Close() })
	return host
}

// load returns the only plugin of a module in testdata, such as sound/relay.
func load(t testing.TB, options plugins.Options, name string) *plugins.Plugin {
	t.Helper()
	host := newHost(t, options)
	if err := host.LoadFile(filepath.Join(modules, name+".wasm")); err != nil {
		t.Fatal(err)
	}
	return host.List()[0]
}

func answer(text string) plugins.Handler {
	return func(context.Context, string, []byte) ([]byte, error) { return []byte(text), nil }
}

func withManifest(wasm []byte, manifest string) []byte {
	section := string(rune(len(plugins.ManifestSection))) + plugins.ManifestSection + manifest
	return append(binary.AppendUvarint(append(slices.Clip(wasm), 0), uint64(len(section))), section...)
}

// buildGuest returns testdata/guest with its manifest.
func buildGuest(t testing.TB) []byte {
	t.Helper()
	file := filepath.Join(t.TempDir(), "guest.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-o", file, "./testdata/guest")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return withManifest(must(os.ReadFile(file)), string(must(exec.Command("go", "run", "./testdata/guest").Output())))
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

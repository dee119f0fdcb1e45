package plugins_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/troupe/troupe/plugins"
)

// compiles runs a plugin in a new host, and reports whether it had to be compiled.
func compiles(t *testing.T, cache string) (compiled bool) {
	options := plugins.Options{CacheDir: cache, Compiling: func(string) { compiled = true }}
	if reply, err := load(t, options, "sound/relay").Call(t.Context(), nil, answer("yes")); string(reply) != "yes" {
		t.Errorf("got %q, %v", reply, err)
	}
	return compiled
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	cache := t.TempDir()
	if !compiles(t, cache) || compiles(t, cache) {
		t.Fatal("only the first run should compile")
	}
	flip := func(at func(size int) int) func(string) error {
		return func(file string) error {
			content := must(os.ReadFile(file))
			content[at(len(content))] ^= 0x40
			return os.WriteFile(file, content, 0o600)
		}
	}
	for _, pattern := range []string{"compiled/*/record", "compiled/*/wazero-*/*"} {
		for name, damage := range map[string]func(string) error{
			"removed": os.Remove,
			"emptied": func(file string) error { return os.Truncate(file, 0) },
			"cut":     func(file string) error { return os.Truncate(file, 40) },
			"start":   flip(func(int) int { return 17 }),
			"middle":  flip(func(size int) int { return size / 2 }),
			"end":     flip(func(size int) int { return size - 1 }),
			// As when the code is another processor's.
			"renamed": func(file string) error { return os.Rename(file, file+"0") },
		} {
			if err := damage(must(filepath.Glob(filepath.Join(cache, pattern)))[0]); err != nil {
				t.Fatal(err)
			}
			if !compiles(t, cache) || compiles(t, cache) {
				t.Errorf("%s %s: the next run should compile, and no other", pattern, name)
			}
		}
	}
}

func TestUnusableCacheCostsTimeOnly(t *testing.T) {
	shared := t.TempDir()
	if err := os.Chmod(shared, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, cache := range []string{shared, filepath.Join(os.DevNull, "cache")} {
		for range 2 {
			if !compiles(t, cache) {
				t.Errorf("%s was used", cache)
			}
		}
	}
}

func TestFirstRunsAtOnce(t *testing.T) {
	cache := t.TempDir()
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() { compiles(t, cache) })
	}
	runs.Wait()
	if entries := must(os.ReadDir(filepath.Join(cache, "compiled"))); len(entries) != 1 || compiles(t, cache) {
		t.Errorf("the cache holds %v, want one good entry", entries)
	}
}

// A test binary lists no dependencies, so its wazero is "dev", and the embedder's that of go.mod.
func TestProgramsWithDifferentCompilersShareACache(t *testing.T) {
	cache := t.TempDir()
	otherCompiles := func() bool {
		other := exec.Command("go", "run", "./testdata/embedder", cache, filepath.Join(modules, "sound/relay.wasm"))
		return string(must(other.Output())) == "compiled"
	}
	if !otherCompiles() {
		t.Fatal("the first run should compile")
	}
	compiles(t, cache)
	if otherCompiles() || compiles(t, cache) {
		t.Error("one program removed the other's code")
	}
}

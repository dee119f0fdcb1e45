package plugins_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/plugins"
)

var refusedAtLoad = map[string]string{
	"huge-memory":   "starts with 2048 MiB of memory",
	"huge-table":    "134217728 elements in one table",
	"nest-loops":    "nests loops more than",
	"other-abi":     "built for ABI 2, and this troupe speaks ABI 1",
	"tamper-global": "uses global 0, which it does not define",
	"tamper-import": "which is reserved",
	"tamper-local":  "uses local 1, which it does not define",
}

var stoppedRunning = map[string]string{
	"exit":           "exited with status 3",
	"grow-memory":    "memory limit of 128 MiB",
	"grow-table":     "trapped: unreachable",
	"half-frame":     "in the middle of a frame",
	"ill-typed":      "is refused: invalid function",
	"no-reply":       "without a reply",
	"not-a-frame":    `wrote "hello" to stdout`,
	"recurse":        "call stack limit",
	"sleep":          "time limit",
	"spin-fill":      "time limit",
	"spin-loop":      "time limit",
	"spin-random":    "time limit",
	"spin-reference": "time limit",
	"spin-start":     "time limit",
	"spin-table":     "time limit",
	"spin-tree":      "time limit",
	"storm-bytes":    "limit of 32 MiB for messages",
	"storm-calls":    "limit of 50000 host calls",
	"storm-log":      "limit of 32 MiB for messages",
	"trap":           "trapped: unreachable",
	"two-replies":    "replied twice",
	"wild-call":      "outside its memory",
	"wild-read":      "outside its memory",
	"wild-reply":     "outside its memory",
}

func withTime(limit time.Duration) plugins.Options {
	return plugins.Options{Limits: func(_ *plugins.Manifest, limits plugins.Limits) plugins.Limits {
		limits.Time = limit
		return limits
	}}
}

func TestMisbehavingModules(t *testing.T) {
	for _, file := range must(filepath.Glob(modules + "/misbehaving/*.wasm")) {
		name := strings.TrimSuffix(filepath.Base(file), ".wasm")
		namespace := "misbehaving." + strings.ReplaceAll(name, "-", "_")
		t.Run(name, func(t *testing.T) {
			if why, refused := refusedAtLoad[name]; refused {
				wantError(t, newHost(t, plugins.Options{}).LoadFile(file), namespace, why)
				return
			}
			options := withTime(time.Minute)
			if stoppedRunning[name] == "time limit" {
				options = withTime(50 * time.Millisecond)
			}
			plugin := load(t, options, "misbehaving/"+name)
			for range 2 { // a fault leaves the module as it was
				reply, err := plugin.Call(t.Context(), []byte("{}"), answer(`{"ok":null}`))
				if name == "half-reply" { // what a reply means is up to the caller
					if string(reply) != `{"ok":{"chang` {
						t.Fatalf("got %q, %v", reply, err)
					}
					continue
				}
				if _, isFault := errors.AsType[*plugins.Fault](err); !isFault || stoppedRunning[name] == "" {
					t.Fatalf("got %v, want a known fault", err)
				}
				wantError(t, err, namespace, stoppedRunning[name])
				if strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "wazero") {
					t.Errorf("the error shows the host's insides: %v", err)
				}
			}
		})
	}
}

func TestTrapShowsNamesAndStderr(t *testing.T) {
	_, err := load(t, plugins.Options{}, "misbehaving/trap").Call(t.Context(), nil, answer(""))
	fault, _ := errors.AsType[*plugins.Fault](err)
	if fault == nil || !slices.Equal(fault.Trace, []string{"give_up", "run"}) || fault.Stderr != "oops\n" {
		t.Fatalf("got %#v", fault)
	}
}

func TestCancellationStopsAGuest(t *testing.T) {
	for _, name := range []string{"spin-loop", "spin-start", "sleep"} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := load(t, withTime(2*time.Hour), "misbehaving/"+name).Call(ctx, nil, answer(""))
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCompilerChild(t *testing.T) {
	for _, cache := range []string{"", t.TempDir()} {
		options := plugins.Options{Compiler: compiler, CacheDir: cache}
		if reply, err := load(t, options, "sound/relay").Call(t.Context(), nil, answer("yes")); string(reply) != "yes" {
			t.Fatalf("got %q, %v", reply, err)
		}
		wantError(t, load(t, options, "misbehaving/ill-typed").Load(t.Context()), "misbehaving.ill_typed", "invalid function")
	}
}

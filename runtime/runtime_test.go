package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/troupe/troupe/plugins"
	"github.com/troupe/troupe/runtime"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// localPlay returns the options of a play on localhost.
func localPlay(t testing.TB, tasks string) runtime.Options {
	path := filepath.Join(t.TempDir(), "site.yml")
	if err := os.WriteFile(path, []byte("- hosts: localhost\n  gather_facts: false\n  tasks:\n"+tasks), 0o600); err != nil {
		t.Fatal(err)
	}
	return runtime.Options{Playbooks: []string{path}, Inventory: []string{}}
}

// messages runs a playbook, and returns the msg of each task that succeeded.
func messages(t *testing.T, options runtime.Options) (said []any) {
	options.Events = func(e runtime.Event) {
		var record struct {
			Data struct{ Res map[string]any } `json:"event_data"`
		}
		if err := json.Unmarshal(e.JSON, &record); err != nil {
			t.Error(err)
		} else if e.Name == "runner_on_ok" {
			said = append(said, record.Data.Res["msg"])
		}
	}
	if result, err := runtime.Run(t.Context(), options); err != nil || result.Status != 0 {
		t.Errorf("status %d, error %v", result.Status, err)
	}
	return said
}

func buildModule(t *testing.T, source string) []byte {
	file := filepath.Join(t.TempDir(), "module.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-ldflags=-s -w", "-o", file, source)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return must(plugins.Pack(must(os.ReadFile(file)), must(exec.Command("go", "run", source).Output())))
}

func TestReplacingFinishedChangesTheAnswer(t *testing.T) {
	options := localPlay(t, `
    - debug: {msg: "{{ [{'finished': true} is finished, {'finished': false, 'done': 1} is ansible.builtin.finished] }}"}
    - debug: {msg: "{{ {'started': true} is started }}"}`)
	if got, want := messages(t, options), []any{[]any{true, false}, true}; !reflect.DeepEqual(got, want) {
		t.Errorf("built in: got %v, want %v", got, want)
	}
	options.Replacements = [][]byte{buildModule(t, "./testdata/finished")}
	if got, want := messages(t, options), []any{[]any{false, true}, true}; !reflect.DeepEqual(got, want) {
		t.Errorf("replaced: got %v, want %v", got, want)
	}
}

func TestRunsAtOnceShareNothing(t *testing.T) {
	var runs sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		options := localPlay(t, `
    - debug: {msg: "{{ [seen | default('none'), groups.all] | string }}"}
    - add_host: {name: "{{ own }}"}
    - set_fact: {seen: "{{ own }}"}
    - debug: {msg: "{{ [seen, groups.all] | string }}"}`)
		options.ExtraVars = []string{"own=" + name}
		runs.Go(func() {
			if got, want := messages(t, options), []any{"['none', []]", nil, nil, "['" + name + "', ['" + name + "']]"}; !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
	runs.Wait()
}

func TestFailedHostIsNoError(t *testing.T) {
	result, err := runtime.Run(t.Context(), localPlay(t, "    - ping:\n    - fail:"))
	if err != nil || result.Status != 2 || result.Hosts["localhost"] != (runtime.Tally{OK: 1, Failed: 1}) {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestLoadErrorsComeTogether(t *testing.T) {
	result, err := runtime.Run(t.Context(), localPlay(t, "    - no_such_module:\n    - ping:\n      wen: true"))
	if result.Status != 4 || err == nil || !strings.Contains(err.Error(), "site.yml:4:7") || !strings.Contains(err.Error(), "wen") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := localPlay(t, "    - command: sleep 600\n    - ping:")
	options.Events = func(e runtime.Event) {
		if e.Task == "ping" {
			t.Error("a task started after the cancellation")
		} else if e.Name == "runner_on_start" {
			cancel()
		}
	}
	if result, err := runtime.Run(ctx, options); result.Status != 99 || !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v", result, err)
	}
}

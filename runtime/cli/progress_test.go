package cli

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// Each step waits for a file that the test writes once it has seen that step's status.
const progressPlaybook = `
- hosts: all
  gather_facts: false
  vars: {ansible_async_dir: jobs}
  tasks:
    - {shell: "until [ -e resized ]; do sleep 0.1; done", async: 300, poll: 0, run_once: true}
    - name: a task whose name is too long for a narrow terminal
      shell: until [ -e resized -o {{ inventory_hostname }} = quick ]; do sleep 0.1; done
    - pause: {prompt: Go on}
    - copy: {content: "{{ 'x' * 3000000 }}", dest: large, validate: "sh -c 'until [ -e sent ]; do sleep 0.1; done' %s"}
      run_once: true
`

func TestProgressOnATerminal(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func(name, text string) { check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)) }
	write("site.yml", progressPlaybook)
	command := exec.CommandContext(t.Context(), "troupe", "playbook", "-i", "quick,slow", "-c", "local", "site.yml")
	command.Dir, command.Env = dir, append(os.Environ(), "TERM=xterm", "NO_COLOR=1", "ANSIBLE_TASK_TIMEOUT=120")
	screen, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 120})
	check(err)
	var shown []byte
	read := 0
	await := func(pattern string) {
		t.Helper()
		for wanted, chunk := regexp.MustCompile(pattern), make([]byte, 4096); ; {
			if at := wanted.FindIndex(shown[read:]); at != nil {
				read += at[1]
				return
			}
			n, err := screen.Read(chunk)
			if shown = append(shown, chunk[:n]...); err != nil {
				t.Fatalf("no %q in %q", pattern, shown)
			}
		}
	}
	await(`1 of 2 done, 1 running: a task .* terminal\s+slowest: slow \d+s\s+job j[\d.]+ on quick: \dm\d+s to its deadline`)
	check(pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: 30}))
	await(`\n1 of 2 done, 1 running: a tas\r`)
	check(pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: 120}))
	write("resized", "")
	await(`Go on`)
	_, err = screen.WriteString("yes\r")
	check(err)
	await(`\[#{20}\] 2 of 2 MiB to quick: .*large`)
	write("sent", "")
	await(`slow +: ok=1`)
	check(errors.Join(command.Wait(), screen.Close()))

	// Nothing is printed into the area: after each drawing it is erased or drawn again first.
	for _, after := range regexp.MustCompile(`\r\x1b\[\dA`).Split(string(shown), -1)[1:] {
		if !strings.HasPrefix(after, "\r\x1b[J") {
			t.Errorf("the area was followed by %q", after)
		}
	}
	if regexp.MustCompile(`\x1b\[[\d;]*m`).Match(shown) || !bytes.Contains(shown, []byte("PLAY RECAP")) {
		t.Errorf("colour despite NO_COLOR, or no recap: %q", shown)
	}
}

func TestAFirstRunCompilesOnlyWhatItUsesAndSaysSo(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	for _, want := range []int{1, 0} {
		command := exec.CommandContext(t.Context(), "troupe", "playbook", "-i", "one,", "-c", "local", "../../testdata/bench/start.yml")
		command.Env = append(os.Environ(), "TERM=xterm", "TROUPE_CACHE_DIR="+cache)
		screen, err := pty.Start(command)
		if err != nil {
			t.Fatal(err)
		}
		shown, _ := io.ReadAll(screen) // A terminal ends with an error.
		bundles, err := os.ReadDir(filepath.Join(cache, "compiled"))
		if err := errors.Join(err, command.Wait(), screen.Close()); err != nil {
			t.Fatalf("%v: %q", err, shown)
		}
		if notes := bytes.Count(shown, []byte("troupe: compiling")); notes != want || len(bundles) != 1 {
			t.Errorf("%d notes and %d compiled bundles, want %d and 1: %q", notes, len(bundles), want, shown)
		}
	}
}

//go:build integration

package history

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/troupe/troupe/runtime/internal/event"
	"github.com/troupe/troupe/runtime/internal/value"
)

const hostile = `</script><!--<img src=x onerror="window.ran=1">{{data}}&amp;`

func TestPageInChromium(t *testing.T) {
	b := startBrowser(t)

	s := stage()
	s.Hear(event.PlaybookStart{Path: "<img>.yml"})
	s.Hear(event.PlayStart{Name: hostile})
	task := &event.Task{Name: hostile, Origin: value.Origin{File: hostile, Line: 1}}
	s.finish(task, hostile, time.Second, event.Failed, hostile, nil)
	s.finish(task, "__proto__", time.Second, event.Changed, hostile, value.MapOf("before", "", "after", hostile+"\n"))
	s.Hear(event.HostStart{Task: task, Host: "slow"})
	s.Hear(event.Error{Err: fmt.Errorf("%s", hostile)})
	b.open(s)
	b.expect(`text("#failures pre")`, "msg: "+hostile)
	b.expect(`text("#failures b")`, hostile)
	b.expect(`text("#grid thead th")`, hostile)
	b.expect(`text("#diffs .added:last-child")`, "+"+hostile)
	b.expect(`text("#counts")`, "1 failed1 unfinished1 changed")
	b.expect(`all("#grid button.changed")[0].click(), text("dialog[open] pre")`, "msg: "+hostile)
	b.expect(`all("img").length + " " + window.ran + " " + document.title`, "0 undefined <img>.yml")
	b.expect(`getComputedStyle(all("header")[0]).display`, "flex")

	s = stage()
	for i := range 100 {
		task := &event.Task{Name: fmt.Sprintf("task-%02d", i)}
		for h := range 1000 {
			status, msg := event.OK, fmt.Sprintf("output %d/%d.", i, h)
			if i == 99 && h >= 980 {
				status, msg = event.Failed, "disk full"
			}
			s.finish(task, fmt.Sprintf("web%03d", h), time.Millisecond, status, msg, nil)
		}
	}
	b.open(s)
	b.expect(`text("#counts")`, "20 failed99980 ok")
	b.expect(`all("#failures article").length + text("#failures summary").slice(-12)`, "1 and 12 more")
	b.expect(`text("#grid thead th") + " " + all("#grid td button").length`, "web980 3000")
	b.expect(`all("#timeline .track").length`, "100")
	b.expect(`all("nav.hosts button")[1].click(), text("nav.hosts span") + " " + text("#grid thead th")`, "hosts 31–60 of 1000 web010")
	b.expect(`search("DISK full")`, "20 failed")
	b.expect(`search("web123")`, "100 ok")
	b.expect(`search("task-99 ok")`, "980 ok")
	b.expect(`search("42/777."), text("#grid thead th")`, "web777")
	b.expect(`search("(")`, "Nothing matches.")
}

// browser is one tab of Chromium, driven over its DevTools pipe.
type browser struct {
	t       *testing.T
	in      *os.File
	out     *bufio.Reader
	session string
	calls   int
}

func startBrowser(t *testing.T) *browser {
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--remote-debugging-pipe", "--user-data-dir=" + t.TempDir()}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	commands, in, err := os.Pipe()
	check(t, err)
	out, answers, err := os.Pipe()
	check(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	chromium := exec.CommandContext(ctx, "chromium", args...)
	chromium.ExtraFiles, chromium.SysProcAttr = []*os.File{commands, answers}, &syscall.SysProcAttr{Setpgid: true}
	chromium.Cancel = func() error { return syscall.Kill(-chromium.Process.Pid, syscall.SIGKILL) }
	check(t, chromium.Start())
	t.Cleanup(func() { cancel(); _ = chromium.Wait() })
	check(t, commands.Close())
	check(t, answers.Close())
	b := &browser{t: t, in: in, out: bufio.NewReader(out)}
	target := b.call("Target.createTarget", map[string]any{"url": "about:blank"})["targetId"]
	b.session = fmt.Sprint(b.call("Target.attachToTarget", map[string]any{"targetId": target, "flatten": true})["sessionId"])
	b.call("Page.enable", map[string]any{})
	return b
}

func check(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func (b *browser) call(method string, params map[string]any) map[string]any {
	b.calls++
	request := map[string]any{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	text, err := json.Marshal(request)
	check(b.t, err)
	_, err = b.in.Write(append(text, 0))
	check(b.t, err)
	for {
		text, err := b.out.ReadBytes(0)
		check(b.t, err)
		var answer struct {
			ID            int
			Result, Error map[string]any
		}
		if check(b.t, json.Unmarshal(text[:len(text)-1], &answer)); answer.Error != nil {
			b.t.Fatalf("%s: %v", method, answer.Error)
		} else if answer.ID == b.calls {
			return answer.Result
		}
	}
}

func (b *browser) open(s *staged) {
	page, err := s.Page()
	check(b.t, err)
	path := filepath.Join(b.t.TempDir(), "report.html")
	check(b.t, os.WriteFile(path, page, 0o600))
	b.call("Page.navigate", map[string]any{"url": "file://" + path})
	b.expect(`document.readyState === "complete" || await new Promise((done) => addEventListener("load", () => done(true)))`, "true")
}

func (b *browser) expect(expression, want string) {
	b.t.Helper()
	answer := b.call("Runtime.evaluate", map[string]any{"awaitPromise": true, "expression": `(async () => {
		const all = (selector) => document.querySelectorAll(selector), text = (selector) => all(selector)[0].textContent;
		const search = (words) => {
			Object.assign(all("#search")[0], {value: words}).dispatchEvent(new Event("input"));
			return text("#counts");
		};
		return String((` + expression + `));
	})()`})
	if got, _ := answer["result"].(map[string]any); got["value"] != want {
		b.t.Errorf("%s\ngot  %v\nwant %s", expression, got, want)
	}
}

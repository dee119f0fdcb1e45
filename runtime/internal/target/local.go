package target

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"syscall"

	"github.com/creack/pty"
)

// localTransport starts processes on the controller, each in its own session so that a Ctrl-C
// reaches troupe alone.
type localTransport struct{ dir string }

func (t localTransport) start(_ context.Context, command string, terminal bool) (*process, error) {
	cmd := exec.Command("/bin/sh", "-c", "exec "+command)
	cmd.Dir = t.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	p := &process{broken: func() error { return nil }, recent: func() bool { return true }}
	start := startPiped
	if terminal {
		start = startOnTerminal
	}
	if err := start(cmd, p); err != nil {
		return nil, fmt.Errorf("cannot start a local shell: %w", err)
	}
	return p, nil
}

func startPiped(cmd *exec.Cmd, p *process) error {
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	stderr, errErr := cmd.StderrPipe()
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return err
	}
	p.stdin, p.stdout, p.stderr = stdin, stdout, stderr
	p.release = func() {
		_, _, _ = stdin.Close(), stdout.Close(), stderr.Close()
		go reap(cmd)
	}
	return cmd.Start()
}

func startOnTerminal(cmd *exec.Cmd, p *process) error {
	terminal, err := pty.Start(cmd)
	if err != nil {
		return err
	}
	p.stdin, p.stdout, p.stderr = terminal, terminal, strings.NewReader("")
	p.release = func() {
		_ = terminal.Close()
		_ = cmd.Process.Signal(syscall.SIGHUP) // A read under way keeps the terminal from closing.
		go reap(cmd)
	}
	return nil
}

func reap(cmd *exec.Cmd) { _ = cmd.Wait() }

func (localTransport) dial(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}

func (localTransport) reset() {}
func (localTransport) close() {}

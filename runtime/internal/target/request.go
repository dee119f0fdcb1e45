package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// lingerWait is how long output may be quiet, after a command has exited, before the processes
	// that still hold it open are left behind.
	lingerWait = time.Second
	// maxKeptScripts bounds the texts that one shell remembers.
	maxKeptScripts = 128
)

// A request is one script or command on its way through a shell.
type request struct {
	// script is the text of a script, and empty for a command.
	script    string
	line      string
	stdin     io.Reader
	stdinSize int64
	stdout    io.Writer
	live      func([]byte, bool)
	limit     int
	// program and dir are named in a StartError.
	program, dir string

	result     Result
	startError error
	// pid is reported only by a command with stdin.
	pid           string
	exited, stale bool
	ends          int
}

func scriptRequest(s Script) (*request, error) {
	r := &request{script: cmp.Or(s.Text, ":"), stdin: s.Stdin, stdinSize: s.StdinSize, stdout: s.Stdout, limit: MaxOutput}
	r.line = "_tr_script" + quoteWords(s.Args)
	return r, r.check()
}

func commandRequest(c Command, shell string) (*request, error) {
	argv := c.Argv
	if len(argv) == 0 {
		argv = []string{cmp.Or(c.Executable, shell), "-c", c.Shell}
	}
	r := &request{
		stdin: c.Stdin, stdinSize: c.StdinSize, stdout: c.Stdout, live: c.Live,
		limit: cmp.Or(c.OutputLimit, MaxOutput), program: argv[0], dir: c.Dir,
	}
	for _, entry := range c.Env {
		if name, _, ok := strings.Cut(entry, "="); !ok || !isName(name) {
			return nil, fmt.Errorf("%q is not a valid name for an environment variable", name)
		}
	}
	var export string
	if len(c.Env) > 0 {
		export = "export" + quoteWords(c.Env)
	}
	dir := c.Dir
	if dir != "" && dir[0] != '/' {
		dir = "./" + dir // Otherwise cd would heed CDPATH and "-".
	}
	r.line = "_tr_env=" + quoteLine(export) + "; _tr_dir=" + quoteLine(dir) + "; _tr_command" + quoteWords(argv)
	return r, r.check()
}

func quoteWords(words []string) string {
	var line strings.Builder
	for _, word := range words {
		line.WriteString(" " + quoteLine(word))
	}
	return line.String()
}

func (r *request) check() error {
	if strings.ContainsRune(r.line, 0) || strings.ContainsRune(r.script, 0) {
		return errors.New("a command, path or environment variable cannot contain a NUL byte")
	}
	if r.stdinSize < 0 || r.stdin == nil && r.stdinSize > 0 {
		return fmt.Errorf("there is no input of %d bytes", r.stdinSize)
	}
	return nil
}

// text is the request as s has to read it.
func (r *request) text(s *shell) string {
	text := s.preamble
	s.preamble = ""
	if r.script != "" {
		name, kept := s.scripts[r.script]
		if !kept {
			name = "_tr_kept" + strconv.Itoa(len(s.scripts))
			text += name + "=" + quoteLine(r.script) + "; "
			if len(s.scripts) < maxKeptScripts {
				s.scripts[r.script] = name
			}
		}
		text += "_tr_text=$" + name + "; "
	}
	// The spaces keep bash from taking the newline as part of a broken multibyte character.
	return text + "_tr_size=" + strconv.FormatInt(r.stdinSize, 10) + "; " + r.line + "   \n"
}

// send writes the request. It returns only a fault of the request's own input: a broken stream
// shows as the end of the shell's output.
func (r *request) send(w io.Writer, text string) error {
	const chunk = 128 << 10
	buffer := append(make([]byte, 0, len(text)+int(min(r.stdinSize, chunk))), text...)
	for left := r.stdinSize; ; buffer = buffer[:0] {
		if size := int(min(left, chunk)); size > 0 {
			buffer = buffer[:len(buffer)+size]
			if _, err := io.ReadFull(r.stdin, buffer[len(buffer)-size:]); err != nil {
				return fmt.Errorf("reading %d bytes to send to the target: %w", r.stdinSize, err)
			}
			left -= int64(size)
		}
		if _, err := w.Write(buffer); err != nil || left == 0 {
			return nil
		}
	}
}

// perform sends the request and collects its reply. After an error the shell must be stopped.
func (r *request) perform(ctx context.Context, s *shell) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	text, sent := r.text(s), make(chan error, 1)
	go func() { sent <- r.send(s.stdin, text) }()

	linger := time.NewTimer(lingerWait)
	linger.Stop()
	defer linger.Stop()
	unsettled := r.script == "" // A command's watcher waits for one line.
	for r.ends < 2 || sent != nil {
		select {
		case f := <-s.frames:
			if err := r.accept(f); err != nil {
				return err
			}
			if r.exited && unsettled {
				linger.Reset(lingerWait)
			}
		case err := <-sent:
			if err != nil {
				return err
			}
			sent = nil
		case <-linger.C:
			unsettled = false
			_, _ = io.WriteString(s.stdin, "leave\n")
		case <-s.ended:
			if r.ends == 2 {
				return nil
			}
			return s.lost(r.result.Stderr)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if unsettled {
		// Not left to the next request: a watcher that meets the end of its input kills the group,
		// and with it whatever the command meant to leave running.
		_, _ = io.WriteString(s.stdin, "done\n")
	}
	if r.script == "" && !r.exited {
		return errors.New("the command's exit status was lost: something on the target killed its parent")
	}
	return nil
}

func (r *request) accept(f frame) error {
	if f.data == nil {
		return r.acceptMark(strings.Fields(f.mark))
	}
	if r.live != nil {
		r.live(f.data, f.stderr)
	}
	kept := &r.result.Stdout
	if f.stderr {
		kept = &r.result.Stderr
	} else if r.stdout != nil {
		_, err := r.stdout.Write(f.data)
		return err
	}
	size := len(*kept) + len(f.data)
	if size > r.limit {
		return fmt.Errorf("%w, %d bytes", ErrOutputLimit, r.limit)
	}
	if size > cap(*kept) { // Doubling copies far less than append's own growth does.
		*kept = slices.Grow(*kept, min(size, r.limit-len(*kept)))
	}
	*kept = append(*kept, f.data...)
	return nil
}

func (r *request) acceptMark(words []string) (err error) {
	is := func(kind string, count int) bool { return len(words) == count && words[0] == kind }
	switch {
	case is("end", 1):
		r.ends++
	case is("end", 3):
		r.ends++
		r.stale = words[2] == "stale"
		if r.script != "" {
			r.result.ExitCode, err = strconv.Atoi(words[1])
		}
	case is("exit", 2):
		r.exited = true
		r.result.ExitCode, err = strconv.Atoi(words[1])
	case is("pid", 2):
		r.pid = words[1]
	case is("refused", 3):
		errno := map[string]syscall.Errno{"missing": syscall.ENOENT, "denied": syscall.EACCES, "file": syscall.ENOTDIR}[words[2]]
		r.startError = &StartError{Path: r.program, Errno: errno}
		if words[1] == "folder" {
			r.startError = &StartError{Path: r.dir, Dir: true, Errno: errno}
		}
	default:
		err = fmt.Errorf("the shell on the target sent the unknown mark %q", words)
	}
	return err
}

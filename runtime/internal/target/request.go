package target

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/troupe/troupe/runtime/internal/value"
)

// maxKeptScripts bounds the texts that one shell remembers.
const maxKeptScripts = 128

// A request is one script or command on its way through a shell.
type request struct {
	// script is the text of a script or function, and empty for a command.
	script    string
	function  bool
	line      string
	stdin     io.Reader
	stdinSize int64
	stdout    io.Writer
	live      func([]byte, bool)
	limit     int
	// program and dir are named in a StartError.
	program, dir string

	outputs    [2]output
	result     Result
	startError error
	// pid is reported only by a command with stdin.
	pid           string
	exited, stale bool
}

func scriptRequest(s Script) (*request, error) {
	r := &request{script: cmp.Or(s.function, s.Text, ":"), function: s.function != "", stdin: s.Stdin, stdinSize: s.StdinSize, stdout: s.Stdout, limit: MaxOutput}
	export, err := exportLine(s.Env, s.SystemPath)
	r.line = "_tr_env=" + quoteLine(export) + "; _tr_script" + quoteWords(s.Args)
	if r.function {
		r.line = quoteWords(s.Args) + " </dev/null; _tr_end $?" + flagIf(s.readOnly, " read")
	}
	return r, cmp.Or(err, r.check())
}

func commandRequest(c Command, shell string) (*request, error) {
	argv := c.argv(shell)
	r := &request{
		stdin: c.Stdin, stdinSize: c.StdinSize, stdout: c.Stdout, live: c.Live,
		limit: cmp.Or(c.OutputLimit, MaxOutput), program: argv[0], dir: c.Dir,
	}
	export, err := exportLine(c.Env, c.SystemPath)
	r.line = "_tr_env=" + quoteLine(export) + "; _tr_dir=" + quoteLine(anchored(c.Dir)) + "; _tr_command" + quoteWords(argv)
	return r, cmp.Or(err, r.check())
}

func (c Command) argv(shell string) []string {
	if len(c.Argv) > 0 {
		return c.Argv
	}
	return []string{cmp.Or(c.Executable, shell), "-c", c.Shell}
}

// anchored keeps a relative path from being taken for an option, and cd from heeding CDPATH.
func anchored(path string) string {
	if path == "" || path[0] == '/' {
		return path
	}
	return "./" + path
}

// exportLine is the shell code that sets up an environment.
func exportLine(env []string, systemPath bool) (string, error) {
	for _, entry := range env {
		if name, _, ok := strings.Cut(entry, "="); !ok || !isName(name) {
			return "", fmt.Errorf("%q is not a valid name for an environment variable", name)
		}
	}
	var line string
	if len(env) > 0 {
		line = "export"
		for _, entry := range env {
			line += " " + value.ShellQuote(entry)
		}
		line += ";"
	}
	if systemPath {
		line += "export PATH=\"$PATH:/sbin:/usr/sbin:/usr/local/sbin\""
	}
	return line, nil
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

// text is the request as s has to read it. last says that nothing follows it before the reply.
func (r *request) text(s *shell, last bool) string {
	text := s.preamble + s.key
	s.preamble = ""
	if r.function {
		name, kept := s.keep(r.script)
		if !kept {
			text += "eval " + quoteLine(name+"() {\n"+r.script+"\n}") + "; "
		}
		return text + name + r.line + "   \n"
	}
	if r.script != "" {
		name, kept := s.keep(r.script)
		if !kept {
			text += name + "=" + quoteLine(r.script) + "; "
		}
		text += "_tr_text=$" + name + "; "
		if r.stdinSize > 0 && last {
			text += "_tr_take=_tr_last; "
		} else if r.stdinSize > 0 {
			text += "_tr_take=_tr_exact; "
		}
	}
	// The spaces keep bash from taking the newline as part of a broken multibyte character.
	return text + "_tr_size=" + strconv.FormatInt(r.stdinSize, 10) + "; " + r.line + "   \n"
}

// keep returns the name of a text in the shell, and whether the shell has it already.
func (s *shell) keep(text string) (name string, kept bool) {
	if name, kept = s.scripts[text]; !kept {
		name = "_tr_kept" + strconv.Itoa(len(s.scripts))
		if len(s.scripts) < maxKeptScripts {
			s.scripts[text] = name
		}
	}
	return name, kept
}

func (r *request) accept(f frame) error {
	if f.data == nil {
		return r.acceptMark(strings.Fields(f.mark))
	}
	if r.live != nil {
		r.live(f.data, f.stderr)
	}
	kept := &r.outputs[0]
	if f.stderr {
		kept = &r.outputs[1]
	} else if r.stdout != nil {
		_, err := r.stdout.Write(f.data)
		return err
	}
	if kept.size += len(f.data); kept.size > r.limit {
		return fmt.Errorf("%w, %d bytes", ErrOutputLimit, r.limit)
	}
	kept.pieces = append(kept.pieces, f.data)
	return nil
}

// output is a stream in the pieces that it came in. Joining them once copies less than a growing buffer does.
type output struct {
	pieces [][]byte
	size   int
}

// collect puts what has arrived into the result.
func (r *request) collect() {
	r.result.Stdout, r.result.Stderr = slices.Concat(r.outputs[0].pieces...), slices.Concat(r.outputs[1].pieces...)
	r.outputs = [2]output{}
}

func (r *request) acceptMark(words []string) (err error) {
	is := func(kind string, count int) bool { return len(words) == count && words[0] == kind }
	switch {
	case is("end", 1):
	case is("end", 3):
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

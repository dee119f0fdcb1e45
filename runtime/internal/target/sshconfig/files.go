package sshconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// maxIncludeDepth is ssh's own limit.
const maxIncludeDepth = 16

// Client is the local side of connections. It is safe for concurrent use.
type Client struct {
	User, Home string
	// SystemDir is where ssh_config is.
	SystemDir string
	// CheckExec, if set, may refuse to run the command of a Match exec.
	CheckExec func() error

	// parsed maps the text of a file to its options, so that a task may rewrite the file.
	parsed sync.Map
}

func (c *Client) expandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok {
		return path
	}
	name, _, _ := strings.Cut(rest, "/")
	if name == "" {
		return c.Home + rest
	}
	if account, err := user.Lookup(name); err == nil {
		return account.HomeDir + rest[len(name):]
	}
	return path
}

// Resolve returns the options of `ssh ARGUMENTS DESTINATION`, where destination is [USER@]HOST.
func (c *Client) Resolve(ctx context.Context, arguments []string, destination string) (*Options, error) {
	o := &Options{Alias: destination, client: c, set: map[string]Option{}}
	if err := o.readArguments(arguments); err != nil {
		return nil, err
	}
	if at := strings.LastIndexByte(destination, '@'); at >= 0 {
		o.Alias = destination[at+1:]
		o.add(Option{Name: "User", Words: []string{destination[:at]}, Place: argumentsPlace})
	}
	r := &reading{ctx: ctx, options: o, host: o.Alias}
	err := r.readAll()
	if err == nil && r.wantsFinal {
		r.final, r.host = true, o.HostName()
		o.add(Option{Name: "HostName", Words: []string{r.host}})
		err = r.readAll()
	}
	return o, err
}

// A reading is a pass through the files. "Match final" asks for a second.
type reading struct {
	ctx               context.Context
	options           *Options
	host              string
	final, wantsFinal bool
}

func (r *reading) readAll() error {
	client := r.options.client
	switch file := r.options.File; file {
	case "none":
		return nil
	case "":
	default:
		return r.readFile(client.expandHome(file), false, 0)
	}
	for i, file := range []string{filepath.Join(client.Home, ".ssh", "config"), filepath.Join(client.SystemDir, "ssh_config")} {
		if err := r.readFile(file, i == 1, 0); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func (c *Client) parse(file string) ([]Option, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the SSH configuration: %w", err)
	}
	key := [2]string{file, string(content)}
	if options, known := c.parsed.Load(key); known {
		return options.([]Option), nil
	}
	var options []Option
	for i, line := range strings.Split(strings.TrimPrefix(key[1], "\ufeff"), "\n") {
		option, err := parseLine(line, file+":"+strconv.Itoa(i+1))
		if err != nil {
			return nil, err
		}
		if option.Name != "" {
			options = append(options, option)
		}
	}
	c.parsed.Store(key, options)
	return options, nil
}

func (r *reading) readFile(file string, system bool, depth int) error {
	options, err := r.options.client.parse(file)
	active := true
	for i := 0; i < len(options) && err == nil; i++ {
		option := options[i]
		option.System = system
		switch {
		case strings.EqualFold(option.Name, "host"):
			active = Matches(r.host, option.Words)
		case strings.EqualFold(option.Name, "match"):
			active, err = r.match(option)
		case !active:
		case strings.EqualFold(option.Name, "include"):
			err = r.include(option, depth+1)
		default:
			r.options.add(option)
		}
	}
	return err
}

func (r *reading) include(option Option, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s: includes are nested more than %d deep", option.Place, maxIncludeDepth)
	}
	client := r.options.client
	base := filepath.Join(client.Home, ".ssh")
	if option.System {
		base = client.SystemDir
	}
	for _, pattern := range option.Words {
		if pattern = client.expandHome(pattern); !filepath.IsAbs(pattern) {
			pattern = filepath.Join(base, pattern)
		}
		files, err := filepath.Glob(pattern)
		if err != nil {
			return fmt.Errorf("%s: %w", option.Place, err)
		}
		for _, file := range files {
			if info, err := os.Stat(file); err != nil || info.IsDir() {
				continue
			}
			if err := r.readFile(file, option.System, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reading) match(option Option) (bool, error) {
	all := true
	for words := option.Words; len(words) > 0; {
		criterion, negated := strings.CutPrefix(strings.ToLower(words[0]), "!")
		_, argument, joined := strings.Cut(words[0], "=")
		criterion, _, _ = strings.Cut(criterion, "=")
		words = words[1:]
		holds := true
		switch criterion {
		case "all":
		case "final", "canonical":
			holds, r.wantsFinal = r.final, r.wantsFinal || criterion == "final"
		default:
			if !joined {
				if len(words) == 0 {
					return false, fmt.Errorf("%s: Match %s needs a value", option.Place, criterion)
				}
				argument, words = words[0], words[1:]
			}
			if criterion == "exec" && !all {
				continue
			}
			var err error
			if holds, err = r.holds(criterion, argument); err != nil {
				return false, fmt.Errorf("%s: %w", option.Place, err)
			}
		}
		all = all && holds != negated
	}
	return all, nil
}

func (r *reading) holds(criterion, argument string) (bool, error) {
	o, patterns := r.options, strings.Split(argument, ",")
	switch criterion {
	case "host":
		return Matches(o.HostName(), strings.Split(strings.ToLower(argument), ",")), nil
	case "originalhost":
		return Matches(strings.ToLower(o.Alias), strings.Split(strings.ToLower(argument), ",")), nil
	case "user":
		return Matches(o.User(), patterns), nil
	case "localuser":
		return Matches(o.client.User, patterns), nil
	case "tagged":
		return Matches(o.Text("tag", ""), patterns), nil
	case "exec":
		command, err := o.Command(argument)
		if err == nil && o.client.CheckExec != nil {
			err = o.client.CheckExec()
		}
		if err != nil {
			return false, err
		}
		return ShellCommand(r.ctx, command).Run() == nil, r.ctx.Err()
	}
	return false, fmt.Errorf("troupe cannot evaluate Match %s", criterion)
}

// ShellCommand runs text in the user's shell, as ssh does.
func ShellCommand(ctx context.Context, text string) *exec.Cmd {
	return exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", text)
}

// Package arguments reads a command line as Python's argparse does.
package arguments

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
)

// Normalize rewrites arguments as Python's argparse takes them into the one form that package cli
// does. Flags may follow operands, short ones may be bundled, and long ones abbreviated.
func Normalize(app *cli.App, args []string) ([]string, error) {
	p := argumentParser{program: app.Name, command: &cli.Command{Name: app.Name, Subcommands: app.Commands, Flags: app.Flags}, rest: args}
	for len(p.rest) > 0 {
		arg := p.next()
		var err error
		switch {
		case arg == "--":
			p.operands, p.rest = append(p.operands, p.rest...), nil
		case strings.HasPrefix(arg, "--"):
			err = p.long(arg[2:])
		case strings.HasPrefix(arg, "-") && arg != "-":
			err = p.short(arg[1:])
		case len(p.command.Subcommands) > 0:
			err = p.descend(arg)
		default:
			p.operands = append(p.operands, arg)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(p.operands) > 0 {
		p.flags = append(p.flags, "--")
	}
	return slices.Concat(p.path, p.flags, p.operands), nil
}

type argumentParser struct {
	program                     string
	command                     *cli.Command
	rest, path, flags, operands []string
}

func (p *argumentParser) next() string {
	arg := p.rest[0]
	p.rest = p.rest[1:]
	return arg
}

func (p *argumentParser) fault(format string, args ...any) error {
	help := strings.Join(append([]string{p.program}, p.path...), " ")
	return fmt.Errorf(format+"\nhint: `%s --help` shows the usage", append(args, help)...)
}

func (p *argumentParser) descend(name string) error {
	if name == "help" {
		p.flags = append(p.flags, "--help")
		return nil
	}
	for _, command := range p.command.Subcommands {
		if command.HasName(name) {
			p.command, p.path = command, append(p.path, name)
			command.HideHelpCommand = true
			return nil
		}
	}
	return p.fault("unknown command %q", name)
}

// matching returns the flags of which a name passes test.
func (p *argumentParser) matching(test func(name string) bool) []cli.Flag {
	var found []cli.Flag
	for _, flag := range append(slices.Clip(p.command.Flags), cli.HelpFlag) {
		if slices.ContainsFunc(flag.Names(), test) {
			found = append(found, flag)
		}
	}
	return found
}

func (p *argumentParser) long(arg string) error {
	name, given, hasValue := strings.Cut(arg, "=")
	found := p.matching(func(own string) bool { return len(own) > 1 && own == name })
	if found == nil {
		found = p.matching(func(own string) bool { return len(own) > 1 && strings.HasPrefix(own, name) })
	}
	switch {
	case len(found) == 0:
		return p.fault("unrecognized arguments: --%s", name)
	case len(found) > 1:
		return p.fault("ambiguous option: --%s could match --%s, --%s", name, found[0].Names()[0], found[1].Names()[0])
	case hasValue && !takesValue(found[0]):
		return p.fault("argument --%s takes no value", found[0].Names()[0])
	}
	return p.add(found[0], given, hasValue)
}

func (p *argumentParser) short(bundle string) error {
	for i, letter := range bundle {
		found := p.matching(func(own string) bool { return own == string(letter) })
		if found == nil {
			return p.fault("unrecognized arguments: -%c", letter)
		}
		if attached := bundle[i+1:]; takesValue(found[0]) {
			return p.add(found[0], strings.TrimPrefix(attached, "="), attached != "")
		}
		if err := p.add(found[0], "", false); err != nil {
			return err
		}
	}
	return nil
}

func takesValue(flag cli.Flag) bool { return flag.(cli.DocGenerationFlag).TakesValue() }

func (p *argumentParser) add(flag cli.Flag, given string, hasValue bool) error {
	name := flag.Names()[0]
	if !takesValue(flag) {
		if p.flags = append(p.flags, "--"+name); name == "version" {
			return ErrVersion
		}
		return nil
	}
	if !hasValue {
		// As in argparse, what looks like a flag is no value, unless it holds a space or is a number.
		if len(p.rest) == 0 || len(p.rest[0]) > 1 && p.rest[0][0] == '-' && !strings.Contains(p.rest[0], " ") && !isInteger(p.rest[0]) {
			return p.fault("argument --%s: expected one argument", name)
		}
		given = p.next()
	}
	if _, wantsNumber := flag.(*cli.IntFlag); wantsNumber && !isInteger(given) {
		return p.fault("argument --%s: invalid int value: %q", name, given)
	}
	p.flags = append(p.flags, "--"+name+"="+given)
	return nil
}

func isInteger(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

package system

import (
	"github.com/troupe/troupe/builtin/internal/tool"
	troupe "github.com/troupe/troupe/sdk/go"
)

var group = troupe.Plugin{
	Name:  "group",
	Needs: []troupe.Capability{troupe.TargetExec},
	Doc: troupe.Doc{
		Summary:     "Add, change or remove a group",
		Description: "It uses groupadd and its kin, or BusyBox's addgroup and delgroup where those are missing.",
		Examples:    "- group:\n    name: deploy\n    gid: 1500\n",
		Returns: []troupe.Return{
			{Name: "name", Type: "str", Description: "The group."},
			{Name: "state", Type: "str", Description: "present or absent."},
			{Name: "gid", Type: "int", Description: "Its number, if it exists."},
			{Name: "system", Type: "bool", Description: "The option system, if it exists."},
		},
	},
	Options: []troupe.Option{
		{Name: "name", Required: true, Description: "The group."},
		{Name: "state", Choices: presentOrAbsent, Default: "present", Description: "Whether it should exist."},
		{Name: "gid", Type: "int", Description: "Its number."},
		{Name: "system", Type: "bool", Default: false, Description: "Give a new group a number from the system's range."},
		{Name: "force", Type: "bool", Default: false, Description: "Remove it even if it is a user's primary group."},
		{Name: "local", Type: "bool", Default: false, Description: "Look only at /etc/group, and use libuser's tools."},
		{Name: "non_unique", Type: "bool", Default: false, Description: "Allow a gid that another group has."},
		{Name: "gid_min", Type: "int", Description: "The lowest number for a new group."},
		{Name: "gid_max", Type: "int", Description: "The highest number for a new group."},
	},
	Constraints: troupe.Constraints{RequiredIf: []troupe.RequiredIf{{Option: "non_unique", Value: true, Requires: []string{"gid"}}}},
	CheckMode:   troupe.CheckFull,
	Async:       troupe.AsyncAttended,
	Action:      tool.Reporting(manageGroup),
}

func manageGroup(r *troupe.Request) (*troupe.Map, error) {
	name, local, present := r.Args.String("name"), r.Args.Bool("local"), r.Args.String("state") == "present"
	if local && r.Args.Bool("force") {
		return nil, troupe.Fail("force is not a valid option for local, force=True and local=True are mutually exclusive")
	}
	if err := refuseWithLocal(r.Args, "gid_min", "gid_max"); err != nil {
		return nil, err
	}
	known, err := readAccounts(r, local, "", name)
	if err != nil {
		return nil, err
	}
	if r.CheckMode && present != (known.groupNamed(name) != nil) {
		return troupe.MapOf("changed", true), nil
	}
	command, err := groupCommand(r, known)
	if err != nil {
		return nil, err
	}
	change := &accountChange{r: r, name: name}
	if command != nil {
		command[0] = change.tool(command[0])
		if err := change.run(command, name); err != nil {
			if failure, ok := err.(*tool.Failure); ok { //nolint:errorlint // errors.As would bring reflection into the guest
				failure.Result.Delete("rc")
			}
			return nil, err
		}
		if known, err = readAccounts(r, local, "", name); err != nil {
			return nil, err
		}
	}
	result := change.report(troupe.MapOf("name", name, "state", r.Args.At("state")))
	if g := known.groupNamed(name); g != nil {
		result.Set("system", r.Args.Bool("system")).Set("gid", g.gid)
	}
	return result, nil
}

// groupCommand returns the command that is needed, without the group's name, or nil.
func groupCommand(r *troupe.Request, known *accounts) (command commandLine, err error) {
	args, existing := r.Args, known.groupNamed(r.Args.String("name"))
	if args.String("state") == "absent" {
		command.add(existing != nil, choose(known.busybox, "delgroup", "groupdel"))
		command.add(existing != nil && args.Bool("force") && !known.busybox, "-f")
		return command, nil
	}
	if existing != nil && (!args.Given("gid") || args.Int("gid") == existing.gid) {
		return nil, nil
	}
	if other := known.groupNumbered(args.Int("gid")); args.Bool("local") && args.Given("gid") && other != nil {
		return nil, troupe.Fail("GID '", other.gid, "' already exists with group '", other.name, "'")
	}
	if known.busybox && (existing != nil || args.Bool("non_unique") || args.Given("gid_min") || args.Given("gid_max")) {
		return nil, troupe.Fail("changing a gid, non_unique, gid_min and gid_max need groupadd and groupmod, and this host has only BusyBox")
	}
	command = commandLine{choose(existing != nil, "groupmod", choose(known.busybox, "addgroup", "groupadd"))}
	command.option(args, "gid", "-g")
	command.add(args.Bool("non_unique"), "-o")
	if existing == nil {
		command.add(args.Bool("system"), choose(known.busybox, "-S", "-r"))
		command.limitIDs(args, "gid")
	}
	return command, nil
}

package collections

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe/troupe/builtin/internal/tool"
	troupe "github.com/troupe/troupe/sdk/go"
)

func switchOption(name string, byDefault any, description string) troupe.Option {
	return troupe.Option{Name: name, Type: "bool", Default: byDefault, Description: description}
}

var synchronize = troupe.Plugin{
	Name: "synchronize", Aliases: []string{"ansible.posix.synchronize"},
	Needs: []troupe.Capability{troupe.TargetExec, troupe.ControllerExec, troupe.ControllerRead, troupe.ControllerEnvironment,
		troupe.VariablesGet, troupe.VariablesRender},
	Doc: troupe.Doc{Summary: "Copy trees with rsync",
		Description: "rsync runs on the controller, or on the host of delegate_to, and reaches the task's host with ssh and a key. " +
			"Both ends need rsync. With become, the far end runs under sudo, which must not ask for a password.",
		Examples: "- ansible.posix.synchronize: {src: site/, dest: /srv/www, delete: true}\n"},
	Options: []troupe.Option{
		{Name: "src", Required: true, Description: "What to copy. With a final slash, a folder's content."},
		{Name: "dest", Required: true, Description: "Where to put it."},
		{Name: "mode", Default: "push", Choices: []any{"push", "pull"}, Description: "With pull, src is on the task's host."},
		{Name: "dest_port", Type: "int", Description: "The SSH port, if not the host's own."},
		{Name: "private_key", Description: "The SSH key file, if not the host's own."},
		{Name: "rsync_path", Description: "The command that runs rsync at the far end."},
		{Name: "rsync_timeout", Type: "int", Default: 0, Description: "Give up after so many seconds without progress."},
		{Name: "rsync_opts", Type: "list", Elements: "str", Description: "Further arguments for rsync."},
		{Name: "link_dest", Type: "list", Elements: "str", Description: "Folders whose unchanged files are linked to, not copied."},
		switchOption("archive", true, "Turn on the next six."),
		switchOption("recursive", nil, "Enter folders."),
		switchOption("links", nil, "Copy links as links."),
		switchOption("perms", nil, "Keep modes."),
		switchOption("times", nil, "Keep modification times."),
		switchOption("owner", nil, "Keep owners."),
		switchOption("group", nil, "Keep groups."),
		switchOption("checksum", false, "Compare content, not size and time."),
		switchOption("compress", true, "Compress in transit."),
		switchOption("copy_links", false, "Copy what links point to."),
		switchOption("delay_updates", true, "Put the new files in place at the end."),
		switchOption("delete", false, "Remove from dest what src lacks."),
		switchOption("dirs", false, "Copy folders without entering them."),
		switchOption("existing_only", false, "Make no new files."),
		switchOption("partial", false, "Keep what an interrupted transfer has sent."),
		switchOption("set_remote_user", true, "Name the host's user to ssh."),
		switchOption("ssh_connection_multiplexing", false, "Let ssh share connections."),
		switchOption("use_ssh_args", false, "Pass on ssh_args, ssh_common_args and ssh_extra_args."),
		switchOption("verify_host", false, "Check the host's key."),
	},
	CheckMode: troupe.CheckFull,
	Action:    tool.Reporting(runRsync),
}

// changeMark starts each line on which rsync reports a change.
const changeMark = "<<CHANGED>>"

func runRsync(r *troupe.Request) (*troupe.Map, error) {
	way, err := findRoute(r)
	if err != nil {
		return nil, err
	}
	argv, err := rsyncCommand(r, way)
	if err != nil {
		return nil, err
	}
	output, err := way.run(r, argv)
	if err != nil {
		return nil, err
	}
	result := troupe.MapOf("cmd", troupe.ShellJoin(argv...), "rc", output.Status)
	if output.Status != 0 {
		return nil, &tool.Failure{Message: output.Stderr, Result: result}
	}
	changed := strings.Contains(output.Stdout, changeMark)
	if len(r.Args.List("link_dest")) > 0 {
		// rsync then lists unchanged files too, with a dot.
		changed = !strings.Contains(output.Stdout, changeMark+".")
	}
	report := strings.ReplaceAll(output.Stdout, changeMark, "")
	result.Update(troupe.MapOf("changed", changed, "msg", report,
		"stdout_lines", slices.DeleteFunc(strings.Split(report, "\n"), func(line string) bool { return line == "" })))
	if r.Diff {
		result.Set("diff", troupe.MapOf("prepared", report))
	}
	return result, nil
}

func rsyncCommand(r *troupe.Request, way route) ([]string, error) {
	args, argv := r.Args, []string{way.program}
	add := func(wanted bool, words ...string) {
		if wanted {
			argv = append(argv, words...)
		}
	}
	src, dest, err := way.ends(r)
	if err != nil {
		return nil, err
	}
	add(args.Bool("delay_updates"), "--delay-updates", "-F")
	add(args.Bool("compress"), "--compress")
	add(args.Int("rsync_timeout") != 0, "--timeout="+troupe.Str(args.Int("rsync_timeout")))
	add(r.CheckMode, "--dry-run")
	add(args.Bool("delete"), "--delete-after")
	add(args.Bool("existing_only"), "--existing")
	add(args.Bool("checksum"), "--checksum")
	add(args.Bool("copy_links"), "--copy-links")
	add(args.Bool("archive"), "--archive")
	for _, part := range []string{"recursive", "links", "perms", "times", "owner", "group"} {
		add(args.Bool("archive") && args.At(part) == false, "--no-"+part)
		add(!args.Bool("archive") && args.Bool(part), "--"+part)
	}
	add(args.Bool("dirs"), "--dirs")
	extra := args.Strings("rsync_opts")
	if overSSH(src) || overSSH(dest) {
		if way.login.HasPassword {
			return nil, troupe.Fail("synchronize cannot log in with a password: give the host a key, or use copy")
		}
		add(!slices.ContainsFunc(extra, func(word string) bool { return strings.HasPrefix(word, "--rsh") }), "--rsh="+way.sshCommand(args))
	}
	farProgram := cmp.Or(args.String("rsync_path"), way.farProgram)
	add(farProgram != "", "--rsync-path="+farProgram)
	if slices.Contains(extra, "") {
		r.Warn("An empty item of rsync_opts makes rsync copy the current folder too.")
	}
	add(true, extra...)
	add(args.Bool("partial"), "--partial")
	add(len(args.List("link_dest")) > 0, "-H", "-vv")
	for _, folder := range args.Strings("link_dest") {
		if folder, err = way.absolute(r, folder); err != nil {
			return nil, err
		}
		add(true, "--link-dest="+folder)
	}
	return slices.Concat(argv, []string{"--out-format=" + changeMark + "%i %n%L"}, tool.Operands(src, dest)), nil
}

func isDaemon(path string) bool { return strings.HasPrefix(path, "rsync://") }
func overSSH(path string) bool {
	host, _, found := strings.Cut(path, ":")
	return found && !isDaemon(path) && !strings.Contains(host, "/")
}

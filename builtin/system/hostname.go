package system

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/builtin/internal/managed"
	"github.com/troupe/troupe/builtin/internal/tool"
	troupe "github.com/troupe/troupe/sdk/go"
)

var hostname = troupe.Plugin{
	Name:  "hostname",
	Needs: managed.Needs(troupe.TargetAction),
	Doc: troupe.Doc{
		Summary:     "Set the host's name, now and for later boots",
		Description: "It uses hostnamectl where systemd runs, and otherwise the distribution's file. It leaves /etc/hosts alone.",
		Examples:    "- hostname:\n    name: web1\n",
		Returns: []troupe.Return{
			{Name: "name", Type: "str", Description: "The name."},
			{Name: "ansible_facts", Type: "dict", Description: "The facts hostname, nodename, fqdn and domain."},
		},
	},
	Options: []troupe.Option{
		{Name: "name", Required: true, Description: "The name."},
		{Name: "use", Description: "How the name is kept. The ways of other systems than Linux are refused.", Choices: []any{
			"alpine", "debian", "freebsd", "generic", "macos", "macosx", "darwin", "openbsd", "openrc", "redhat", "sles", "solaris", "systemd",
		}},
	},
	CheckMode: troupe.CheckFull,
	Async:     troupe.AsyncAttended,
	Action:    tool.Reporting(setHostname),
}

// A hostnameFile keeps the name for later boots: alone, or in a line between a prefix and a suffix.
type hostnameFile struct{ path, prefix, suffix string }

var hostnameFiles = map[string]hostnameFile{
	"alpine": {path: "/etc/hostname"}, "debian": {path: "/etc/hostname"}, "generic": {path: "/etc/hostname"}, "sles": {path: "/etc/HOSTNAME"},
	"openrc": {"/etc/conf.d/hostname", `hostname="`, `"`}, "redhat": {"/etc/sysconfig/network", "HOSTNAME=", ""},
}

const hostnameScript = `uname -n; printf '\0'
if [ -d /run/systemd/system ] && command -v hostnamectl >/dev/null; then printf systemd
elif [ ! -e /etc/hostname ] && [ -e /etc/conf.d/hostname ]; then printf openrc
else printf generic; fi`

func setHostname(r *troupe.Request) (*troupe.Map, error) {
	name, use := r.Args.String("name"), r.Args.String("use")
	if name == "" || strings.ContainsAny(name, "\n\"$`\\") {
		return nil, troupe.Fail(troupe.Repr(name), " is not a host's name")
	}
	host, err := inspect(r, 2, hostnameScript)
	if err != nil {
		return nil, err
	}
	if use == "" || use == "debian" && host[1] == "systemd" {
		use = host[1]
	}
	current, permanent := strings.TrimSpace(host[0]), ""
	if file, known := hostnameFiles[use]; known {
		permanent, err = file.rename(r, current, name)
	} else if use == "systemd" {
		permanent, err = renameWithSystemd(r, current, name)
	} else {
		err = troupe.Fail("use: ", use, " is for another system than Linux, and troupe does not support it")
	}
	if err != nil {
		return nil, err
	}
	gathered, err := r.RunAction("ansible.builtin.setup", troupe.MapOf("gather_subset", []any{"!all", "!min", "platform"}, "filter", []any{"fqdn", "domain"}))
	if err != nil {
		return nil, err
	}
	short, _, _ := strings.Cut(name, ".")
	found := gathered.Map("ansible_facts")
	result := troupe.MapOf("changed", current != name || permanent != name, "name", name, "ansible_facts", troupe.MapOf(
		"ansible_hostname", short, "ansible_nodename", name, "ansible_fqdn", found.At("ansible_fqdn"), "ansible_domain", found.At("ansible_domain")))
	if result.Bool("changed") {
		result.Set("diff", troupe.MapOf("before", "hostname = "+choose(current != name, current, permanent)+"\n", "after", "hostname = "+name+"\n"))
	}
	return result, nil
}

// renameWithSystemd returns the name that was kept for later boots.
func renameWithSystemd(r *troupe.Request, current, name string) (string, error) {
	hostnamectl := func(words ...string) (string, error) {
		output, err := tool.Run(r, append([]string{"hostnamectl"}, words...)...)
		if err == nil && output.Status != 0 {
			err = troupe.Fail("Command failed rc=", output.Status, ", out=", output.Stdout, ", err=", output.Stderr)
		}
		return strings.TrimSpace(output.Stdout), err
	}
	permanent, err := hostnamectl("--static", "status")
	if err != nil || r.CheckMode {
		return permanent, err
	}
	if len(name) > 64 {
		return "", troupe.Fail("name cannot be longer than 64 characters on systemd servers, try a shorter name")
	}
	if permanent != name {
		_, err = hostnamectl("--pretty", "--static", "set-hostname", "--", name)
	}
	if err == nil && current != name {
		_, err = hostnamectl("--transient", "set-hostname", "--", name)
	}
	return permanent, err
}

// rename returns the name that the file held.
func (f hostnameFile) rename(r *troupe.Request, current, name string) (permanent string, err error) {
	file, err := managed.Read(r, f.path)
	if err != nil {
		return "", err
	}
	lines, key := splitLines(file.Content), strings.TrimSuffix(f.prefix, f.suffix)
	place := slices.IndexFunc(lines, func(line string) bool {
		line = strings.TrimSpace(line)
		return line != "" && line[0] != '#' && strings.HasPrefix(line, key)
	})
	if place < 0 {
		place, lines = len(lines), append(lines, "")
	}
	if permanent = strings.Trim(strings.TrimPrefix(strings.TrimSpace(lines[place]), key), `"'`); permanent != name {
		lines[place] = f.prefix + name + f.suffix
		// A container's /etc/hostname is a mount point, which cannot be replaced.
		_, err = file.Save(r, joinLines(lines), managed.Saving{Unsafe: true})
	}
	if err == nil && current != name && !r.CheckMode {
		_, err = tool.Check(r, troupe.Command{Argv: append([]string{"hostname"}, tool.Operands(name)...)})
	}
	return permanent, err
}

package packages

import (
	"strings"

	"github.com/troupe/troupe/builtin/internal/tool"
	troupe "github.com/troupe/troupe/sdk/go"
)

var dpkgSelections = troupe.Plugin{
	Name:  "dpkg_selections",
	Needs: []troupe.Capability{troupe.TargetExec},
	Doc: troupe.Doc{
		Summary:     "Hold or release a Debian package",
		Description: "It sets what dpkg is to do with a package, and installs or removes nothing.",
		Examples:    "- dpkg_selections: {name: nginx, selection: hold}\n",
		Returns:     []troupe.Return{{Name: "before", Type: "str", Description: "The old selection; after has the new one."}},
	},
	Options: []troupe.Option{
		{Name: "name", Required: true, Description: "The package."},
		{Name: "selection", Required: true, Choices: []any{"install", "hold", "deinstall", "purge"}, Description: "The selection to give it."},
	},
	CheckMode: troupe.CheckFull,
	Async:     troupe.AsyncAttended,
	Action:    tool.Reporting(selectPackage),
}

func selectPackage(r *troupe.Request) (*troupe.Map, error) {
	name, selection := r.Args.String("name"), r.Args.String("selection")
	output, err := tool.Check(r, troupe.Command{Argv: []string{"dpkg", "--get-selections", "--", name}})
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(output.Stdout)
	if len(fields) < 2 || !isPackageName(name) {
		return nil, troupe.Fail("Failed to find package '", name, "' to perform selection '", selection, "'.")
	}
	changed := fields[1] != selection
	if changed && !r.CheckMode {
		output, err = runUnlocked(r, troupe.Command{Argv: []string{"dpkg", "--set-selections"}, Stdin: []byte(name + " " + selection + "\n")})
		if err == nil && output.Status != 0 {
			err = tool.Fail(strings.TrimSpace(output.Stderr), "rc", output.Status, "stdout", output.Stdout, "stderr", output.Stderr)
		}
	}
	return troupe.MapOf("changed", changed && err == nil, "before", fields[1], "after", selection), err
}

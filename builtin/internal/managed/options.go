// Package managed is what the modules that manage a file on the target share: the common options,
// ownership, modes and other attributes, atomic replacement, diffs and return values. All of it heeds
// check mode.
//
// A module that edits a text file needs only this:
//
//	file, err := managed.Read(r, path)
//	saved, err := file.Save(r, edit(file.Content), managed.SavingOf(r.Args))
//	return troupe.MapOf("changed", saved.Changed(), "diff", saved.Diff), err
package managed

import (
	"strconv"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// Needs returns the capabilities that this package uses, and more.
func Needs(more ...troupe.Capability) []troupe.Capability {
	return append([]troupe.Capability{troupe.TargetRead, troupe.TargetWrite, troupe.TargetExec}, more...)
}

// Options returns a module's own options, followed by those that every file module has.
func Options(own ...troupe.Option) []troupe.Option {
	return append(own, []troupe.Option{
		{Name: "mode", Type: "raw", Description: "The permissions, in octal such as '0644' or symbolic such as u=rw,go=r."},
		{Name: "owner", Description: "The owner's name or number."},
		{Name: "group", Description: "The group's name or number."},
		{Name: "seuser", Description: "The user of the SELinux context, or _default for the policy's."},
		{Name: "serole", Description: "The role of the SELinux context, or _default for the policy's."},
		{Name: "setype", Description: "The type of the SELinux context, or _default for the policy's."},
		{Name: "selevel", Description: "The level of the SELinux context, or _default for the policy's."},
		{Name: "attributes", Aliases: []string{"attr"}, Description: "Flags for chattr, in the order of lsattr, after an optional + or -."},
		{Name: "unsafe_writes", Type: "bool", Description: "Overwrite in place a file that cannot be replaced atomically. By default, as ANSIBLE_UNSAFE_WRITES says on the host."},
	}...)
}

// The options that SavingOf also reads, for the modules that have them.
var (
	BackupOption   = troupe.Option{Name: "backup", Type: "bool", Default: false, Description: "Keep the old file under a name with the time in it."}
	ValidateOption = troupe.Option{Name: "validate", Description: "A command that must accept the new file, which %s stands for. No shell runs it."}
)

// Describe adds the usual return values about a file to a result, and returns that. A nil file adds none.
func Describe(result *troupe.Map, file *troupe.File) *troupe.Map {
	if file == nil {
		return result
	}
	result.Set("uid", file.UID).Set("gid", file.GID).Set("owner", nameOr(file.Owner, file.UID)).
		Set("group", nameOr(file.Group, file.GID)).Set("mode", "0"+padded(file.Mode, 3)).Set("state", State(file))
	if file.Context != "" {
		result.Set("secontext", file.Context)
	}
	return result.Set("size", file.Size)
}

// State returns absent, link, directory, hard or file, as the file module names a path.
func State(file *troupe.File) string {
	switch {
	case file == nil:
		return "absent"
	case file.Type == "link" || file.Type == "directory":
		return file.Type
	case file.Links > 1:
		return "hard"
	}
	return "file"
}

// Octal returns a mode in four digits, such as 0644.
func Octal(mode int) string { return padded(mode, 4) }

func padded(mode, width int) string {
	digits := strconv.FormatInt(int64(mode), 8)
	return strings.Repeat("0", max(0, width-len(digits))) + digits
}

func nameOr(name string, id int) string {
	if name == "" {
		return strconv.Itoa(id)
	}
	return name
}

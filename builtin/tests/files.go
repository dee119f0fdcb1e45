package tests

import (
	"cmp"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

var reading = []troupe.Capability{troupe.ControllerRead}

var fileTests = []troupe.Plugin{
	{Name: "abs", Aliases: []string{"is_abs"}, Test: onPath(func(_ *troupe.Request, path string) (bool, error) { return strings.HasPrefix(path, "/"), nil }),
		Doc: troupe.Doc{Summary: "Whether a path is absolute", Examples: "when: path is abs"}},
	{Name: "exists", Needs: reading, Test: existsAs("", true),
		Doc: troupe.Doc{Summary: "Whether a path leads to something on the controller", Examples: "when: path is exists"}},
	{Name: "link_exists", Needs: reading, Test: existsAs("", false),
		Doc: troupe.Doc{Summary: "Whether a path exists on the controller, even as a broken link", Examples: "when: path is link_exists"}},
	{Name: "file", Aliases: []string{"is_file"}, Needs: reading, Test: existsAs("file", true),
		Doc: troupe.Doc{Summary: "Whether a path leads to a regular file on the controller", Examples: "when: path is file"}},
	{Name: "directory", Aliases: []string{"is_dir"}, Needs: reading, Test: existsAs("directory", true),
		Doc: troupe.Doc{Summary: "Whether a path leads to a folder on the controller", Examples: "when: path is directory"}},
	{Name: "link", Aliases: []string{"is_link"}, Needs: reading, Test: existsAs("link", false),
		Doc: troupe.Doc{Summary: "Whether a path is a symbolic link on the controller", Examples: "when: path is link"}},
	{Name: "mount", Aliases: []string{"is_mount"}, Needs: reading, Test: onPath(isMount),
		Doc: troupe.Doc{Summary: "Whether a path is a mount point on the controller", Examples: "when: path is mount"}},
	{Name: "same_file", Aliases: []string{"is_same_file"}, Needs: reading, Test: onPath(isSameFile),
		Options: []troupe.Option{parameter("f2", "The other path.")},
		Doc:     troupe.Doc{Summary: "Whether two paths lead to one file on the controller", Examples: "when: path is same_file('/etc/hosts')"}},
	{Name: "vaulted_file", Needs: reading, Test: onPath(isVaultedFile),
		Doc: troupe.Doc{Summary: "Whether a file on the controller is encrypted with Vault", Examples: "when: path is vaulted_file"}},
}

func onPath(test func(r *troupe.Request, path string) (bool, error)) func(*troupe.Request) (bool, error) {
	return func(r *troupe.Request) (bool, error) {
		path, err := asText("the path", r.Input)
		if err != nil {
			return false, err
		}
		return test(r, path)
	}
}

// stat counts what cannot be read as absent, as Python does, but does not hide a denial.
func stat(r *troupe.Request, path string, follow bool) (*troupe.ControllerFile, error) {
	file, err := r.Controller().Stat(path, follow)
	if troupe.Code(err) == troupe.CodeDenied {
		return nil, err
	}
	return file, nil
}

// existsAs tests for a file of a type, or with "" of any.
func existsAs(kind string, follow bool) func(*troupe.Request) (bool, error) {
	return onPath(func(r *troupe.Request, path string) (bool, error) {
		file, err := stat(r, path, follow)
		return file != nil && (kind == "" || file.Type == kind), err
	})
}

func isMount(r *troupe.Request, path string) (bool, error) {
	file, err := stat(r, path, false)
	if file == nil || file.Type == "link" {
		return false, err
	}
	above := path + "/.."
	if file.Type != "directory" {
		above = path[:strings.LastIndexByte(path, '/')+1] + "."
	}
	parent, err := stat(r, above, true)
	return parent != nil && (parent.Device != file.Device || parent.Inode == file.Inode), err
}

func isSameFile(r *troupe.Request, path string) (bool, error) {
	other, err := asText("the other path", r.Args.At("f2"))
	if err != nil {
		return false, err
	}
	var files [2]*troupe.ControllerFile
	for i, path := range []string{path, other} {
		if files[i], err = r.Controller().Stat(path, true); files[i] == nil {
			return false, cmp.Or(err, troupe.Fail("No such file or directory: ", troupe.Repr(path)))
		}
	}
	return files[0].Device == files[1].Device && files[0].Inode == files[1].Inode, nil
}

func isVaultedFile(r *troupe.Request, path string) (bool, error) {
	const header = "$ANSIBLE_VAULT"
	file, err := r.Controller().Open(path, false)
	if err != nil {
		return false, troupe.Fail("Cannot test if the file ", troupe.Repr(path), " is a vault: ", err)
	}
	start, err := r.ReadBlob(file, 0, len(header))
	return string(start) == header, err
}

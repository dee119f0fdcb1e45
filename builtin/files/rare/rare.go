// Package rare holds the file modules that are loaded on demand.
package rare

import troupe "github.com/troupe/troupe/sdk/go"

// Plugins are the package's actions.
var Plugins = []troupe.Plugin{replace, find, slurp, fetch, unarchive, assemble, tempfile, script, iniFile, authorizedKey, knownHosts}

func actionFailure(parts ...any) error {
	return &troupe.Error{Code: troupe.CodeActionFailed, Message: troupe.Fail(parts...).Error()}
}

func skip(reason string) error { return &troupe.Error{Code: troupe.CodeSkipped, Message: reason} }

// findSource looks for a file of the controller in files/. Not finding it is a failure with this code.
func findSource(r *troupe.Request, name, code string) (string, error) {
	path, err := r.Controller().Find("files", name)
	if troupe.Code(err) == troupe.CodeNotFound {
		err = &troupe.Error{Code: code, Message: err.Error()}
	}
	return path, err
}

// exists reports whether a path of the host, which is yet to be expanded, leads to a file.
func exists(r *troupe.Request, path string) (bool, error) {
	expanded, err := r.Target().Expand(path)
	if err != nil {
		return false, err
	}
	file, err := r.Target().Stat(expanded[0], troupe.Stating{Follow: true})
	if troupe.Code(err) == troupe.CodePermission {
		err = nil
	}
	return file != nil, err
}

var decryptOption = troupe.Option{Name: "decrypt", Type: "bool", Default: true, Description: "Decrypt a source that is a vault."}

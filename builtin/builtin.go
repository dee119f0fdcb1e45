// Package builtin embeds the first-party plugins, compiled to WebAssembly.
// Their sources are the packages below this one.
package builtin

import "io/fs"

// Bundles returns the built-ins, for plugins.Options.Builtins. They are the
// committed ones, or under the build tag "fresh" those of `make bundles`.
func Bundles() fs.FS {
	bundles, err := fs.Sub(embedded, folder)
	if err != nil {
		panic(err) // only for an invalid path, and folder is a constant
	}
	return bundles
}

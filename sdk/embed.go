// Package sdk holds the sources of the plugin SDKs, from which troupe plugin new writes projects.
package sdk

import (
	"embed"
	"io/fs"
)

//go:embed *
var sources embed.FS

// Sources returns this folder, which README.md describes.
func Sources() fs.FS { return sources }

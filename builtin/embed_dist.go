//go:build !fresh

package builtin

import "embed"

const folder = "dist"

//go:embed dist
var embedded embed.FS

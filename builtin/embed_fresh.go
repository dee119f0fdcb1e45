//go:build fresh

package builtin

import "embed"

const folder = "fresh"

//go:embed fresh
var embedded embed.FS

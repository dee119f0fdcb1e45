package arguments

import (
	"errors"
	"runtime/debug"
)

// ErrVersion says that --version stands among the arguments, where it beats everything else.
var ErrVersion = errors.New("--version")

// Version returns the release that the program was built from.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

package cli

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"github.com/troupe/troupe/plugins"
	"github.com/troupe/troupe/runtime/internal/session"
)

// errVersion says that --version stands among the arguments, where it beats everything else.
var errVersion = errors.New("--version")

func versionFlag() cli.Flag { return toggle("version", "show the version and exit") }

func printVersion(out io.Writer, calledAs string) error {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	if _, ok := linkNames[calledAs]; ok {
		// Tools that drive Ansible read this line.
		_, _ = fmt.Fprintf(out, "%s [core %s]\n  ", calledAs, session.AnsibleVersion)
	}
	_, err := fmt.Fprintf(out, "troupe %s (plugin ABI %d, behaves as ansible-core %s)\n", version, plugins.ABI, session.AnsibleVersion)
	return err
}

package cli

import (
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/troupe/troupe/plugins"
	"github.com/troupe/troupe/runtime/internal/arguments"
	"github.com/troupe/troupe/runtime/internal/session"
)

func versionFlag() cli.Flag { return toggle("version", "show the version and exit") }

func printVersion(out io.Writer, calledAs string) error {
	if _, ok := linkNames[calledAs]; ok {
		// Tools that drive Ansible read this line.
		_, _ = fmt.Fprintf(out, "%s [core %s]\n  ", calledAs, session.AnsibleVersion)
	}
	_, err := fmt.Fprintf(out, "troupe %s (plugin ABI %d, behaves as ansible-core %s)\n", arguments.Version(), plugins.ABI, session.AnsibleVersion)
	return err
}

// The core bundle holds what nearly every run uses. It is always loaded, so it must stay small.
package main

import (
	"github.com/troupe/troupe/builtin/commands"
	"github.com/troupe/troupe/builtin/control"
	"github.com/troupe/troupe/builtin/files"
	"github.com/troupe/troupe/builtin/lookups"
	"github.com/troupe/troupe/builtin/tests"
	troupe "github.com/troupe/troupe/sdk/go"
)

func init() {
	troupe.Register("ansible.builtin", "", commands.Plugins...)
	troupe.Register("ansible.builtin", "", control.Plugins...)
	troupe.Register("ansible.builtin", "", files.Plugins...)
	troupe.Register("ansible.builtin", "", lookups.Plugins...)
	troupe.Register("ansible.builtin", "", tests.Plugins...)
}

func main() { troupe.Main() }

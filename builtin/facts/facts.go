// Package facts holds the actions that describe a host and change nothing.
package facts

import (
	"github.com/troupe/troupe/builtin/facts/setup"
	troupe "github.com/troupe/troupe/sdk/go"
)

// Plugins make up the facts bundle.
var Plugins = []troupe.Plugin{setup.Plugin, gatherFacts, getent, packageFacts, serviceFacts}

// Package commands holds the actions that run a playbook's own commands and look after its jobs.
package commands

import troupe "github.com/troupe/troupe/sdk/go"

// Plugins are part of the core bundle.
var Plugins = []troupe.Plugin{command, shell, raw, ping, asyncStatus, asyncStop}

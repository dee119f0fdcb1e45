// Package rare holds the lookups of ansible.builtin that few runs use, so that the others need not load them.
package rare

import troupe "github.com/troupe/troupe/sdk/go"

// Plugins are the package's lookups.
var Plugins = []troupe.Plugin{config, csvfile, ini, inventoryHostnames, password, randomChoice, unvault, url}

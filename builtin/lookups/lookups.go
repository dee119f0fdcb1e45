// Package lookups holds the lookups of ansible.builtin that most projects use. Package rare has the others.
package lookups

import troupe "github.com/troupe/troupe/sdk/go"

// Plugins are the package's lookups.
var Plugins = []troupe.Plugin{items, list, indexedItems, dict, nested, together, subelements, sequence,
	env, vars, varnames, file, fileglob, firstFound, template, pipe, lines}

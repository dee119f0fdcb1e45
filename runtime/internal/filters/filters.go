// Package filters holds the filters of ansible.builtin.
package filters

import "github.com/troupe/troupe/runtime/internal/jinja"

// Options configure the filters.
type Options struct {
	// Controller is all that filters can see of the machine that troupe runs on. Nil is Local.
	Controller Controller
}

// All returns the filters by short name, for jinja.Options.Filters.
func All(options Options) map[string]jinja.Filter {
	return map[string]jinja.Filter{}
}

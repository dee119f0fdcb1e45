package hostcall

import (
	"cmp"
	"errors"
	"slices"

	"github.com/troupe/troupe/plugins"
	"github.com/troupe/troupe/runtime/internal/value"
)

// rawVariable returns a variable of the plugin's call site, unrendered and unchecked.
func (c *invocation) rawVariable(name string) (any, bool) {
	if c.renderer == nil || c.renderer.Scope() == nil {
		return nil, false
	}
	return c.renderer.Scope().Lookup(name)
}

func (c *invocation) hasVariable(name string) bool {
	_, ok := c.rawVariable(name)
	return ok
}

// readableNames lists the variables that the plugin may read.
func (c *invocation) readableNames() []string {
	if c.renderer == nil || c.renderer.Scope() == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.renderer.Scope().Names()), func(name string) bool {
		return c.decide(plugins.VariablesGet, name) != nil
	})
}

// grantedScope holds the variables that a plugin may read. Each arrives rendered in the author's
// scope, so that nothing that the plugin defines can reach into the author's templates.
type grantedScope struct {
	c *invocation
	// err is the first denial or fault. It fails the whole render: default must not hide it.
	err error
}

func (s *grantedScope) Lookup(name string) (any, bool) {
	if !s.c.hasVariable(name) {
		return nil, false
	}
	err := s.c.check(plugins.VariablesGet, name)
	if err == nil {
		var rendered any
		if rendered, err = s.c.renderer.Variable(name); err == nil {
			return rendered, true
		}
	}
	if _, undefined := errors.AsType[*value.Undefined](err); !undefined {
		s.err = cmp.Or(s.err, err)
	}
	return nil, false
}

func (s *grantedScope) Names() []string { return s.c.readableNames() }

package jinja

import (
	"slices"

	"github.com/troupe/troupe/runtime/internal/jinja/syntax"
	"github.com/troupe/troupe/runtime/internal/value"
)

// macro is a macro, or the body of a call block, with the place where it was defined.
type macro struct {
	*syntax.Macro
	x     *execution
	outer *frame
}

func (*macro) TypeName() string { return "Macro" }
func (m *macro) Repr() string   { return "<Macro " + value.Repr(m.Name) + ">" }

func (m *macro) attribute(_ *Renderer, name string) (any, bool) {
	return value.MapOf("name", m.Name, "arguments", Tuple(value.Strings(m.Params)),
		"catch_kwargs", m.Kwargs, "catch_varargs", m.Varargs, "caller", m.Caller).Get(name)
}

func (m *macro) call(c *Call) any {
	f, keywords := &frame{parent: m.outer}, c.Kwargs.Clone()
	take := func(name string) (any, bool) {
		defer keywords.Delete(name)
		return keywords.Get(name)
	}
	var defaulted []int
	for i, name := range m.Params {
		if i < len(c.Args) {
			f.set(name, c.Args[i])
		} else if v, given := take(name); given {
			f.set(name, v)
		} else {
			f.set(name, c.r.undefined("parameter '"+name+"' was not provided"))
			defaulted = append(defaulted, i)
		}
	}
	if m.Caller {
		caller, given := take("caller")
		if !given {
			caller = c.r.undefined("No caller defined")
		}
		f.set("caller", caller)
	}
	if m.Kwargs {
		f.set("kwargs", newDict(keywords))
	} else if keywords.Len() > 0 {
		raisef("macro '%s' takes no keyword argument %s", m.Name, value.Repr(keywords.Keys()[0]))
	}
	if extra := c.Args[min(len(m.Params), len(c.Args)):]; m.Varargs {
		f.set("varargs", Tuple(slices.Clone(extra)))
	} else if len(extra) > 0 {
		raisef("macro '%s' takes not more than %d argument(s)", m.Name, len(m.Params))
	}
	for _, i := range defaulted {
		if m.Defaults[i] != nil {
			f.set(m.Params[i], m.x.eval(m.Defaults[i], f))
		}
	}
	caller := c.r.origin
	result := m.x.capture(m.Body, f)
	c.r.origin = caller
	return result
}

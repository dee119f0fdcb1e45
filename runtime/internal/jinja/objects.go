package jinja

import (
	"fmt"
	"math/big"

	"github.com/troupe/troupe/runtime/internal/value"
)

// attributed is a value with attributes of its own.
type attributed interface {
	attribute(r *Renderer, name string) (any, bool)
}

// TypeName implements value.Object.
func (Tuple) TypeName() string { return "tuple" }

// Len returns the number of items.
func (t Tuple) Len() int { return len(t) }

// Repr implements value.Object.
func (t Tuple) Repr() string {
	text := value.Repr([]any(t))
	if len(t) == 1 {
		return "(" + text[1:len(text)-1] + ",)"
	}
	return "(" + text[1:len(text)-1] + ")"
}

// Equal is Python's ==.
func (t Tuple) Equal(other any) bool {
	o, ok := other.(Tuple)
	return ok && value.Equal([]any(t), []any(o))
}

// Compare is Python's order.
func (t Tuple) Compare(other any) (int, bool) {
	o, ok := other.(Tuple)
	order, err := value.Compare([]any(t), []any(o))
	return order, ok && err == nil
}

// group is an item of groupby: a pair that also has names.
type group struct{ Tuple }

func (group) TypeName() string { return "GroupTuple" }

func (g group) attribute(_ *Renderer, name string) (any, bool) {
	return value.MapOf("grouper", g.Tuple[0], "list", g.Tuple[1]).Get(name)
}

// markup is text that escape leaves alone.
type markup string

func (markup) TypeName() string { return "Markup" }

func textOf(v any) (string, bool) {
	if text, ok := v.(markup); ok {
		return string(text), true
	}
	text, ok := v.(string)
	return text, ok
}

// blank is the result of an inline if without else. It is not defined, but prints as nothing.
type blank struct{}

const blankReason = "the inline if-expression evaluated to false and no else section was defined."

func (blank) TypeName() string { return "Undefined" }
func (blank) Len() int         { return 0 }

// function is a global or a bound method.
type function struct {
	name string
	run  func(*Call) any
}

func (*function) TypeName() string { return "builtin_function_or_method" }
func (f *function) Repr() string   { return "<built-in method " + f.name + ">" }

func (f *function) call(c *Call) any {
	c.Name = f.name
	return f.run(c)
}

// span is Python's range.
type span struct{ start, stop, step int }

func (span) TypeName() string { return "range" }

func (s span) Repr() string {
	if s.step == 1 {
		return fmt.Sprintf("range(%d, %d)", s.start, s.stop)
	}
	return fmt.Sprintf("range(%d, %d, %d)", s.start, s.stop, s.step)
}

func (s span) Len() int {
	if s.start == s.stop || s.start < s.stop != (s.step > 0) {
		return 0
	}
	size := new(big.Int).Sub(big.NewInt(int64(s.stop)), big.NewInt(int64(s.start)))
	size.Sub(size.Abs(size), big.NewInt(1)).Quo(size, new(big.Int).Abs(big.NewInt(int64(s.step))))
	count, ok := value.Int(size.Add(size, big.NewInt(1))).(int)
	if !ok {
		raisef("the range is too long")
	}
	return count
}

func (s span) Equal(other any) bool {
	o, ok := other.(span)
	size := s.Len()
	return ok && size == o.Len() && (size == 0 || s.start == o.start && (size == 1 || s.step == o.step))
}

func (s span) attribute(_ *Renderer, name string) (any, bool) {
	return value.MapOf("start", s.start, "stop", s.stop, "step", s.step).Get(name)
}

// namespace holds fields that a loop's body can set for the rest of the template.
type namespace struct {
	r      *Renderer
	fields *value.Map
}

func (*namespace) TypeName() string { return "Namespace" }

func (n *namespace) Repr() string {
	n.r.enter()
	text := n.r.str(newDict(n.fields))
	n.r.leave()
	return "<Namespace " + text + ">"
}

func (n *namespace) attribute(r *Renderer, name string) (any, bool) {
	v, ok := n.fields.Get(name)
	return r.force(v), ok
}

// cycler yields its items in turn, for ever.
type cycler struct {
	items []any
	at    int
}

func (*cycler) TypeName() string { return "Cycler" }
func (*cycler) Repr() string     { return "<jinja2.utils.Cycler object>" }

func (y *cycler) attribute(_ *Renderer, name string) (any, bool) {
	next := func(*Call) any {
		item := y.items[y.at]
		y.at = (y.at + 1) % len(y.items)
		return item
	}
	reset := func(*Call) any {
		y.at = 0
		return nil
	}
	return value.MapOf("current", y.items[y.at], "items", Tuple(y.items), "pos", y.at,
		"next", &function{name, next}, "reset", &function{name, reset}).Get(name)
}

package jinja

import (
	"math/big"
	"reflect"

	"github.com/troupe/troupe/runtime/internal/value"
)

// ownTests are Jinja's. Those of Ansible are plugins.
func ownTests() map[string]native {
	tests := map[string]native{
		"defined":   {markers: true, run: func(c *Call) any { return isDefined(c) }},
		"undefined": {markers: true, run: func(c *Call) any { return !isDefined(c) }},
	}
	for name, holds := range map[string]func(*Renderer, any) bool{
		"none":     func(_ *Renderer, v any) bool { return v == nil },
		"true":     func(_ *Renderer, v any) bool { return v == true },
		"false":    func(_ *Renderer, v any) bool { return v == false },
		"boolean":  is[bool],
		"float":    is[float64],
		"mapping":  is[*dict],
		"escaped":  is[markup],
		"callable": is[callable],
		"integer":  func(r *Renderer, v any) bool { return is[int](r, v) || is[*big.Int](r, v) },
		"string":   func(r *Renderer, v any) bool { return is[string](r, v) || is[markup](r, v) },
		"number":   func(_ *Renderer, v any) bool { _, ok := value.Float(v); return ok },
		"sequence": isSized,
		"iterable": isSized,
		"odd":      func(r *Renderer, v any) bool { return r.equal(r.binary("%", v, 2), 1) },
		"even":     func(r *Renderer, v any) bool { return r.equal(r.binary("%", v, 2), 0) },
		"lower":    func(r *Renderer, v any) bool { return isLower(r.str(v)) },
		"upper":    func(r *Renderer, v any) bool { return isUpper(r.str(v)) },
		"filter":   func(r *Renderer, v any) bool { return r.knows(KindFilter, v) },
		"test":     func(r *Renderer, v any) bool { return r.knows(KindTest, v) },
	} {
		tests[name] = native{run: func(c *Call) any { c.bind(); return holds(c.r, c.Input) }}
	}
	against := func(param string, holds func(r *Renderer, v, other any) bool) native {
		return native{run: func(c *Call) any { return holds(c.r, c.Input, c.bind(Required(param))[0]) }}
	}
	tests["divisibleby"] = against("num", func(r *Renderer, v, by any) bool { return r.equal(r.binary("%", v, by), 0) })
	tests["sameas"] = against("other", func(_ *Renderer, v, other any) bool {
		return reflect.ValueOf(v).Comparable() && v == other || v == nil && other == nil
	})
	for _, names := range [][]string{{"==", "eq", "equalto"}, {"!=", "ne"}, {"<", "lt", "lessthan"}, {"<=", "le"},
		{">", "gt", "greaterthan"}, {">=", "ge"}, {"in"}} {
		for _, name := range names {
			tests[name] = against("seq", func(r *Renderer, v, other any) bool { return r.compare(names[0], v, other) })
		}
	}
	return tests
}

func is[T any](_ *Renderer, v any) bool {
	_, ok := v.(T)
	return ok
}

func isSized(_ *Renderer, v any) bool {
	_, ok := sizeOf(v)
	return ok
}

func isDefined(c *Call) bool {
	c.bind()
	return !is[*value.Undefined](c.r, c.Input) && use(c.Input) != blank{}
}

func (r *Renderer) knows(kind Kind, name any) bool {
	_, native := r.env.native(kind, r.str(name))
	_, plugin := r.findPlugin(kind, r.str(name))
	return native || plugin
}

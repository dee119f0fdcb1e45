package jinja

import (
	"fmt"

	"github.com/troupe/troupe/runtime/internal/jinja/syntax"
)

// loopState is the variable `loop`.
type loopState struct {
	x            *execution
	statement    *syntax.For
	outer        *frame
	items        []any
	index, depth int
	lastChanged  Tuple
}

func (x *execution) loop(s *syntax.For, over any, depth int, f *frame, out *output) {
	items := x.iterate(over)
	if s.Test != nil {
		var kept []any
		for _, item := range items {
			inner := &frame{parent: f}
			if x.assign(s.Target, x.force(item), inner); x.truthy(x.eval(s.Test, inner)) {
				kept = append(kept, item)
			}
		}
		items = kept
	}
	state := &loopState{x: x, statement: s, outer: f, items: items, depth: depth}
	for ; state.index < len(state.items); state.index++ {
		inner := &frame{f, append(make([]binding, 0, 3), binding{"loop", state})}
		x.assign(s.Target, x.force(state.items[state.index]), inner)
		x.body(s.Body, inner, out)
		// As in Python, a loop sees what its body does to the list.
		if changing, ok := over.(*list); ok && s.Test == nil {
			state.items = changing.items
		}
	}
	if state.index == 0 {
		x.body(s.Else, &frame{parent: f}, out)
	}
}

func (*loopState) TypeName() string { return "LoopContext" }
func (l *loopState) Len() int       { return len(l.items) }
func (l *loopState) Repr() string   { return fmt.Sprintf("<LoopContext %d/%d>", l.index+1, len(l.items)) }

func (l *loopState) attribute(r *Renderer, name string) (any, bool) {
	switch name {
	case "index":
		return l.index + 1, true
	case "index0":
		return l.index, true
	case "revindex":
		return len(l.items) - l.index, true
	case "revindex0":
		return len(l.items) - l.index - 1, true
	case "first":
		return l.index == 0, true
	case "last":
		return l.index == len(l.items)-1, true
	case "length":
		return len(l.items), true
	case "depth":
		return l.depth + 1, true
	case "depth0":
		return l.depth, true
	case "previtem":
		return l.neighbour(r, -1, "there is no previous item"), true
	case "nextitem":
		return l.neighbour(r, 1, "there is no next item"), true
	case "cycle":
		return &function{name, l.cycle}, true
	case "changed":
		return &function{name, l.changed}, true
	}
	return nil, false
}

func (l *loopState) neighbour(r *Renderer, offset int, absence string) any {
	if at := l.index + offset; at >= 0 && at < len(l.items) {
		return r.force(l.items[at])
	}
	return r.undefined(absence)
}

func (l *loopState) cycle(c *Call) any {
	if len(c.Args) == 0 {
		raisef("no items for cycling given")
	}
	return c.Args[l.index%len(c.Args)]
}

func (l *loopState) changed(c *Call) any {
	now := append(Tuple{}, c.Args...)
	changed := l.lastChanged == nil || !c.r.equal(now, l.lastChanged)
	l.lastChanged = now
	return changed
}

func (l *loopState) call(c *Call) any {
	if !l.statement.Recursive {
		raisef("The loop must have the 'recursive' marker to be called recursively.")
	}
	var out output
	l.x.loop(l.statement, c.bind(Required("iterable"))[0], l.depth+1, l.outer, &out)
	return l.x.join(&out)
}

package jinja

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/runtime/internal/value"
)

func sequenceFilters() map[string]func(*Call) any {
	size := func(c *Call) any { c.bind(); return length(c.Input) }
	return map[string]func(*Call) any{
		"length":   size,
		"count":    size,
		"first":    func(c *Call) any { return endOf(c, 0) },
		"last":     func(c *Call) any { return endOf(c, -1) },
		"list":     toList,
		"reverse":  reverse,
		"items":    items,
		"join":     join,
		"sum":      sum,
		"min":      func(c *Call) any { return extreme(c, "<") },
		"max":      func(c *Call) any { return extreme(c, ">") },
		"sort":     sortItems,
		"dictsort": sortEntries,
		"groupby":  groupBy,
		"batch":    batch,
		"slice":    columns,
		"attr":     attr,
	}
}

func defaultFilter(c *Call) any {
	a := c.bind(Optional("default_value", ""), Optional("boolean", false))
	if _, undefined := c.Input.(*value.Undefined); undefined || c.r.truthy(a[1]) && !c.r.truthy(c.Input) {
		return a[0]
	}
	return use(c.Input)
}

func attr(c *Call) any {
	name := text(c.bind(Required("name"))[0])
	if v, ok := c.r.ownAttribute(c.Input, name); ok {
		return v
	}
	return c.r.missing(c.Input, name)
}

// defined returns v's elements, none of which may be a marker.
func (r *Renderer) defined(v any) []any {
	items := r.values(v)
	for _, item := range items {
		use(item)
	}
	return items
}

func endOf(c *Call, at int) any {
	c.bind()
	if length(c.Input) == 0 {
		return c.r.undefined("No " + c.Name + " item, sequence was empty.")
	} else if _, ok := c.Input.(*dict); ok {
		return c.r.item(Tuple(c.r.iterate(c.Input)), at)
	}
	return c.r.item(c.Input, at)
}

func toList(c *Call) any {
	c.bind()
	return newList(c.r.defined(c.Input))
}

func reverse(c *Call) any {
	c.bind()
	if _, ok := textOf(c.Input); ok {
		return c.r.slice(c.Input, nil, nil, -1)
	}
	return newList(reversed(c.r.defined(c.Input)))
}

func mapping(v any) *dict {
	d, ok := v.(*dict)
	if !ok {
		raisef("Can only get item pairs from a mapping, not from '%s'.", TypeName(v))
	}
	return d
}

func items(c *Call) any {
	c.bind()
	return newList(c.r.pairs(mapping(c.Input)))
}

// getter reads a dotted path from an item. A fallback that is not nil stands for what is missing.
func (r *Renderer) getter(path, fallback any) func(any) any {
	var steps []any
	if dotted, ok := textOf(path); ok {
		for step := range strings.SplitSeq(dotted, ".") {
			steps = append(steps, indexOrName(step))
		}
	} else if path != nil {
		steps = []any{path}
	}
	return func(item any) any {
		item = r.force(item)
		for _, step := range steps {
			item = r.item(item, step)
			if _, undefined := item.(*value.Undefined); undefined && fallback != nil {
				item = fallback
			}
		}
		return item
	}
}

// folding makes a key ignore case, unless it is to be sensitive.
func (r *Renderer) folding(key func(any) any, sensitive any) func(any) any {
	if r.truthy(sensitive) {
		return key
	}
	return func(item any) any {
		v := key(item)
		if s, ok := textOf(v); ok {
			return lower(s)
		}
		return v
	}
}

func mapped(items []any, change func(any) any) []any {
	result := make([]any, len(items))
	for i, item := range items {
		result[i] = change(item)
	}
	return result
}

func join(c *Call) any {
	a, items := c.bind(Optional("d", ""), Optional("attribute", nil)), c.r.iterate(c.Input)
	if a[1] != nil {
		items = mapped(items, c.r.getter(a[1], nil))
	}
	return c.r.concat(items, c.r.str(a[0]))
}

func sum(c *Call) any {
	a := c.bind(Optional("attribute", nil), Optional("start", 0))
	total, get := a[1], c.r.getter(a[0], nil)
	if _, ok := textOf(total); ok {
		raisef("sum() can't sum strings [use ''.join(seq) instead]")
	}
	// Python carries along what adding floats loses.
	var lost float64
	for i, item := range mapped(c.r.iterate(c.Input), get) {
		x, isFloat := total.(float64)
		joined, isList := total.(*list)
		if more, ok := item.(*list); ok && isList && i > 0 {
			joined.grow(c.r, joined.Len(), c.r.iterate(more)...)
			continue
		}
		total = c.r.binary("+", total, item)
		if y, ok := item.(float64); ok && isFloat {
			if x*x < y*y {
				x, y = y, x
			}
			lost += x - total.(float64) + y
		}
	}
	if f, ok := total.(float64); ok && lost-lost == 0 {
		return f + lost
	}
	return total
}

func extreme(c *Call, op string) any {
	a := c.bind(Optional("case_sensitive", false), Optional("attribute", nil))
	items, key := c.r.values(c.Input), c.r.folding(c.r.getter(a[1], nil), a[0])
	if len(items) == 0 {
		return c.r.undefined("No aggregated item, sequence was empty.")
	}
	best := items[0]
	for _, item := range items[1:] {
		if c.r.compare(op, key(item), key(best)) {
			best = item
		}
	}
	return best
}

func sortItems(c *Call) any {
	a := c.bind(Optional("reverse", false), Optional("case_sensitive", false), Optional("attribute", nil))
	paths := []any{a[2]}
	if several, ok := textOf(a[2]); ok {
		paths = value.Strings(strings.Split(several, ","))
	}
	keys := make([]func(any) any, len(paths))
	for i, path := range paths {
		keys[i] = c.r.folding(c.r.getter(path, nil), a[1])
	}
	return newList(c.r.sorted(c.r.values(c.Input), c.r.truthy(a[0]), func(item any) any {
		key := make([]any, len(keys))
		for i, get := range keys {
			key[i] = get(item)
		}
		return key
	}))
}

func sortEntries(c *Call) any {
	a := c.bind(Optional("case_sensitive", false), Optional("by", "key"), Optional("reverse", false))
	position := slices.Index([]string{"key", "value"}, c.r.str(a[1]))
	if position < 0 {
		raisef(`You can only sort by either "key" or "value"`)
	}
	return newList(c.r.sorted(c.r.pairs(mapping(c.Input)), c.r.truthy(a[2]), c.r.folding(c.r.getter(position, nil), a[0])))
}

func groupBy(c *Call) any {
	a := c.bind(Required("attribute"), Optional("default", nil), Optional("case_sensitive", false))
	get := c.r.getter(a[0], a[1])
	key := c.r.folding(get, a[2])
	var groups []any
	var members *list
	for _, item := range c.r.sorted(c.r.values(c.Input), false, key) {
		if members == nil || !c.r.equal(key(item), key(members.items[0])) {
			members = newList(nil)
			groups = append(groups, group{Tuple{get(item), members}})
		}
		members.items = append(members.items, item)
	}
	return newList(groups)
}

func batch(c *Call) any {
	a := c.bind(Required("linecount"), Optional("fill_with", nil))
	size, rows := index(a[0]), []any{}
	if size <= 0 {
		raisef("linecount must be positive")
	}
	for row := range slices.Chunk(c.r.values(c.Input), size) {
		if a[1] != nil {
			row = append(row, c.r.repeat(Tuple{a[1]}, size-len(row)).(Tuple)...)
		}
		rows = append(rows, newList(row))
	}
	return newList(rows)
}

func columns(c *Call) any {
	a := c.bind(Required("slices"), Optional("fill_with", nil))
	count, items, result := index(a[0]), c.r.values(c.Input), []any{}
	if count == 0 {
		raisef("division by zero")
	}
	c.r.needItems(count, 4)
	size, longer := len(items)/count, len(items)%count
	for i := range count {
		take := size
		if i < longer {
			take++
		}
		column := slices.Clone(items[:take])
		if items = items[take:]; a[1] != nil && i >= longer {
			column = append(column, a[1])
		}
		result = append(result, newList(column))
	}
	return newList(result)
}

package filters

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/troupe/troupe/runtime/internal/jinja"
	"github.com/troupe/troupe/runtime/internal/value"
)

func listFilters() family {
	return family{
		"flatten":     define(flatten, optional("levels", nil), optional("skip_nulls", true)),
		"subelements": lazy(define(subelements, required("subelements"), optional("skip_missing", false))),
	}
}

func flatten(c *jinja.Call, args []any) (any, error) {
	list, err := iterate(c.Input)
	if err != nil {
		return nil, err
	}
	levels := math.Inf(1)
	if args[0] != nil {
		if levels, err = asFloat("levels", args[0]); err != nil {
			return nil, err
		}
	}
	return appendFlat(make([]any, 0, len(list)), list, levels, value.Truthy(args[1])), nil
}

func appendFlat(flat, list []any, levels float64, skipNulls bool) []any {
	for _, item := range list {
		if inner, ok := asList(item); ok && levels >= 1 {
			flat = appendFlat(flat, inner, levels-1, skipNulls)
		} else if !skipNulls || !isNull(item) {
			flat = append(flat, item)
		}
	}
	return flat
}

func isNull(v any) bool {
	text, _ := v.(string)
	return v == nil || text == "None" || text == "null"
}

// without returns the elements of list that other lacks.
func without(list, other []any) []any {
	return slices.DeleteFunc(slices.Clone(list), func(item any) bool {
		return slices.ContainsFunc(other, func(candidate any) bool { return value.Equal(item, candidate) })
	})
}

func subelements(c *jinja.Call, args []any) (any, error) {
	accessor, err := c.Resolve(args[0])
	if err != nil {
		return nil, err
	}
	path, ok := accessor.([]any)
	if text, isText := accessor.(string); isText {
		path = value.Strings(strings.Split(text, "."))
	} else if !ok {
		return nil, wrongType("subelements", "a list or a string", accessor)
	}
	opened, err := c.Open(c.Input)
	if err != nil {
		return nil, err
	}
	elements, err := members(opened)
	if err != nil {
		return nil, err
	}
	pairs := []any{}
	for _, element := range elements {
		children, err := childrenAt(c, element, path, value.Truthy(args[1]))
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			pairs = append(pairs, jinja.Tuple{element, child})
		}
	}
	return pairs, nil
}

// childrenAt returns the list that path leads to, and renders nothing beside the path.
func childrenAt(c *jinja.Call, element any, path []any, skipMissing bool) ([]any, error) {
	for {
		forced, err := c.Force(element)
		if err != nil {
			return nil, err
		}
		opened, err := c.Open(forced)
		if err != nil {
			return nil, err
		}
		if len(path) == 0 {
			if list, ok := opened.([]any); ok {
				return list, nil
			}
			return nil, wrongType("what the key points to", "a list", opened)
		}
		if mapping, ok := opened.(*value.Map); ok && !mapping.Has(path[0]) {
			if skipMissing {
				return nil, nil
			}
			return nil, fmt.Errorf("could not find %s key in iterated item", value.Repr(path[0]))
		}
		if element, err = member(opened, path[0]); err != nil {
			return nil, err
		}
		path = path[1:]
	}
}

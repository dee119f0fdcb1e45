// Package iterable walks values as Python does, for lookups and tests alike.
package iterable

import troupe "github.com/troupe/troupe/sdk/go"

// Items returns what a for loop over v yields.
func Items(v any) (items []any, _ error) {
	switch v := v.(type) {
	case []any:
		return v, nil
	case *troupe.Map:
		return v.Keys(), nil
	case string:
		for _, character := range v {
			items = append(items, string(character))
		}
		return items, nil
	}
	return nil, troupe.Fail("'", troupe.TypeName(v), "' object is not iterable")
}

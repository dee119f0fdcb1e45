package collections

import (
	troupe "github.com/troupe/troupe/sdk/go"
)

var flattened = troupe.Plugin{
	Name: "flattened", Aliases: []string{"community.general.flattened"},
	Doc:    troupe.Doc{Summary: "The items of lists, however deeply nested", Examples: "with_community.general.flattened: [[a, [b]], c]"},
	Lookup: func(r *troupe.Request) ([]any, error) { return flatten([]any{}, r.Terms), nil },
}

func flatten(flat, terms []any) []any {
	for _, term := range terms {
		for list, _ := term.([]any); len(list) == 1; list, _ = term.([]any) {
			term = list[0]
		}
		// These words end their list, as in the reference. A real null does not.
		if term == "None" || term == "null" {
			break
		}
		if list, ok := term.([]any); ok {
			flat = flatten(flat, list)
		} else {
			flat = append(flat, term)
		}
	}
	return flat
}

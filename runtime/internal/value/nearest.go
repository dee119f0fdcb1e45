package value

import (
	"slices"

	"github.com/xrash/smetrics"
)

// Nearest returns the candidate that name is most likely a misspelling of, if there is one.
func Nearest(name string, candidates []string) (nearest string, found bool) {
	limit := 1 + min(2, len(name)/3)
	for _, candidate := range candidates {
		if len(name) > 100 || len(candidate) >= len(name)+limit {
			continue
		}
		distance := smetrics.WagnerFischer(name, candidate, 1, 1, 1)
		// Two letters that changed places are one slip.
		if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(name))), slices.Sorted(slices.Values([]byte(candidate)))) {
			distance = 1
		}
		if distance < limit {
			limit, nearest, found = distance, candidate, true
		}
	}
	return nearest, found
}

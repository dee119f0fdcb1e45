package keyvalue

import (
	"strconv"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// Int returns an option that is an integer, or the text of one.
func Int(options *troupe.Map, name string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(troupe.Str(options.At(name))), ".0"))
	if err != nil {
		return 0, troupe.Fail("the option ", name, " must be an integer, not ", troupe.Repr(options.At(name)))
	}
	return n, nil
}

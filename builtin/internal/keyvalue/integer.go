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
		return 0, NotInteger(name, options.At(name))
	}
	return n, nil
}

// NotInteger is the error for an option that should be a whole number.
func NotInteger(name, given any) error {
	return troupe.Fail("Config ", troupe.Repr(name), " has an invalid value: Invalid value provided for 'integer': ", troupe.Repr(given))
}

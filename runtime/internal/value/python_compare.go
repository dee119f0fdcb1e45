package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
)

// Truthy is Python's bool.
func Truthy(v any) bool {
	switch v := v.(type) {
	case nil, *Undefined:
		return false
	case bool:
		return v
	case int:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case *Trusted:
		return v.Text != ""
	case Bytes:
		return v != ""
	case []any:
		return len(v) > 0
	case interface{ Truthy() bool }:
		return v.Truthy()
	case interface{ Len() int }:
		return v.Len() > 0
	}
	return true
}

// ParseBool reads Ansible's words for yes and no, booleans, and the numbers 0 and 1.
func ParseBool(v any) (b, ok bool) {
	if text, isText := Text(v); isText {
		switch strings.ToLower(strings.TrimSpace(text)) {
		case "y", "yes", "on", "1", "true", "t":
			return true, true
		case "n", "no", "off", "0", "false", "f":
			return false, true
		}
		return false, false
	}
	b = Equal(v, 1)
	return b, b || Equal(v, 0)
}

// Int returns n as a value: an int where it fits.
func Int(n *big.Int) any {
	if n.IsInt64() && n.Int64() == int64(int(n.Int64())) {
		return int(n.Int64())
	}
	return n
}

// Float returns a number or a boolean as a float.
func Float(v any) (float64, bool) {
	switch n := v.(type) {
	case bool:
		if n {
			return 1, true
		}
		return 0, true
	case int:
		return float64(n), true
	case float64:
		return n, true
	case *big.Int:
		f, _ := new(big.Float).SetInt(n).Float64()
		return f, true
	}
	return 0, false
}

// compareNumbers is exact for integers that a float cannot hold. NaN is neither less nor more.
func compareNumbers(a, b any) (order int, equal, ok bool) {
	x, okA := Float(a)
	y, okB := Float(b)
	switch {
	case !okA || !okB:
		return 0, false, false
	case math.IsNaN(x) || math.IsNaN(y):
		return 0, false, true
	case x != y || math.Abs(x) < 1<<53:
		return cmp.Compare(x, y), x == y, true
	}
	order = exactly(a, x).Cmp(exactly(b, y))
	return order, order == 0, true
}

func exactly(number any, rounded float64) *big.Float {
	switch n := number.(type) {
	case int:
		return new(big.Float).SetInt64(int64(n))
	case *big.Int:
		return new(big.Float).SetInt(n)
	}
	return big.NewFloat(rounded)
}

// Equal is Python's ==.
func Equal(a, b any) bool {
	switch x := a.(type) {
	case string:
		y, ok := Text(b)
		return ok && x == y
	case *Trusted:
		return Equal(x.Text, b)
	case bool, int, float64, *big.Int:
		_, equal, _ := compareNumbers(a, b)
		return equal
	case nil, Bytes, Omit, *Vaulted, *Undefined:
		return a == b
	case Date:
		y, ok := b.(Date)
		return ok && x.Time.Equal(y.Time)
	case DateTime:
		y, ok := b.(DateTime)
		return ok && x.Zoned == y.Zoned && x.Time.Equal(y.Time)
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, Equal)
	case interface{ Equal(other any) bool }:
		return x.Equal(b)
	case Mapping:
		y, ok := b.(Mapping)
		return ok && equalMappings(x, y)
	}
	return false
}

func equalMappings(a, b Mapping) bool {
	if a.Len() != b.Len() {
		return false
	}
	for _, key := range a.Keys() {
		x, _ := a.Get(key)
		if y, ok := b.Get(key); !ok || !Equal(x, y) {
			return false
		}
	}
	return true
}

// UnorderedError says that Python has no order between two types.
type UnorderedError struct{ Left, Right string }

func (e *UnorderedError) Error() string {
	return fmt.Sprintf("'<' not supported between instances of '%s' and '%s'", e.Left, e.Right)
}

// Compare orders a and b as Python's < does, returning -1, 0 or 1. NaN compares as 0.
func Compare(a, b any) (int, error) {
	switch x := a.(type) {
	case string:
		if y, ok := Text(b); ok {
			return strings.Compare(x, y), nil
		}
	case *Trusted:
		return Compare(x.Text, b)
	case bool, int, float64, *big.Int:
		if order, _, ok := compareNumbers(a, b); ok {
			return order, nil
		}
	case Bytes:
		if y, ok := b.(Bytes); ok {
			return cmp.Compare(x, y), nil
		}
	case Date:
		if y, ok := b.(Date); ok {
			return x.Time.Compare(y.Time), nil
		}
	case DateTime:
		if y, ok := b.(DateTime); ok {
			if x.Zoned != y.Zoned {
				return 0, fmt.Errorf("can't compare offset-naive and offset-aware datetimes")
			}
			return x.Time.Compare(y.Time), nil
		}
	case []any:
		if y, ok := b.([]any); ok {
			return compareLists(x, y)
		}
	case interface{ Compare(other any) (int, bool) }:
		if order, ok := x.Compare(b); ok {
			return order, nil
		}
	}
	return 0, &UnorderedError{TypeName(a), TypeName(b)}
}

func compareLists(a, b []any) (int, error) {
	for i := range min(len(a), len(b)) {
		if !Equal(a[i], b[i]) {
			return Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b)), nil
}

// Sorted returns a copy of list in Python's order.
func Sorted(list []any) (sorted []any, err error) {
	sorted = slices.Clone(list)
	slices.SortStableFunc(sorted, func(a, b any) int {
		order, failure := Compare(a, b)
		err = cmp.Or(err, failure)
		return order
	})
	return sorted, err
}

// Combine returns base overlaid with over, merging the maps inside them too. Neither is changed.
func Combine(base, over *Map) *Map {
	merged := base.Clone()
	if over == nil {
		return merged
	}
	for _, e := range over.entries {
		if inner, ok := e.value.(*Map); ok {
			if below, ok := merged.At(e.key).(*Map); ok {
				e.value = Combine(below, inner)
			}
		}
		merged.put(e)
	}
	return merged
}

package jinja

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/troupe/troupe/runtime/internal/value"
)

// maxIntegerBits is far above the 4,300 digits that Python prints.
const maxIntegerBits = 1 << 18

func (r *Renderer) unary(op string, v any) any {
	if op == "not" {
		return !r.truthy(v)
	}
	sign := 1
	if op == "-" {
		sign = -1
	}
	switch use(v).(type) {
	case bool, int, *big.Int, float64, TimeDelta:
		return r.binary("*", v, sign)
	}
	raisef("bad operand type for unary %s: '%s'", op, TypeName(v))
	return nil
}

func (r *Renderer) binary(op string, a, b any) any {
	use(a)
	use(b)
	if result, ok := r.arithmetic(op, a, b); ok {
		return result
	}
	if result, ok := timeArithmetic(op, a, b); ok {
		return result
	}
	var result any
	switch op {
	case "+":
		result = r.add(a, b)
	case "*":
		if times, ok := asIndex(b); ok {
			result = r.repeat(a, times)
		} else if times, ok := asIndex(a); ok {
			result = r.repeat(b, times)
		}
	case "%":
		if format, ok := textOf(a); ok {
			result = r.percent(format, b)
		}
	}
	if result == nil {
		raisef("unsupported operand type(s) for %s: '%s' and '%s'", op, TypeName(a), TypeName(b))
	}
	return result
}

func (r *Renderer) add(a, b any) any {
	switch x := a.(type) {
	case string, markup:
		y, ok := textOf(b)
		if !ok {
			break
		}
		r.needBytes(len(text(x))+len(y), 1)
		if x != text(x) || b != y {
			return escape(r, a) + escape(r, b)
		}
		return text(x) + y
	case value.Bytes:
		if y, ok := b.(value.Bytes); ok {
			r.needBytes(len(x)+len(y), 1)
			return x + y
		}
	case *list:
		if y, ok := b.(*list); ok {
			r.needItems(x.Len()+y.Len(), 1)
			return newList(slices.Concat(x.open(), y.open()))
		}
	case Tuple:
		if y, ok := b.(Tuple); ok {
			r.needItems(len(x)+len(y), 1)
			return slices.Concat(x, y)
		}
	default:
		return nil
	}
	raisef(`can only concatenate %s (not "%s") to %[1]s`, TypeName(a), TypeName(b))
	return nil
}

func (r *Renderer) repeat(sequence any, times int) any {
	times = max(times, 0)
	switch s := sequence.(type) {
	case string, markup:
		return r.repeatText(text(s), times)
	case value.Bytes:
		return value.Bytes(r.repeatText(string(s), times))
	case *list:
		r.needItems(times, s.Len())
		return newList(slices.Repeat(s.open(), times))
	case Tuple:
		r.needItems(times, len(s))
		return slices.Repeat(s, times)
	}
	return nil
}

func (r *Renderer) repeatText(s string, times int) string {
	r.needBytes(times, len(s))
	return strings.Repeat(s, max(times, 0))
}

func integer(v any) (*big.Int, bool) {
	if n, ok := asIndex(v); ok {
		return big.NewInt(int64(n)), true
	}
	n, ok := v.(*big.Int)
	return n, ok
}

func (r *Renderer) arithmetic(op string, a, b any) (any, bool) {
	x, okA := value.Float(a)
	y, okB := value.Float(b)
	if !okA || !okB {
		return nil, false
	}
	if y == 0 && (op == "/" || op == "//" || op == "%") {
		raisef("division by zero")
	}
	if m, ok := a.(int); ok && math.Abs(x) < 1<<31 && math.Abs(y) < 1<<31 {
		if n, ok := b.(int); ok {
			switch op {
			case "+":
				return m + n, true
			case "-":
				return m - n, true
			case "*":
				return m * n, true
			}
		}
	}
	m, okA := integer(a)
	n, okB := integer(b)
	if okA && okB && (op != "**" || y >= 0) {
		r.spend((m.BitLen() + n.BitLen()) / 256)
		return integerArithmetic(op, m, n), true
	}
	if okA && math.IsInf(x, 0) || okB && math.IsInf(y, 0) {
		raisef("int too large to convert to float")
	}
	return floatArithmetic(op, x, y), true
}

func integerArithmetic(op string, a, b *big.Int) any {
	result := new(big.Int)
	switch op {
	case "+":
		result.Add(a, b)
	case "-":
		result.Sub(a, b)
	case "*":
		result.Mul(a, b)
	case "/":
		quotient, _ := new(big.Rat).SetFrac(a, b).Float64()
		if math.IsInf(quotient, 0) {
			raisef("integer division result too large for a float")
		}
		return quotient
	case "**":
		if a.BitLen() > 1 && (b.BitLen() > 20 || (a.BitLen()-1)*int(b.Int64()) > maxIntegerBits) {
			haltf("the template builds an integer of more than %d bits", maxIntegerBits)
		}
		result.Exp(a, b, nil)
	default:
		// Python rounds the quotient down, and gives the remainder the divisor's sign.
		remainder := new(big.Int)
		if result.QuoRem(a, b, remainder); remainder.Sign() != 0 && remainder.Sign() != b.Sign() {
			result.Sub(result, big.NewInt(1))
			remainder.Add(remainder, b)
		}
		if op == "%" {
			result = remainder
		}
	}
	if result.BitLen() > maxIntegerBits {
		haltf("the template builds an integer of more than %d bits", maxIntegerBits)
	}
	return value.Int(result)
}

func floatArithmetic(op string, x, y float64) float64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "**":
		result := value.Pow(x, y)
		if finite := !math.IsInf(x+y, 0) && !math.IsNaN(x+y); finite && (math.IsInf(result, 0) || math.IsNaN(result)) {
			raisef("%s ** %s has no result as a float", value.FormatFloat(x), value.FormatFloat(y))
		}
		return result
	}
	remainder := math.Mod(x, y)
	quotient := (x - remainder) / y
	if remainder == 0 {
		remainder = math.Copysign(0, y)
	} else if remainder < 0 != (y < 0) {
		remainder, quotient = remainder+y, quotient-1
	}
	if op == "%" {
		return remainder
	}
	return math.Round(quotient)
}

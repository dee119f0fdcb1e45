package jinja

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/troupe/troupe/runtime/internal/value"
)

func numberFilters() map[string]func(*Call) any {
	return map[string]func(*Call) any{
		"abs": absolute,
		"int": toInteger,
		"float": func(c *Call) any {
			fallback := c.bind(Optional("default", 0.0))[0]
			if f, ok := toFloat(c.Input); ok {
				return f
			}
			return fallback
		},
		"round":          round,
		"filesizeformat": fileSize,
	}
}

// number returns an argument that must be one.
func number(v any) float64 {
	f, ok := value.Float(use(v))
	if !ok {
		raisef("must be real number, not %s", TypeName(v))
	}
	return f
}

// truncate is int() of a float.
func truncate(f float64) any {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		raisef("cannot convert float %s to integer", value.FormatFloat(f))
	}
	n, _ := big.NewFloat(f).Int(nil)
	return value.Int(n)
}

func numberAttribute(v any, name string) (any, bool) {
	n, isInteger := integer(v)
	switch {
	case name == "real":
		return v, true
	case name == "is_integer":
		return &function{name, func(*Call) any { return isInteger || math.Mod(number(v), 1) == 0 }}, true
	case name == "bit_length" && isInteger:
		return &function{name, func(*Call) any { return n.BitLen() }}, true
	case name == "bit_count" && isInteger:
		return &function{name, func(*Call) any { return strings.Count(n.Text(2), "1") }}, true
	}
	return nil, false
}

func absolute(c *Call) any {
	c.bind()
	if f, ok := c.Input.(float64); ok {
		return math.Abs(f)
	} else if delta, ok := c.Input.(TimeDelta); ok {
		return newTimeDelta(max(delta.micros(), -delta.micros()))
	}
	n, ok := integer(c.Input)
	if !ok {
		raisef("bad operand type for abs(): '%s'", TypeName(c.Input))
	}
	return value.Int(new(big.Int).Abs(n))
}

var floatText = sync.OnceValue(func() *regexp.Regexp {
	const run = `\d(_?\d)*`
	return regexp.MustCompile(`(?i)^[-+]?(inf|infinity|nan|(` + run + `(\.(` + run + `)?)?|\.` + run + `)(e[-+]?` + run + `)?)$`)
})

// toFloat is Python's float().
func toFloat(v any) (float64, bool) {
	s, isText := textOf(v)
	if !isText {
		return value.Float(v)
	}
	if s = strings.TrimFunc(s, isSpace); !floatText().MatchString(s) {
		return 0, false
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		// Only a signed NaN is left.
		return math.NaN(), true
	}
	return f, true
}

// parseInteger is Python's int() of text.
func parseInteger(s string, base int) (any, bool) {
	s = strings.ToLower(strings.TrimFunc(s, isSpace))
	body := strings.TrimLeft(s, "+-")
	sign := s[:len(s)-len(body)]
	for prefix, implied := range map[string]int{"0b": 2, "0o": 8, "0x": 16} {
		if rest, found := strings.CutPrefix(s[len(sign):], prefix); found && (base == 0 || base == implied) {
			body, base = strings.TrimPrefix(rest, "_"), implied
		}
	}
	if base == 0 {
		base = 10
	}
	if base < 2 || base > 36 || len(body) > 4300 || strings.Contains("_"+body+"_", "__") || strings.ContainsAny(body, "+-") {
		return nil, false
	}
	n, ok := new(big.Int).SetString(sign+strings.ReplaceAll(body, "_", ""), base)
	if !ok {
		return nil, false
	}
	return value.Int(n), true
}

func toInteger(c *Call) any {
	a := c.bind(Optional("default", 0), Optional("base", 10))
	if s, ok := textOf(c.Input); ok {
		if n, err := strconv.Atoi(s); err == nil && a[1] == 10 {
			return n
		} else if n, ok := parseInteger(s, index(a[1])); ok {
			return n
		}
	} else if n, ok := integer(c.Input); ok {
		return value.Int(n)
	}
	if f, ok := toFloat(c.Input); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return truncate(f)
	}
	return a[0]
}

func round(c *Call) any {
	a := c.bind(Optional("precision", 0), Optional("method", "common"))
	f, precision := number(c.Input), min(max(index(a[0]), -400), 400)
	if direction, ok := map[string]func(float64) float64{"ceil": math.Ceil, "floor": math.Floor}[c.r.str(a[1])]; ok {
		scale := c.r.binary("**", 10, precision)
		return c.r.binary("/", truncate(direction(number(c.r.binary("*", c.Input, scale)))), scale)
	} else if a[1] != "common" {
		raisef("method must be common, ceil or floor")
	}
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return c.Input
	}
	if n, ok := integer(c.Input); ok {
		return value.Int(roundHalfEven(new(big.Rat).SetInt(n), precision).Num())
	}
	rounded, _ := roundHalfEven(new(big.Rat).SetFloat64(f), precision).Float64()
	return math.Copysign(rounded, f)
}

func roundHalfEven(exact *big.Rat, precision int) *big.Rat {
	scale, _ := new(big.Rat).SetString("1e" + strconv.Itoa(precision))
	exact.Mul(exact, scale)
	whole, rest := new(big.Int).DivMod(exact.Num(), exact.Denom(), new(big.Int))
	if half := rest.Lsh(rest, 1).Cmp(exact.Denom()); half > 0 || half == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	return exact.Quo(exact.SetInt(whole), scale)
}

func fileSize(c *Call) any {
	base, units := 1000.0, strings.Fields("kB MB GB TB PB EB ZB YB")
	if c.r.truthy(c.bind(Optional("binary", false))[0]) {
		base, units = 1024, strings.Fields("KiB MiB GiB TiB PiB EiB ZiB YiB")
	}
	size, ok := toFloat(c.Input)
	switch {
	case !ok:
		raisef("could not convert %s to float", c.r.convertText(c.Input, 'r'))
	case size == 1:
		return "1 Byte"
	case size < base:
		return value.Str(truncate(size)) + " Bytes"
	}
	next := base * base
	for ; size >= next && len(units) > 1; units = units[1:] {
		next *= base
	}
	return fmt.Sprintf("%.1f %s", base*size/next, units[0])
}

package value

import (
	"math"
	"math/big"
	"math/bits"
)

// HashNumber is Python's hash of a number or boolean. It decides the order of a set of numbers.
func HashNumber(v any) (hash int64, ok bool) {
	const modulus = 1<<61 - 1
	switch n := v.(type) {
	case int:
		hash = int64(n) % modulus
	case *big.Int:
		hash = new(big.Int).Rem(n, big.NewInt(modulus)).Int64()
	default:
		f, ok := Float(v)
		switch {
		case !ok || math.IsNaN(f):
			return 0, false
		case math.IsInf(f, 0):
			return int64(math.Copysign(314159, f)), true
		}
		// 2 to the power of 61 leaves 1, so an exponent counts modulo 61.
		fraction, exponent := math.Frexp(math.Abs(f))
		high, low := bits.Mul64(uint64(fraction*(1<<53)), 1<<(((exponent-53)%61+61)%61))
		if hash = int64(bits.Rem64(high, low, modulus)); f < 0 {
			hash = -hash
		}
	}
	if hash == -1 {
		return -2, true
	}
	return hash, true
}

// Pow is math.Pow, correctly rounded. Go's own is often a digit off from C's, and so from Python's.
func Pow(x, y float64) float64 {
	rough := math.Pow(x, y)
	if !isOrdinary(rough) || !isOrdinary(x) || !isOrdinary(y) || math.Abs(x) == 1 {
		return rough
	}
	power := wideLog(math.Abs(x))
	f, _ := wideExp(power.Mul(power, wide(y))).Float64()
	return math.Copysign(f, rough)
}

// Log is math.Log, correctly rounded.
func Log(x float64) float64 {
	if x < 0 || !isOrdinary(x) {
		return math.Log(x)
	}
	f, _ := wideLog(x).Float64()
	return f
}

// Log10 is math.Log10, correctly rounded.
func Log10(x float64) float64 {
	if x < 0 || !isOrdinary(x) {
		return math.Log10(x)
	}
	f, _ := wide(0).Quo(wideLog(x), wideLog(10)).Float64()
	return f
}

func isOrdinary(f float64) bool { return f != 0 && !math.IsInf(f, 0) && !math.IsNaN(f) }

func wide(f float64) *big.Float { return new(big.Float).SetPrec(192).SetFloat64(f) }

// wideExp sums the series for a tiny fraction of x, and squares that back up.
func wideExp(x *big.Float) *big.Float {
	const halvings, terms = 20, 16
	small, sum := wide(0).SetMantExp(x, -halvings), wide(1)
	for n := float64(terms); n > 0; n-- {
		sum.Mul(sum, small).Quo(sum, wide(n)).Add(sum, wide(1))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// wideLog refines the machine's answer by Newton's method. Each step doubles the correct digits.
func wideLog(x float64) *big.Float {
	fraction, exponent := math.Frexp(x)
	y := wide(math.Log(2*fraction) + float64(exponent-1)*math.Ln2)
	for range 2 {
		ratio := wide(x)
		y.Add(y, ratio.Quo(ratio, wideExp(y)).Sub(ratio, wide(1)))
	}
	return y
}

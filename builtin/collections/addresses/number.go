package addresses

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// number is a signed integer of 192 bits in two's complement, most significant word first. That holds
// any address, size or offset, and spares the guest math/big, which brings fmt with it.
type number [3]uint64

func small(n int) number {
	sign := uint64(int64(n) >> 63)
	return number{sign, sign, uint64(n)}
}

func (a number) plus(b number) (sum number) {
	var carry uint64
	for i := len(a) - 1; i >= 0; i-- {
		sum[i], carry = bits.Add64(a[i], b[i], carry)
	}
	return sum
}

func (a number) minus(b number) number { return a.plus(number{^b[0], ^b[1], ^b[2]}).plus(small(1)) }

func (a number) negative() bool { return int64(a[0]) < 0 }

func (a number) compare(b number) int {
	return cmp.Or(cmp.Compare(int64(a[0]), int64(b[0])), cmp.Compare(a[1], b[1]), cmp.Compare(a[2], b[2]))
}

func (a number) between(low, high number) bool { return low.compare(a) <= 0 && a.compare(high) <= 0 }

func (a number) left(n int) number {
	for ; n >= 64; n -= 64 {
		a = number{a[1], a[2], 0}
	}
	return number{a[0]<<n | a[1]>>(64-n), a[1]<<n | a[2]>>(64-n), a[2] << n}
}

// right is for numbers that are not negative, as is value.
func (a number) right(n int) number {
	for ; n >= 64; n -= 64 {
		a = number{0, a[0], a[1]}
	}
	return number{a[0] >> n, a[1]>>n | a[0]<<(64-n), a[2]>>n | a[1]<<(64-n)}
}

func power(n int) number { return small(1).left(n) }

func (a number) value() any {
	if a.between(number{}, small(math.MaxInt)) {
		return int(a[2])
	}
	var digits []byte
	for a != (number{}) {
		var rest uint64
		for i := range a {
			a[i], rest = bits.Div64(rest, a[i], 10)
		}
		digits = append(digits, '0'+byte(rest))
	}
	slices.Reverse(digits)
	return troupe.BigInt(digits)
}

func (a number) String() string { return troupe.Str(a.value()) }

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// integerOf reads an integer or its text. One far beyond any address stays far beyond, but is not exact.
func integerOf(v any) (n number, ok bool) {
	switch v.(type) {
	case int, troupe.BigInt, string:
	default:
		return n, false
	}
	digits, negative := strings.CutPrefix(strings.TrimSpace(troupe.Str(v)), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if !isDigits(digits) {
		return n, false
	}
	for _, digit := range digits {
		if n[0] < 1<<8 {
			n = n.left(3).plus(n.left(1)).plus(small(int(digit - '0')))
		}
	}
	if negative {
		n = number{}.minus(n)
	}
	return n, true
}

// itemAt indexes count items as Python does, where -1 is the last.
func itemAt(index, count number) (number, bool) {
	if index.negative() {
		index = index.plus(count)
	}
	return index, index.between(number{}, count.minus(small(1)))
}

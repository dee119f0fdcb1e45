package addresses

import (
	"slices"
	"strconv"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

func formatWord(word uint64, base, digits int) string {
	text := strconv.FormatUint(word, base)
	return strings.Repeat("0", max(digits-len(text), 0)) + text
}

// formatWords writes the low bits of n in hex, as words of a size with at least so many digits.
func formatWords(n number, bits, size, digits int, separator string) string {
	var words []string
	for shift := bits - size; shift >= 0; shift -= size {
		words = append(words, formatWord(n.right(shift)[2]&(1<<size-1), 16, digits))
	}
	return strings.Join(words, separator)
}

func ip4Hex(r *troupe.Request) (any, error) {
	b, _ := parseAddress(troupe.Str(r.Input))
	if b.width != width4 {
		return nil, troupe.Fail(troupe.Repr(r.Input), " is not an IPv4 address")
	}
	return formatWords(b.address, width4, 8, 2, textOf(r, "delimiter")), nil
}

func ipv6Form(r *troupe.Request) (any, error) {
	b, ok := parseAddress(troupe.Str(r.Input))
	switch format := textOf(r, "format"); {
	case !ok || format == "x509" && b.width == width4:
		return nil, troupe.Fail("You must pass a valid IPv6 address; ", r.Input, " is invalid")
	case format == "compress", format == "expand" && b.width == width4:
		return b.addr().String(), nil
	case format == "expand":
		return formatWords(b.address, width6, 16, 4, ":"), nil
	case format == "x509":
		return formatWords(b.address, width6, 16, 0, ":"), nil
	default:
		return nil, troupe.Fail("the format must be expand, compress or x509, not ", troupe.Repr(format))
	}
}

// parseHardware reads an EUI-48 or EUI-64 in groups of hex digits, or as an integer.
func parseHardware(v any) (n number, bits int, ok bool) {
	text := troupe.Str(v)
	separator := ":"
	if at := strings.IndexAny(text, "-."); at >= 0 {
		separator = text[at : at+1]
	}
	groups := strings.Split(text, separator)
	// Each shape is a count of groups, the bits of one, and its least digits.
	for _, shape := range [][3]int{{6, 8, 1}, {3, 16, 1}, {2, 24, 5}, {1, 48, 11}, {8, 8, 1}, {4, 16, 1}, {1, 64, 16}} {
		n, ok = number{}, len(groups) == shape[0] && (separator != "." || shape[1] == 16)
		for _, group := range groups {
			word, err := strconv.ParseUint(group, 16, 64)
			ok = ok && err == nil && len(group) >= shape[2] && len(group) <= shape[1]/4
			n = n.left(shape[1]).plus(number{2: word})
		}
		if ok {
			return n, shape[0] * shape[1], true
		}
	}
	n, ok = integerOf(v)
	if bits = 48; n.compare(power(bits)) >= 0 {
		bits = 64
	}
	return n, bits, ok && n.between(number{}, power(bits).minus(small(1)))
}

func hwaddr(r *troupe.Request) (any, error) {
	n, bits, ok := parseHardware(r.Input)
	query := textOf(r, "query")
	switch {
	case query == "":
		return when(ok, troupe.Str(r.Input)), nil
	case query == "bool":
		return when(ok, true), nil
	case ok && query == "int":
		return n.value(), nil
	case !ok || bits != 48:
		return nil, troupe.Fail("not a hardware address: ", r.Input)
	}
	switch query {
	case "linux":
		return formatWords(n, bits, 8, 2, ":"), nil
	case "unix":
		return formatWords(n, bits, 8, 0, ":"), nil
	case "cisco":
		return formatWords(n, bits, 16, 4, "."), nil
	case "pgsql", "postgresql", "psql":
		return formatWords(n, bits, 24, 6, ":"), nil
	case "eui48", "win":
		return strings.ToUpper(formatWords(n, bits, 8, 2, "-")), nil
	case "bare":
		return strings.ToUpper(formatWords(n, bits, 8, 2, "")), nil
	}
	return nil, troupe.Fail("unknown filter type: ", query)
}

// slaac forms the interface identifier as RFC 4291 does in its appendix A.
func slaac(r *troupe.Request, b block) (any, error) {
	n, bits, ok := parseHardware(r.Args.At("query"))
	if !ok || b.width != width6 {
		return false, nil
	}
	identifier := n[2]
	if bits == 48 {
		identifier = identifier>>24<<40 | 0xfffe<<24 | identifier&0xffffff
	}
	b = b.at(b.first().plus(number{2: identifier ^ 1<<57}))
	return orFalse(b.valid(), b.ip()), nil
}

func isMAC(r *troupe.Request) (bool, error) {
	text, ok := r.Input.(string)
	if !ok {
		return false, troupe.Fail("expected a string, not ", troupe.TypeName(r.Input))
	}
	shape := strings.Map(func(c rune) rune {
		switch {
		case strings.ContainsRune("0123456789abcdefABCDEF", c):
			return '0'
		case c == '-':
			return ':'
		}
		return c
	}, text)
	return slices.Contains([]string{"00:00:00:00:00:00", "0000.0000.0000", "000000000000"}, shape), nil
}

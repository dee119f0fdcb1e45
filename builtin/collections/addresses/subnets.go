package addresses

import (
	"cmp"
	"slices"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// onBlock makes a filter that gives false for what is not an address.
func onBlock(filter func(*troupe.Request, block) (any, error)) func(*troupe.Request) (any, error) {
	return func(r *troupe.Request) (any, error) {
		b, _, ok := recognise(r.Input, 0)
		if !ok {
			return false, nil
		}
		return filter(r, b)
	}
}

func ipmath(r *troupe.Request) (any, error) {
	b, ok := parseBlock(troupe.Str(r.Input))
	if !ok {
		return nil, troupe.Fail("You must pass a valid IP address; ", r.Input, " is invalid")
	}
	amount, err := integerArgument(r, "amount")
	if b = b.at(b.address.plus(amount)); err == nil && !b.valid() {
		err = troupe.Fail("the result is outside the range of addresses")
	}
	return b.ip(), err
}

func nthHost(r *troupe.Request, b block) (any, error) {
	index, ok := integerOf(r.Args.At("query"))
	if !ok {
		return false, nil
	}
	offset, ok := itemAt(index, b.size())
	if !ok && index.negative() {
		return nil, troupe.Fail("the index is out of range for ", b.cidr())
	}
	return orFalse(ok, b.show(b.first().plus(offset))), nil
}

func nthUsable(backwards bool) func(*troupe.Request) (any, error) {
	return onBlock(func(r *troupe.Request, b block) (any, error) {
		offset, err := integerArgument(r, "offset")
		if backwards {
			offset = number{}.minus(offset)
		}
		return b.step(offset), err
	})
}

func ipsubnet(r *troupe.Request, b block) (any, error) {
	query := textOf(r, "query")
	if query == "" {
		return b.network().cidr(), nil
	}
	if !isDigits(query) {
		return b.positionIn(query)
	}
	length, _ := integerOf(query)
	if !length.between(number{}, small(b.width)) {
		return false, nil
	}
	prefix := int(length[2])
	index, indexed := integerOf(r.Args.At("index"))
	switch {
	case b.single() && prefix == b.width && index == number{}:
		return nil, troupe.Fail("no network around ", b.ip(), " has the prefix ", prefix)
	case b.single():
		// The choices are the networks around the address, from that prefix to the narrowest.
		at, ok := itemAt(index, small(b.width-prefix))
		if !ok {
			return false, nil
		}
		return b.under(prefix + int(at[2])).network().cidr(), nil
	case !indexed && prefix < b.prefix:
		return nil, troupe.Fail("Requested subnet size of ", prefix, " is invalid")
	case !indexed:
		return power(prefix - b.prefix).String(), nil
	case prefix < b.prefix:
		return orFalse(index == number{}, b.network().under(prefix).cidr()), nil
	}
	at, ok := itemAt(index, power(prefix-b.prefix))
	return orFalse(ok, b.at(b.first().plus(at.left(b.width-prefix))).under(prefix).cidr()), nil
}

// positionIn counts, from 1, which of a network's subnets of b's size b is.
func (b block) positionIn(network string) (any, error) {
	outer, _, ok := recognise(network, 0)
	if !ok {
		return nil, troupe.Fail("You must pass a valid subnet or IP address; ", network, " is invalid")
	}
	if !outer.holds(b) {
		return nil, troupe.Fail(b.network().cidr(), " is not in the subnet ", outer.network().cidr())
	}
	return b.first().minus(outer.first()).right(b.width - b.prefix).plus(small(1)).String(), nil
}

// span is the range of a value's network. As in the reference, what is no address counts as 0.0.0.0.
func span(v any) block {
	if b, _, ok := recognise(v, 0); ok {
		return b
	}
	return block{prefix: width4, width: width4}
}

func (b block) liesBetween(low, high number) bool {
	return b.first().between(low, high) && b.last().between(low, high)
}

func networkInNetwork(r *troupe.Request) (any, error) {
	outer := span(r.Input)
	return span(r.Args.At("test")).liesBetween(outer.first(), outer.last()), nil
}

func networkInUsable(r *troupe.Request) (any, error) {
	return span(r.Args.At("test")).liesBetween(span(r.Input).usable()), nil
}

func reduceOnNetwork(r *troupe.Request) (any, error) {
	outer, kept := span(r.Args.At("network")), []any{}
	for _, item := range listOf(r.Input) {
		if span(item).liesBetween(outer.first(), outer.last()) {
			kept = append(kept, item)
		}
	}
	return kept, checkInput(r.Input)
}

func cidrMerge(r *troupe.Request) (any, error) {
	var blocks []block
	for _, item := range listOf(r.Input) {
		b, ok := parseBlock(troupe.Str(item))
		if !ok {
			return nil, troupe.Fail("invalid network ", troupe.Repr(item))
		}
		blocks = append(blocks, b)
	}
	slices.SortStableFunc(blocks, func(a, b block) int {
		return cmp.Or(cmp.Compare(a.width, b.width), a.first().compare(b.first()), cmp.Compare(a.prefix, b.prefix))
	})
	switch action := cmp.Or(textOf(r, "action"), "merge"); action {
	case "merge":
		return merged(blocks), nil
	case "span":
		return spanning(blocks)
	default:
		return nil, troupe.Fail("invalid action '", action, "': expected merge or span")
	}
}

// merged joins sorted blocks. One that touches no other stays as it was written.
func merged(blocks []block) []string {
	var kept []block
	for _, b := range blocks {
		if top := len(kept) - 1; top >= 0 && kept[top].holds(b) {
			kept[top] = kept[top].network()
			continue
		}
		for top := len(kept) - 1; top >= 0 && kept[top].prefix == b.prefix && b.prefix > 0 && b.under(b.prefix-1).holds(kept[top]); top-- {
			b, kept = b.under(b.prefix-1).network(), kept[:top]
		}
		kept = append(kept, b)
	}
	texts := make([]string, len(kept))
	touches := func(i int) bool {
		return i > 0 && i < len(kept) && kept[i-1].width == kept[i].width && kept[i-1].last().plus(small(1)) == kept[i].first()
	}
	for i, b := range kept {
		if touches(i) || touches(i+1) {
			b = b.network()
		}
		texts[i] = b.cidr()
	}
	return texts
}

func spanning(blocks []block) (any, error) {
	if len(blocks) == 0 {
		return nil, nil
	}
	all := blocks[0]
	for _, b := range blocks[1:] {
		if b.width != all.width {
			return nil, troupe.Fail("no network spans both IPv4 and IPv6 addresses")
		}
		for !all.holds(b) {
			all.prefix--
		}
		all = all.network()
	}
	return all.cidr(), nil
}

// maxListed keeps a list of addresses within a plugin's memory.
const maxListed = 1 << 18

func usableRange(r *troupe.Request) (any, error) {
	b, ok := parseNetwork(r.Input)
	if !ok {
		return nil, troupe.Fail(troupe.Repr(r.Input), " is not a network, or has host bits set")
	}
	if b.size().compare(small(maxListed)) > 0 {
		return nil, troupe.Fail(b.cidr(), " has more than ", maxListed, " addresses")
	}
	all := make([]string, b.size()[2])
	for i := range all {
		all[i] = b.at(b.address.plus(small(i))).addr().String()
	}
	return troupe.MapOf("usable_ips", all, "number_of_ips", len(all)), nil
}

func ipcut(r *troupe.Request) (any, error) {
	b, ok := parseAddress(troupe.Str(r.Input))
	if !ok {
		return nil, troupe.Fail("You must pass a valid IP address; ", r.Input, " is invalid")
	}
	amount, err := integerArgument(r, "amount")
	if err != nil {
		return nil, err
	}
	count, fromEnd := b.width, amount.negative()
	if fromEnd {
		amount = number{}.minus(amount)
	}
	if amount.compare(small(count)) < 0 {
		count = int(amount[2])
	}
	kept := b.address.right(b.width - count)
	if fromEnd {
		kept = b.address.minus(b.under(b.width - count).first())
	}
	group, base, separator := 8, 10, "."
	if b.width == width6 {
		group, base, separator = 16, 16, ":"
	}
	var parts []string
	for ; count > 0; count -= group {
		rest := max(count-group, 0)
		part := kept.right(rest)
		parts, kept = append(parts, formatWord(part[2], base, 0)), kept.minus(part.left(rest))
	}
	return strings.Join(parts, separator), nil
}

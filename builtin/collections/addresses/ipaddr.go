package addresses

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// selecting makes the filter that answers a query about addresses of one width, or with 0 of any.
func selecting(width int) func(*troupe.Request) (any, error) {
	return func(r *troupe.Request) (any, error) {
		if err := checkInput(r.Input); err != nil {
			return nil, err
		}
		wanted := width
		if version := r.Args.At("version"); troupe.Truthy(version) {
			if wanted = map[string]int{"4": width4, "6": width6}[troupe.Str(version)]; wanted == 0 {
				return nil, troupe.Fail("version must be 4 or 6, not ", troupe.Repr(version))
			}
		}
		return ask(r, r.Input, textOf(r, "query"), wanted)
	}
}

func checkInput(v any) error {
	switch v.(type) {
	case string, int, troupe.BigInt, bool, []any:
		return nil
	}
	return troupe.Fail("expected an address or a list of them, not ", troupe.TypeName(v))
}

func ask(r *troupe.Request, v any, query string, width int) (any, error) {
	if list, ok := v.([]any); ok {
		answers := []any{}
		for _, item := range list {
			answer, err := ask(r, item, query, width)
			if err != nil {
				return nil, err
			}
			if troupe.Truthy(answer) {
				answers = append(answers, answer)
			}
		}
		return answers, nil
	}
	if !troupe.Truthy(v) || v == true {
		r.Warn("The value '" + troupe.Str(v) + "' is not a valid IP address or network.")
	}
	b, text, ok := recognise(v, width)
	if !ok || width != 0 && b.width != width {
		return false, nil
	}
	if answer, known := b.property(query); known {
		return answer, nil
	}
	if is, known := b.isOfKind(query); known {
		return when(is, text), nil
	}
	switch query {
	case "ipv4", "v4", "ipv6", "v6", "6to4", "wrap":
		return b.converted(query, text), nil
	case "first_usable", "last_usable", "next_usable", "previous_usable", "range_usable", "peer":
		return b.neighbour(query)
	}
	if index, ok := integerOf(query); ok {
		if b.single() {
			return b.String(), nil
		}
		offset, ok := itemAt(index, b.size())
		return orFalse(ok, b.at(b.first().plus(offset)).cidr()), nil
	}
	if network, ok := parseBlock(query); ok {
		return when(network.holds(b), text), nil
	}
	return nil, troupe.Fail("unknown filter type: ", query)
}

// A query that does not apply gives None or False. Playbooks can tell which, so each keeps its own.
func when(applies bool, answer any) any {
	if applies {
		return answer
	}
	return nil
}

func orFalse(applies bool, answer any) any {
	if applies {
		return answer
	}
	return false
}

func (b block) property(query string) (answer any, known bool) {
	roomy := !b.single() && !b.pair()
	interior := b.pair() || !b.single() && !b.isNetwork()
	switch query {
	case "":
		answer = b.String()
	case "bool":
		answer = true
	case "address", "ip":
		answer = when(!roomy || !b.isNetwork() || b.width == width6, b.ip())
	case "host":
		answer = when(!roomy || !b.isNetwork(), b.cidr())
	case "address/prefix", "host/prefix", "hostnet", "gateway", "gw", "router":
		answer = orFalse(b.address.between(b.usable()), b.cidr())
	case "ip/prefix":
		answer = when(interior, b.cidr())
	case "ip_netmask":
		answer = when(interior, b.ip()+" "+b.show(b.netmask()))
	case "cidr":
		answer = b.cidr()
	case "net":
		answer = when(b.isNetwork(), b.cidr())
	case "subnet", "network/prefix":
		answer = b.network().cidr()
	case "network", "network_id":
		answer = b.show(b.first())
	case "broadcast":
		answer = when(roomy, b.show(b.last()))
	case "netmask":
		answer = b.show(b.netmask())
	case "hostmask", "wildcard":
		answer = b.show(b.hostmask())
	case "network_netmask":
		answer = b.show(b.first()) + " " + b.show(b.netmask())
	case "network_wildcard":
		answer = b.show(b.first()) + " " + b.show(b.hostmask())
	case "prefix":
		answer = b.prefix
	case "size":
		answer = b.size().value()
	case "size_usable":
		low, high := b.usable()
		if answer = 0; !b.single() {
			answer = high.minus(low).plus(small(1)).value()
		}
	case "int":
		if answer = b.address.value(); b.slashed {
			answer = b.address.String() + "/" + strconv.Itoa(b.prefix)
		}
	case "type":
		if answer = "address"; b.isNetwork() {
			answer = "network"
		}
	case "version":
		if answer = 4; b.width == width6 {
			answer = 6
		}
	case "revdns":
		answer = b.reverseName()
	default:
		return nil, false
	}
	return answer, true
}

func (b block) reverseName() string {
	labels, zone := strings.Split(b.ip(), "."), ".in-addr.arpa."
	if b.width == width6 {
		labels, zone = strings.Split(hex.EncodeToString(b.addr().AsSlice()), ""), ".ip6.arpa."
	}
	slices.Reverse(labels)
	return strings.Join(labels, ".") + zone
}

func (b block) isOfKind(query string) (is, known bool) {
	switch query {
	case "lo", "loopback":
		return b.host().within(loopbacks), true
	case "link-local":
		return b.host().within(linkLocals), true
	case "multicast":
		return b.within(multicasts), true
	case "unicast":
		return !b.within(multicasts), true
	case "private":
		return !b.global(), true
	case "public":
		return b.public(), true
	}
	return false, false
}

func (b block) public() bool {
	return b.global() && !b.host().within(multicasts) && !b.isMask(block.netmask) && !b.isMask(block.hostmask)
}

func (b block) converted(query, text string) any {
	const gap = width6 - width4
	switch four := b.width == width4; {
	case query == "6to4" && four:
		digits := hex.EncodeToString(b.addr().AsSlice())
		return orFalse(!b.isNetwork() && (b.public() || !b.global()), "2002:"+digits[:4]+":"+digits[4:]+"::1/48")
	case query == "6to4":
		return orFalse(b.host().within(sixToFour) && (!b.slashed || b.address != b.first()), text)
	case query == "wrap" && !four:
		return "[" + b.ip() + "]" + strings.TrimPrefix(b.String(), b.ip())
	case strings.HasSuffix(query, "v6") && four:
		return block{address: b.address.plus(small(0xffff).left(width4)), prefix: b.prefix + gap, width: width6}.cidr()
	case strings.HasSuffix(query, "v4") && !four:
		if !b.host().within(mapped + " ::/96") {
			return false
		}
		return orFalse(b.prefix >= gap, block{address: number{2: uint64(uint32(b.address[2]))}, prefix: b.prefix - gap, width: width4}.cidr())
	}
	return text
}

func (b block) neighbour(query string) (any, error) {
	low, high := b.usable()
	switch {
	case !b.slashed:
		return nil, troupe.Fail("Not a network address")
	case query == "peer":
		if b.single() || b.prefix < b.width-2 {
			return nil, troupe.Fail("Not a point-to-point network")
		}
		if !b.address.between(low, high) {
			return nil, troupe.Fail("the first and last address of a /30 have no peer")
		}
		return b.bare(low.plus(high).minus(b.address)), nil
	case b.single():
		return nil, nil
	case query == "first_usable":
		return b.bare(low), nil
	case query == "last_usable":
		return b.bare(high), nil
	case query == "range_usable":
		return b.bare(low) + "-" + b.bare(high), nil
	case query == "next_usable":
		return b.step(small(1)), nil
	}
	return b.step(small(-1)), nil
}

// step returns the address at a distance, if that is a usable one of the same network.
func (b block) step(distance number) any {
	to := b.address.plus(distance)
	return when(!b.single() && to.between(b.usable()), b.bare(to))
}

// bare shows a computed address. The reference takes its family from its size, so ::1 becomes 0.0.0.1.
func (b block) bare(address number) string {
	if b.width = width6; address.compare(power(width4)) < 0 {
		b.width = width4
	}
	return b.show(address)
}

func wrap(r *troupe.Request) (any, error) {
	wrapped := func(v any) any {
		if b, text, ok := recognise(v, 0); ok {
			return b.converted("wrap", text)
		}
		return v
	}
	switch input := r.Input.(type) {
	case string, bool:
		return wrapped(input), nil
	case []any:
		for i, item := range input {
			input[i] = wrapped(item)
		}
		return input, nil
	}
	return nil, troupe.Fail("expected a string or a list, not ", troupe.TypeName(r.Input))
}

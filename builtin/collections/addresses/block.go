package addresses

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

const (
	width4 = 32
	width6 = 128
)

// block is an address with the prefix of its network.
type block struct {
	address       number
	prefix, width int
	// slashed says that the prefix was written.
	slashed bool
}

func (b block) size() number { return power(b.width - b.prefix) }
func (b block) first() number {
	return b.address.right(b.width - b.prefix).left(b.width - b.prefix)
}
func (b block) last() number     { return b.first().plus(b.hostmask()) }
func (b block) hostmask() number { return b.size().minus(small(1)) }
func (b block) netmask() number  { return power(b.width).minus(b.size()) }
func (b block) single() bool     { return b.prefix == b.width }
func (b block) pair() bool       { return b.prefix == b.width-1 }

// isNetwork tells 10.0.0.0/8 from the hosts 10.0.0.1/8 and 10.0.0.0/32.
func (b block) isNetwork() bool { return !b.single() && b.address == b.first() }

// usable leaves out the network's own address and the broadcast, where there is room for them.
func (b block) usable() (low, high number) {
	if b.single() || b.pair() {
		return b.first(), b.last()
	}
	return b.first().plus(small(1)), b.last().minus(small(1))
}

func (b block) at(address number) block { b.address = address; return b }
func (b block) under(prefix int) block  { b.prefix = prefix; return b }
func (b block) network() block          { return b.at(b.first()) }
func (b block) host() block             { return b.under(b.width) }
func (b block) valid() bool             { return b.address.between(number{}, power(b.width).minus(small(1))) }

func (b block) holds(other block) bool {
	return b.width == other.width && b.prefix <= other.prefix && other.address.between(b.first(), b.last())
}

// within reports whether one of the networks, which are separated by spaces, holds b.
func (b block) within(networks string) bool {
	return slices.ContainsFunc(strings.Fields(networks), func(text string) bool {
		network, _ := parseBlock(text)
		return network.holds(b)
	})
}

func (b block) addr() netip.Addr {
	raw := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, b.address[1]), b.address[2])
	addr, _ := netip.AddrFromSlice(raw[(width6-b.width)/8:])
	return addr
}

// ip is the address as the C library writes it.
func (b block) ip() string {
	if b.width == width6 && b.address.between(power(16), power(width4).minus(small(1))) {
		return "::" + block{address: b.address, width: width4}.ip()
	}
	return b.addr().String()
}

func (b block) show(address number) string { return b.at(address).ip() }
func (b block) cidr() string               { return b.ip() + "/" + strconv.Itoa(b.prefix) }

func (b block) String() string {
	if b.slashed {
		return b.cidr()
	}
	return b.ip()
}

func parseAddress(text string) (block, bool) {
	addr, err := netip.ParseAddr(text)
	if err != nil || addr.Zone() != "" {
		return block{}, false
	}
	b := block{prefix: addr.BitLen(), width: addr.BitLen()}
	for _, octet := range addr.AsSlice() {
		b.address = b.address.left(8).plus(small(int(octet)))
	}
	return b, true
}

// parseBlock reads an address, which a slash and a prefix, netmask or hostmask may follow.
func parseBlock(text string) (block, bool) {
	address, suffix, slashed := strings.Cut(text, "/")
	b, ok := parseAddress(address)
	if !ok || !slashed {
		return b, ok
	}
	b.slashed = true
	if prefix, ok := integerOf(suffix); ok {
		return b.under(int(prefix[2])), prefix.between(number{}, small(b.width))
	}
	mask, _ := parseAddress(suffix)
	prefix, ok := mask.asMask(block.netmask)
	if !ok {
		prefix, ok = mask.asMask(block.hostmask)
	}
	return b.under(prefix), ok && mask.width == b.width
}

// asMask returns the prefix whose mask of that kind is b's address.
func (b block) asMask(kind func(block) number) (prefix int, ok bool) {
	for prefix := range b.width + 1 {
		if kind(b.under(prefix)) == b.address {
			return prefix, true
		}
	}
	return 0, false
}

func (b block) isMask(kind func(block) number) bool {
	_, ok := b.asMask(kind)
	return ok
}

// recognise is parseBlock that also takes an address written as an integer, which is of the narrowest
// family that fits it and least. The text is how the filters hand the value back.
func recognise(v any, least int) (b block, text string, ok bool) {
	if !troupe.Truthy(v) {
		return b, "", false
	}
	text = troupe.Str(v)
	if b, ok = parseBlock(text); ok {
		return b, text, true
	}
	address, suffix, slashed := strings.Cut(text, "/")
	n, ok := integerOf(address)
	prefix, isPrefix := integerOf(suffix)
	if !ok || slashed && !isPrefix || !slashed && !isDigits(address) {
		return b, "", false
	}
	for _, width := range []int{width4, width6} {
		b = block{n, width, width, slashed}
		if slashed {
			b.prefix = int(prefix[2])
		}
		if (slashed || width >= least) && b.valid() && prefix.between(number{}, small(width)) {
			return b, b.cidr(), true
		}
	}
	return b, "", false
}

// These come from IANA's registries of special-purpose addresses.
const (
	loopbacks  = "127.0.0.0/8 ::1"
	multicasts = "224.0.0.0/4 ff00::/8"
	linkLocals = "169.254.0.0/16 fe80::/10"
	carriers   = "100.64.0.0/10"
	mapped     = "::ffff:0:0/96"
	sixToFour  = "2002::/16"
	unrouted   = "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 " +
		"198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 fc00::/7 " +
		linkLocals + " " + mapped + " " + sixToFour
	routedAfterAll = "192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28"
)

func (b block) global() bool {
	return !b.host().within(unrouted+" "+carriers) || b.host().within(routedAfterAll)
}

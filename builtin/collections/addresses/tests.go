package addresses

import (
	"strings"

	"github.com/troupe/troupe/builtin/internal/signature"
	troupe "github.com/troupe/troupe/sdk/go"
)

// The tests follow Python's ipaddress, which is stricter than the filters and allows a zone.

func parseZoned(v any) (block, bool) {
	text, isText := v.(string)
	if address, zone, _ := strings.Cut(text, "%"); zone != "" && strings.Contains(address, ":") {
		zone, suffix, slashed := strings.Cut(zone, "/")
		if text = address; slashed && zone != "" {
			text += "/" + suffix
		}
	}
	b, ok := parseBlock(text)
	_, suffix, _ := strings.Cut(text, "/")
	return b, isText && ok && (!b.slashed || isDigits(suffix) || b.width == width4 && strings.Contains(suffix, "."))
}

func parseNetwork(v any) (block, bool) {
	b, ok := parseZoned(v)
	return b, ok && b.address == b.first()
}

func parseHost(v any) (block, bool) {
	b, ok := parseZoned(v)
	return b, ok && !b.slashed
}

func test(name, summary string, parse func(any) (block, bool), holds func(block) bool) troupe.Plugin {
	return troupe.Plugin{Name: name, Doc: troupe.Doc{Summary: summary, Examples: "when: address is ansible.utils." + name},
		Test: func(r *troupe.Request) (bool, error) {
			b, ok := parse(r.Input)
			return ok && holds(b), nil
		}}
}

func in(networks string) func(block) bool { return func(b block) bool { return b.within(networks) } }

// unmapped judges ::ffff:10.0.0.1 as 10.0.0.1.
func unmapped(holds func(block) bool) func(block) bool {
	return func(b block) bool {
		if b.within(mapped) {
			b, _ = parseAddress(b.addr().Unmap().String())
		}
		return holds(b)
	}
}

const (
	anyIPv4       = "0.0.0.0/0"
	anyIPv6       = "::/0"
	documentation = "3fff::/20"
	reserved      = "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9"
)

func relation(name, summary, parameter string, holds func(input, argument any) (bool, error)) troupe.Plugin {
	return troupe.Plugin{Name: name, Doc: troupe.Doc{Summary: summary, Examples: "when: address is ansible.utils." + name + "(" + parameter + ")"},
		Options: []troupe.Option{signature.Parameter(parameter, "What to compare with.")},
		Test: func(r *troupe.Request) (bool, error) {
			if len(r.Terms) == 0 && !r.Args.Given(parameter) {
				return false, troupe.Fail("missing required argument: ", parameter)
			}
			return holds(r.Input, r.Args.At(parameter))
		}}
}

func isSubnet(inner, outer any) (bool, error) {
	a, okInner := parseNetwork(inner)
	b, okOuter := parseNetwork(outer)
	return okInner && okOuter && b.holds(a), nil
}

func inNetworks(enough func(count int) bool) func(input, networks any) (bool, error) {
	return func(input, networks any) (bool, error) {
		list, ok := networks.([]any)
		if _, isText := networks.(string); !ok && !isText {
			return false, troupe.Fail("networks must be a list, not ", troupe.TypeName(networks))
		}
		count := 0
		for _, network := range list {
			if inside, _ := isSubnet(input, network); inside {
				count++
			}
		}
		return enough(count), nil
	}
}

var tests = []troupe.Plugin{
	test("ip", "Whether text is an IP address or network", parseNetwork, in(anyIPv4+" "+anyIPv6)),
	test("ipv4", "Whether text is an IPv4 address or network", parseNetwork, in(anyIPv4)),
	test("ipv6", "Whether text is an IPv6 address or network", parseNetwork, in(anyIPv6)),
	test("ip_address", "Whether text is an IP address", parseHost, in(anyIPv4+" "+anyIPv6)),
	test("ipv4_address", "Whether text is an IPv4 address", parseHost, in(anyIPv4)),
	test("ipv6_address", "Whether text is an IPv6 address", parseHost, in(anyIPv6)),
	test("ipv4_netmask", "Whether text is a mask such as 255.255.0.0", parseHost,
		func(b block) bool { return b.width == width4 && b.isMask(block.netmask) && b.address != number{} }),
	test("ipv4_hostmask", "Whether text is a mask such as 0.0.255.255", parseHost,
		func(b block) bool { return b.width == width4 && b.isMask(block.hostmask) && !b.isMask(block.netmask) }),
	test("ipv6_ipv4_mapped", "Whether an IPv6 address stands for an IPv4 one", parseHost, in(mapped)),
	test("ipv6_sixtofour", "Whether an address is of 6to4", parseHost, in(sixToFour)),
	test("ipv6_teredo", "Whether an address is of Teredo", parseHost, in("2001::/32")),
	test("loopback", "Whether an address is a loopback one", parseHost, unmapped(in(loopbacks))),
	test("multicast", "Whether an address is a multicast one", parseHost, unmapped(in(multicasts))),
	test("unspecified", "Whether an address is all zeros", parseHost, unmapped(in("0.0.0.0 ::"))),
	test("reserved", "Whether the IETF has reserved an address", parseHost, unmapped(in(reserved))),
	test("private", "Whether an address is for private use", parseHost,
		unmapped(func(b block) bool { return !b.global() && !b.within(carriers) || b.within(documentation) })),
	test("public", "Whether an address is reachable from anywhere", parseHost,
		unmapped(func(b block) bool { return b.global() && !b.within(documentation) })),
	{Name: "mac", Test: isMAC, Doc: troupe.Doc{Summary: "Whether text is a MAC address", Examples: "when: address is ansible.utils.mac"}},
	relation("in_network", "Whether an address lies in a network", "network", isSubnet),
	relation("in_any_network", "Whether an address lies in any of some networks", "networks", inNetworks(func(n int) bool { return n > 0 })),
	relation("in_one_network", "Whether an address lies in exactly one of some networks", "networks", inNetworks(func(n int) bool { return n == 1 })),
	relation("subnet_of", "Whether a network lies in another", "network_b", isSubnet),
	relation("supernet_of", "Whether a network holds another", "network_b", func(a, b any) (bool, error) { return isSubnet(b, a) }),
}

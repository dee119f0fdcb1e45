package setup

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

const netFolder = "/sys/class/net"

// The default addresses are those that the kernel would use for a public one. Asking it sends nothing.
var network = &collector{
	name: "network", aliases: "interfaces default_ipv4 default_ipv6 all_ipv4_addresses all_ipv6_addresses",
	requires: []*collector{platform, distribution},
	script: `if ask addresses ip addr show; then
	ask "route 4" ip -4 route get 8.8.8.8
	ask "route 6" ip -6 route get 2404:6800:400a:800::1012
	ask "reachable 4" ip -4 route show table local
	ask "reachable 6" ip -6 route show table local
	set --
	for d in /sys/class/net/*; do
		[ -d "$d" ] || continue
		exists "$d" "$d/bridge" "$d/bonding" "$d"/brif/*
		small "$d/address" "$d/mtu" "$d/operstate" "$d/type" "$d/speed" "$d/flags" "$d/bridge/bridge_id" "$d/bridge/stp_state" \
			"$d/bonding_slave/perm_hwaddr"
		[ ! -d "$d/bonding" ] || small "$d"/bonding/*
		for f in "$d/device" "$d/device/driver/module"; do [ ! -L "$f" ] || set -- "$@" "$f"; done
		ask "features ${d##*/}" ethtool -k "${d##*/}"
		ask "timestamping ${d##*/}" ethtool -T "${d##*/}"
	done
	[ $# = 0 ] || ask "links net" ls -ld "$@"
fi`,
	read: readNetwork,
}

// addressBook sorts the addresses of all interfaces into facts.
type addressBook struct {
	interfaces, default4, default6 *troupe.Map
	all4, all6                     []string
}

func readNetwork(s *survey, facts *troupe.Map) {
	if !s.has("addresses") {
		return
	}
	book := addressBook{interfaces: troupe.MapOf(), default4: defaultRoute(s, "route 4"), default6: defaultRoute(s, "route 6")}
	for _, name := range s.entries(netFolder) {
		book.interfaces.Set(name, describeInterface(s, name))
	}
	var device *troupe.Map
	for _, row := range s.rows("addresses", 2) {
		switch {
		case strings.HasSuffix(row[0], ":"):
			device = book.interfaces.Map(before(strings.TrimSuffix(row[1], ":"), "@"))
		case device != nil && row[0] == "inet":
			book.addIPv4(device, row)
		case device != nil && row[0] == "inet6":
			book.addIPv6(device, row)
		}
	}
	var names []string
	for name, described := range book.interfaces.All() {
		names = append(names, strings.ReplaceAll(troupe.Str(name), ":", "_"))
		facts.Set(names[len(names)-1], described)
	}
	facts.Set("interfaces", names).Set("default_ipv4", book.default4).Set("default_ipv6", book.default6)
	facts.Set("all_ipv4_addresses", book.all4).Set("all_ipv6_addresses", book.all6)
	facts.Set("locally_reachable_ips", troupe.MapOf("ipv4", localRoutes(s, "reachable 4"), "ipv6", localRoutes(s, "reachable 6")))
}

func defaultRoute(s *survey, key string) *troupe.Map {
	route, words := troupe.MapOf(), strings.Fields(firstLine(s.text(key)))
	if len(words) == 0 || !strings.ContainsAny(words[0], ".:") {
		return route
	}
	for _, field := range [][2]string{{"via", "gateway"}, {"dev", "interface"}, {"src", "address"}} {
		if word := wordAfter(words, field[0]); word != "" {
			route.Set(field[1], word)
		}
	}
	return route
}

func localRoutes(s *survey, key string) []string {
	var addresses []string
	for _, row := range s.rows(key, 2) {
		if row[0] == "local" && !slices.Contains(addresses, row[1]) {
			addresses = append(addresses, row[1])
		}
	}
	return addresses
}

func describeInterface(s *survey, name string) *troupe.Map {
	folder := netFolder + "/" + name
	file := func(name string) string { return s.text(folder + "/" + name) }
	m := troupe.MapOf("device", name)
	if address := file("address"); address != "" && address != "00:00:00:00:00:00" {
		m.Set("macaddress", address)
	}
	m.Set("mtu", number(file("mtu"))).Set("active", file("operstate") != "down")
	m.Set("type", cmp.Or(map[string]string{"1": "ether", "32": "infiniband", "512": "ppp", "772": "loopback", "65534": "tunnel"}[file("type")], "unknown"))
	for _, link := range s.links("links net") {
		switch link[0] {
		case folder + "/device":
			m.Set("pciid", path.Base(link[1]))
		case folder + "/device/driver/module":
			m.Set("module", path.Base(link[1]))
		}
	}
	if s.exists(folder + "/bridge") {
		m.Set("type", "bridge").Set("interfaces", s.entries(folder+"/brif")).Set("id", file("bridge/bridge_id")).Set("stp", file("bridge/stp_state") == "1")
	}
	if s.exists(folder + "/bonding") {
		m.Set("type", "bonding").Set("slaves", strings.Fields(file("bonding/slaves")))
		for _, setting := range []string{"mode", "miimon", "lacp_rate"} {
			m.Set(setting, before(file("bonding/"+setting), " "))
		}
		if primary := file("bonding/primary"); primary != "" {
			m.Set("primary", primary).Set("all_slaves_active", file("bonding/all_slaves_active") == "1")
		}
	}
	if address := file("bonding_slave/perm_hwaddr"); address != "" {
		m.Set("perm_macaddress", address)
	}
	if speed := file("speed"); speed != "" {
		m.Set("speed", number(speed))
	}
	flags, _ := strconv.ParseInt(file("flags"), 0, 64)
	return m.Set("promisc", flags&0x100 != 0).Update(describeOffloads(s, name))
}

// describeOffloads reads what ethtool said.
func describeOffloads(s *survey, name string) *troupe.Map {
	m := troupe.MapOf()
	if lines := s.lines("features " + name); len(lines) > 0 {
		features := troupe.MapOf()
		for _, line := range lines {
			if feature, state, ok := strings.Cut(strings.TrimSpace(line), ": "); ok {
				features.Set(strings.ReplaceAll(feature, "-", "_"), state)
			}
		}
		m.Set("features", features)
	}
	if words := strings.Fields(s.text("timestamping " + name)); len(words) > 0 {
		named := func(prefix string) (names []string) {
			for _, word := range words {
				if rest, ok := strings.CutPrefix(strings.Trim(word, "()"), prefix); ok {
					names = append(names, strings.ToLower(rest))
				}
			}
			return names
		}
		m.Set("timestamping", named("SOF_TIMESTAMPING_")).Set("hw_timestamp_filters", named("HWTSTAMP_FILTER_"))
		if clock, err := strconv.Atoi(wordAfter(words, "Clock:")); err == nil {
			m.Set("phc_index", clock)
		}
	}
	return m
}

// addIPv4 reads a line of ip addr. An address with a label of its own, such as eth0:1, makes an interface.
func (b *addressBook) addIPv4(device *troupe.Map, row []string) {
	address, prefix, _ := strings.Cut(row[1], "/")
	prefix = cmp.Or(prefix, "32")
	mask, bits := ^uint32(0)<<(32-min(32, uint(number(prefix)))), uint32(0)
	for part := range strings.SplitSeq(address, ".") {
		bits = bits<<8 | uint32(number(part))
	}
	described := troupe.MapOf("address", address, "broadcast", wordAfter(row, "brd"), "netmask", dotted(mask), "network", dotted(bits&mask), "prefix", prefix)
	label, secondary := row[len(row)-1], slices.Contains(row, "secondary")
	if !b.interfaces.Has(label) {
		b.interfaces.Set(label, troupe.MapOf())
	}
	holder := b.interfaces.Map(label)
	if secondary || holder.Has("ipv4") {
		appendTo(holder, "ipv4_secondaries", described)
	} else {
		holder.Set("ipv4", described)
	}
	if secondary && holder != device {
		appendTo(device, "ipv4_secondaries", described)
	}
	if b.default4.String("address") == address {
		b.default4.Update(described).Update(linkOf(device)).Set("alias", label)
	}
	if !strings.HasPrefix(address, "127.") {
		b.all4 = append(b.all4, address)
	}
}

func (b *addressBook) addIPv6(device *troupe.Map, row []string) {
	address := before(row[1], "/")
	_, prefix, _ := strings.Cut(cmp.Or(wordAfter(row, "peer"), row[1]), "/")
	described := troupe.MapOf("address", address, "prefix", prefix, "scope", wordAfter(row, "scope"))
	appendTo(device, "ipv6", described)
	if b.default6.String("address") == address {
		b.default6.Update(described).Update(linkOf(device))
	}
	if address != "::1" {
		b.all6 = append(b.all6, address)
	}
}

func linkOf(device *troupe.Map) *troupe.Map {
	return troupe.MapOf("macaddress", device.String("macaddress"), "mtu", device.At("mtu"), "type", device.At("type"))
}

func dotted(bits uint32) string {
	parts := make([]string, 4)
	for i := range parts {
		parts[i] = strconv.Itoa(int(bits >> (24 - 8*i) & 0xff))
	}
	return strings.Join(parts, ".")
}

var dns = &collector{name: "dns", minimal: true, script: "small /etc/resolv.conf", read: func(s *survey, facts *troupe.Map) {
	resolver := troupe.MapOf()
	for _, row := range s.rows("/etc/resolv.conf", 2) {
		switch row[0] {
		case "nameserver":
			resolver.Set("nameservers", append(resolver.List("nameservers"), troupe.Lines(strings.Join(row[1:], "\n"))...))
		case "domain":
			resolver.Set("domain", row[1])
		case "search", "sortlist":
			resolver.Set(row[0], row[1:])
		case "options":
			options := troupe.MapOf()
			for _, option := range row[1:] {
				if name, value, ok := strings.Cut(option, ":"); ok {
					options.Set(name, value)
				} else {
					options.Set(name, true)
				}
			}
			resolver.Set("options", options)
		}
	}
	facts.Set("dns", resolver)
}}

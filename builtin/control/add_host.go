package control

import (
	"slices"
	"strconv"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

var addHost = troupe.Plugin{
	Name:  "add_host",
	Needs: []troupe.Capability{troupe.ConnectionSet},
	Doc: troupe.Doc{Summary: "Add a host to the inventory for the rest of the run",
		Description: "name (or host, hostname) may end in :PORT. groups (or group, groupname) is a list, or names joined by commas. " +
			"Other arguments become the host's variables.",
		Examples: "- add_host: {name: web3, groups: web, ansible_host: 192.0.2.3}"},
	ArbitraryKeys: true,
	OncePerBatch:  true,
	CheckMode:     troupe.CheckPartial,
	Action:        runAddHost,
}

func firstOf(args *troupe.Map, names ...string) any {
	for _, name := range names {
		if v, ok := args.Get(name); ok {
			return v
		}
	}
	return nil
}

func runAddHost(r *troupe.Request) (*troupe.Map, error) {
	if raw, given := r.Args.Get("_raw_params"); given {
		base, isMapping := raw.(*troupe.Map)
		if !isMapping {
			return nil, troupe.Fail("Invalid raw parameters passed, requires a dictionary/mapping got a ", troupe.TypeName(raw))
		}
		r.Args.Delete("_raw_params")
		for key, v := range r.Args.All() {
			base.Set(key, v)
		}
		r.Args = base
	}
	written := firstOf(r.Args, "name", "hostname", "host")
	if written == nil {
		return nil, troupe.Fail("name, host or hostname needs to be provided")
	}
	var given []any
	switch v := firstOf(r.Args, "groupname", "groups", "group").(type) {
	case []any:
		given = v
	case string:
		for name := range strings.SplitSeq(v, ",") {
			given = append(given, name)
		}
	default:
		if troupe.Truthy(v) {
			return nil, troupe.Fail("Groups must be specified as a list.")
		}
	}
	var groups []string
	for _, group := range given {
		if name := strings.TrimSpace(troupe.Str(group)); name != "" && !slices.Contains(groups, name) {
			groups = append(groups, name)
		}
	}
	variables := r.Args
	for _, name := range []string{"name", "hostname", "groupname", "groups"} {
		variables.Delete(name)
	}
	name, port := splitPort(troupe.Str(written))
	if port > 0 {
		variables.Set("ansible_ssh_port", port)
	}
	changed, err := r.AddHost(name, groups, variables)
	if err != nil {
		return nil, err
	}
	return troupe.MapOf("changed", changed, "add_host", troupe.MapOf("host_name", name, "groups", groups, "host_vars", variables)), nil
}

// splitPort reads HOST:PORT and [ADDRESS]:PORT. Anything else is all name.
func splitPort(address string) (string, int) {
	colon := strings.LastIndexByte(address, ':')
	port, err := strconv.ParseUint(address[colon+1:], 10, 31)
	if colon < 1 || err != nil {
		return address, 0
	}
	host := address[:colon]
	if host[0] == '[' && host[colon-1] == ']' {
		return host[1 : colon-1], int(port)
	}
	if strings.ContainsAny(host, ":[]/ ") {
		return address, 0
	}
	return host, int(port)
}

package setup

import (
	"maps"
	"slices"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// A collector gathers one family of facts.
type collector struct {
	name string
	// aliases are further words for it in gather_subset, with spaces between them.
	aliases string
	// minimal ones make up the subset min.
	minimal  bool
	requires []*collector
	// script prints the evidence, with the functions of surveyPrelude.
	script string
	// read adds to the facts, which hold those of the collectors before it.
	read func(s *survey, facts *troupe.Map)
}

// collectors has each one after those that it requires.
var collectors = []*collector{
	platform, distribution, lsb, selinux, apparmor, chroot, fips, packageManager, serviceManager, commandLine,
	dateTime, environment, hostKeys, user, capabilities, python, systemd, hardware, dns, fibreChannel, network,
	iscsi, nvme, virtual, loadAverage, local, facter, ohai,
}

func (c *collector) names() []string { return append(strings.Fields(c.aliases), c.name) }

// choose returns the collectors that a gather_subset asks for. What it names outright cannot be left out.
func choose(subset []string) ([]*collector, error) {
	if len(subset) == 0 {
		subset = []string{"all"}
	}
	known, minimal := map[string]*collector{}, map[string]bool{}
	for _, c := range collectors {
		minimal[c.name] = c.minimal
		for _, name := range c.names() {
			known[name] = c
		}
	}
	named, excluded := map[string]bool{}, map[string]bool{}
	for _, word := range subset {
		name, negated := strings.CutPrefix(word, "!")
		switch c := known[name]; {
		case negated && c != nil && c.name == name:
			for _, alias := range c.names() {
				excluded[alias] = true
			}
		case negated:
			excluded[name] = true
		case c == nil && name != "all" && name != "min":
			return nil, troupe.Fail("Bad subset '", name, "' given to Ansible. gather_subset options allowed: all, ",
				strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		default:
			named[name] = true
		}
	}
	needed := map[*collector]bool{}
	for name, c := range known {
		leftOut := excluded[name] || minimal[name] && excluded["min"] || !minimal[name] && excluded["all"]
		if named[name] || (minimal[name] || named["all"]) && !leftOut {
			needed[c] = true
			for _, required := range c.requires {
				needed[required] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(collectors), func(c *collector) bool { return !needed[c] }), nil
}

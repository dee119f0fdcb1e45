// The collections bundle holds the plugins of Ansible's collections that run on the controller.
package main

import (
	"slices"

	"github.com/troupe/troupe/builtin/collections"
	"github.com/troupe/troupe/builtin/collections/addresses"
	troupe "github.com/troupe/troupe/sdk/go"
)

func init() {
	troupe.Register("ansible.builtin", "", slices.Concat(collections.Plugins, addresses.Plugins)...)
}

func main() { troupe.Main() }

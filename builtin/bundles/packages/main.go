// The packages bundle holds the actions for apt, dnf and pip.
package main

import (
	"github.com/troupe/troupe/builtin/packages"
	troupe "github.com/troupe/troupe/sdk/go"
)

func init() { troupe.Register("ansible.builtin", "", packages.Plugins...) }

func main() { troupe.Main() }

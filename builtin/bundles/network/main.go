// The network bundle holds the actions that download, call servers and wait for them.
package main

import (
	"github.com/troupe/troupe/builtin/network"
	troupe "github.com/troupe/troupe/sdk/go"
)

func init() { troupe.Register("ansible.builtin", "", network.Plugins...) }

func main() { troupe.Main() }

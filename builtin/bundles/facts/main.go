// The facts bundle holds the actions that describe a host.
package main

import (
	"github.com/troupe/troupe/builtin/facts"
	troupe "github.com/troupe/troupe/sdk/go"
)

func init() { troupe.Register("ansible.builtin", "", facts.Plugins...) }

func main() { troupe.Main() }

// The system bundle holds the actions that manage services, accounts and the kernel.
package main

import (
	"github.com/troupe/troupe/builtin/system"
	troupe "github.com/troupe/troupe/sdk/go"
)

func init() { troupe.Register("ansible.builtin", "", system.Plugins...) }

func main() { troupe.Main() }

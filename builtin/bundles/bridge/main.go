// The bridge bundle runs the modules that were written for Ansible.
package main

import (
	"github.com/troupe/troupe/builtin/bridge"
	troupe "github.com/troupe/troupe/sdk/go"
)

func init() { troupe.Register("troupe.bridge", "", bridge.Plugins...) }

func main() { troupe.Main() }

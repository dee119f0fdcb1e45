// The files bundle holds the file modules that the core bundle can do without.
package main

import (
	"github.com/troupe/troupe/builtin/files/rare"
	troupe "github.com/troupe/troupe/sdk/go"
)

func init() { troupe.Register("ansible.builtin", "", rare.Plugins...) }

func main() { troupe.Main() }

// The lookups bundle holds the lookups that few runs use.
package main

import (
	"github.com/troupe/troupe/builtin/lookups/rare"
	troupe "github.com/troupe/troupe/sdk/go"
)

func init() {
	troupe.Register("ansible.builtin", "", rare.Plugins...)
}

func main() { troupe.Main() }

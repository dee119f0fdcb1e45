// This module stands in for the test finished, and calls a result finished only if it says "done".
package main

import troupe "github.com/troupe/troupe/sdk/go"

func init() {
	troupe.Register("ansible.builtin", "", troupe.Plugin{Name: "finished", Test: func(r *troupe.Request) (bool, error) {
		result, _ := r.Input.(*troupe.Map)
		return result.Has("done"), nil
	}})
}

func main() { troupe.Main() }

// A Go guest for the host's tests and benchmarks.
package main

import (
	"crypto/rand"
	"os"
	"time"

	troupe "github.com/troupe/troupe/sdk/go"
)

var kept string

func init() {
	troupe.Register("sound.guest", "1.0.0",
		troupe.Plugin{Name: "echo", Action: func(r *troupe.Request) (*troupe.Map, error) { return r.Args, nil }},
		troupe.Plugin{Name: "keep", Action: func(r *troupe.Request) (*troupe.Map, error) {
			last := kept
			kept = r.Args.String("secret")
			return troupe.MapOf("last", last), nil
		}},
		troupe.Plugin{Name: "look", Action: func(*troupe.Request) (*troupe.Map, error) {
			_, err := os.ReadDir("/")
			time.Sleep(time.Millisecond)
			return troupe.MapOf("files", err == nil, "variables", len(os.Environ()), "arguments", len(os.Args),
				"now", time.Now().Unix(), "random", rand.Text()), nil
		}},
		troupe.Plugin{Name: "panic", Action: func(*troupe.Request) (*troupe.Map, error) { panic("on purpose") }},
	)
}

func main() { troupe.Main() }

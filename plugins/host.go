// Package plugins loads WebAssembly plugins and calls them in a sandbox. It
// deals in bytes: what a request or a host call means is up to the caller.
package plugins

import (
	"context"
	"io/fs"
)

// Options configure a Host.
type Options struct {
	// Builtins holds the built-in bundles, as builtin.Bundles returns them.
	Builtins fs.FS
	// Replacements are modules that count as built-in. Each of their plugins
	// takes the place of the built-in of its kind and name, and of no other.
	Replacements [][]byte
	// CacheDir holds compiled code. Empty means no cache; see DefaultCacheDir.
	CacheDir string
	// Compiling is called, from any goroutine, before a module is compiled.
	Compiling     func(module string)
	Grant, Policy Rule
}

// DefaultCacheDir is the user's compilation cache.
func DefaultCacheDir() string { return "" }

// Host holds the plugins of a run. It is safe for concurrent use.
type Host struct{ options Options }

type key struct {
	kind Kind
	name string
}

type module struct{ host *Host }

// New reads the index of the built-ins, and compiles nothing.
func New(options Options) (*Host, error) { return &Host{options}, nil }

// LoadDir adds the *.wasm files in a folder, which need not exist.
func (h *Host) LoadDir(dir string) error { return nil }

// Find returns the plugin that a playbook means by name.
func (h *Host) Find(kind Kind, name string) (*Plugin, bool) { return nil, false }

// List returns all plugins, ordered by kind and full name.
func (h *Host) List() []*Plugin { return nil }

// Close frees the host's memory.
func (h *Host) Close() error { return nil }

// Plugin is one action, lookup, test or filter.
type Plugin struct{ module *module }

func (p *Plugin) Kind() Kind       { return "" }
func (p *Plugin) Name() string     { return "" }
func (p *Plugin) FullName() string { return "" }
func (p *Plugin) Builtin() bool    { return false }
func (p *Plugin) Spec() *Spec      { return nil }

// Preload starts loading the plugin's module in the background.
func (p *Plugin) Preload() {}

// Handler answers a guest's host call. An error ends the plugin call, which
// returns it wrapped. Pass ctx on to nested calls.
type Handler func(ctx context.Context, op string, message []byte) (response []byte, err error)

// Call runs the plugin on a request and returns its reply.
func (p *Plugin) Call(ctx context.Context, request []byte, handler Handler) ([]byte, error) {
	return nil, fs.ErrInvalid
}

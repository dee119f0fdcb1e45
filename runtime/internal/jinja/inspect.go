package jinja

import (
	"maps"
	"slices"

	"github.com/troupe/troupe/runtime/internal/jinja/syntax"
)

// Tree is a source that has been parsed and not rendered.
type Tree struct {
	Body []syntax.Stmt
	// HeaderLines stand before the line that Body and Err count as the first.
	HeaderLines int
	Err         error
}

func (p *parsed) tree() Tree {
	if p.err != nil {
		return Tree{HeaderLines: p.headerLines, Err: p.err}
	}
	return Tree{Body: p.Body, HeaderLines: p.headerLines}
}

// ParseInline parses a template that stands in a playbook or a file of variables.
func (e *Environment) ParseInline(source string) Tree { return e.inline(source).tree() }

// ParseExpression parses a conditional or another bare expression.
func (e *Environment) ParseExpression(source string) Tree { return e.expression(source).tree() }

// ParseFile parses a template file.
func (e *Environment) ParseFile(source string, options TextOptions) Tree {
	return e.file(source, options.syntax(), true).tree()
}

// HasNative reports whether a filter or test needs no plugin.
func (e *Environment) HasNative(kind Kind, name string) bool {
	_, ok := e.native(kind, name)
	return ok && kind != KindLookup
}

// NativeNames returns the short names for which HasNative holds.
func (e *Environment) NativeNames(kind Kind) []string {
	return slices.Sorted(maps.Keys(map[Kind]map[string]native{KindFilter: e.filters, KindTest: e.tests}[kind]))
}

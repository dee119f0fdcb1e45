package jinja

import (
	"context"
	"errors"
	"strings"

	"github.com/troupe/troupe/runtime/internal/value"
)

var errNotBuilt = errors.New("templates are not supported yet")

// Renderer renders values with the variables of one scope, on one goroutine.
type Renderer struct {
	env     *Environment
	ctx     context.Context
	scope   Scope
	plugins Plugins
}

// TextOptions are the settings of a template file. The zero value is Ansible's template module.
type TextOptions struct {
	// Empty delimiters are Jinja's.
	BlockStart, BlockEnd, VariableStart, VariableEnd, CommentStart, CommentEnd string
	// KeepBlockNewline is trim_blocks=false.
	KeepBlockNewline bool
	LstripBlocks     bool
	// Newline is newline_sequence; empty is "\n".
	Newline string
	// Variables are raw values that take precedence over the scope.
	Variables *value.Map
	// SearchPath is handed to Plugins.ReadTemplate.
	SearchPath []string
}

// TimeDelta is Python's timedelta.
type TimeDelta struct{ Days, Seconds, Microseconds int }

// IsTemplate reports whether text would be rendered if it were trusted.
func IsTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}

// Scope returns the renderer's variables.
func (r *Renderer) Scope() Scope { return r.scope }

// WithScope returns a renderer of other variables that shares r's limits and recursion check.
func (r *Renderer) WithScope(scope Scope) *Renderer { return r.env.Renderer(r.ctx, scope, r.plugins) }

// Resolve renders raw at every depth to a plain value. Omit is dropped from containers and returned
// at the top. An undefined value is an error that errors.As finds as *value.Undefined.
func (r *Renderer) Resolve(raw any) (any, error) { return nil, errNotBuilt }

// ResolveLenient is Resolve that leaves *value.Undefined in place.
func (r *Renderer) ResolveLenient(raw any) (any, error) { return nil, errNotBuilt }

// Variable resolves the variable of a name. One that does not exist is an undefined error.
func (r *Renderer) Variable(name string) (any, error) { return nil, errNotBuilt }

// Evaluate resolves a bare expression.
func (r *Renderer) Evaluate(expression *value.Trusted) (any, error) { return nil, errNotBuilt }

// EvaluateLenient is Evaluate that leaves *value.Undefined in place.
func (r *Renderer) EvaluateLenient(expression *value.Trusted) (any, error) { return nil, errNotBuilt }

// Condition evaluates one entry of `when` and its kin.
func (r *Renderer) Condition(raw any) (bool, error) { return false, errNotBuilt }

// RenderText renders the source of a template file to text.
func (r *Renderer) RenderText(source string, origin value.Origin, options TextOptions) (string, error) {
	return "", errNotBuilt
}

// RenderFile is RenderText that keeps the type of a lone value, as the template lookup does.
func (r *Renderer) RenderFile(source string, origin value.Origin, options TextOptions) (any, error) {
	return nil, errNotBuilt
}

// TrackLiterals starts to remember the author's template-free strings that r reads, for Retrust.
func (r *Renderer) TrackLiterals() {}

// Retrust returns v with the strings that r remembers marked as trusted again.
func (r *Renderer) Retrust(v any) any { return v }

// Resolve renders a value that a lazy filter was given to a plain one. It fails with the first
// *value.Undefined that it meets.
func (c *Call) Resolve(v any) (any, error) { return v, nil }

// Open returns a lazy list or tuple as []any and a lazy mapping as *value.Map, and anything else as
// it is. The elements stay unrendered and opaque: return them, or pass them to Force or Open.
// Nothing that Open returns may be changed.
func (c *Call) Open(v any) (any, error) { return v, nil }

// Force renders an element of an opened container one step, to a plain scalar, a lazy container or
// a *value.Undefined.
func (c *Call) Force(element any) (any, error) { return element, nil }

// Item returns container[key] as a template does: what is missing is a *value.Undefined.
func (c *Call) Item(container, key any) (any, error) { return nil, errNotBuilt }

// Truthy is Python's truth of a value that may be lazy.
func (c *Call) Truthy(v any) (bool, error) { return false, errNotBuilt }

// TypeName is the name of the Python type of a value that may be lazy.
func TypeName(v any) string { return "" }

package jinja_test

import (
	"strings"
	"testing"

	"github.com/troupe/troupe/runtime/internal/jinja"
	"github.com/troupe/troupe/runtime/internal/value"
)

// A branch that is not taken costs only its parsing, which allocates for every term.
func TestSourcesAreParsedOnce(t *testing.T) {
	const terms = 1000
	expression := &value.Trusted{Text: "1 if true else [" + strings.Repeat("x, ", terms) + "]"}
	template := &value.Trusted{Text: "{{ " + expression.Text + " }}"}
	env := jinja.NewEnvironment(jinja.Options{})
	for kind, render := range map[string]func(*jinja.Renderer) (any, error){
		"an expression": func(r *jinja.Renderer) (any, error) { return r.Evaluate(expression) },
		"a template":    func(r *jinja.Renderer) (any, error) { return r.Resolve(template) },
		"a file": func(r *jinja.Renderer) (any, error) {
			return r.RenderFile(template.Text, value.Origin{}, jinja.TextOptions{})
		},
	} {
		// AllocsPerRun leaves out its first call.
		allocations := testing.AllocsPerRun(3, func() {
			if _, err := render(env.Renderer(t.Context(), jinja.Variables{Map: value.MapOf()}, nil)); err != nil {
				t.Fatal(err)
			}
		})
		if allocations >= terms {
			t.Errorf("rendering %s again allocates %v times", kind, allocations)
		}
	}
}

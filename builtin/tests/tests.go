// Package tests holds the tests of ansible.builtin that are not Jinja's own.
package tests

import (
	"slices"

	troupe "github.com/troupe/troupe/sdk/go"
)

// Plugins are the package's tests.
var Plugins = withPositionalArguments(slices.Concat(resultTests, textTests, collectionTests, truthTests, fileTests,
	uriTests, []troupe.Plugin{version}))

// withPositionalArguments lets each test take its options by position too, in their declared order.
func withPositionalArguments(plugins []troupe.Plugin) []troupe.Plugin {
	for i := range plugins {
		options, test := plugins[i].Options, plugins[i].Test
		plugins[i].Test = func(r *troupe.Request) (bool, error) {
			if len(r.Terms) > len(options) || len(options) == 0 && r.Args.Len() > 0 {
				return false, troupe.Fail("the test takes at most ", len(options), " arguments")
			}
			r.Args = r.Args.Clone()
			for at, term := range r.Terms {
				if r.Args.Given(options[at].Name) {
					return false, troupe.Fail("got multiple values for argument '", options[at].Name, "'")
				}
				r.Args.Set(options[at].Name, term)
			}
			return test(r)
		}
	}
	return plugins
}

// parameter declares an argument that, as in Python, is not converted.
func parameter(name, description string) troupe.Option {
	return troupe.Option{Name: name, Type: "raw", Description: description}
}

func negated(test func(*troupe.Request) (bool, error)) func(*troupe.Request) (bool, error) {
	return func(r *troupe.Request) (bool, error) {
		holds, err := test(r)
		return !holds, err
	}
}

func asText(what string, v any) (string, error) {
	if text, ok := v.(string); ok {
		return text, nil
	}
	return "", troupe.Fail(what, " must be a string, not ", troupe.TypeName(v))
}

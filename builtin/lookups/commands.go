package lookups

import (
	"strings"
	"unicode"

	troupe "github.com/troupe/troupe/sdk/go"
)

var pipe = troupe.Plugin{
	Name:  "pipe",
	Needs: []troupe.Capability{troupe.ControllerExec},
	Doc:   troupe.Doc{Summary: "The output of shell commands on the controller", Examples: "{{ lookup('pipe', 'git rev-parse HEAD') }}"},
	Lookup: func(r *troupe.Request) (outputs []any, _ error) {
		for _, term := range r.Terms {
			text, err := outputOf(r, troupe.Str(term))
			if err != nil {
				return nil, err
			}
			outputs = append(outputs, strings.TrimRightFunc(text, unicode.IsSpace))
		}
		return outputs, nil
	},
}

var lines = troupe.Plugin{
	Name:  "lines",
	Needs: []troupe.Capability{troupe.ControllerExec},
	Doc:   troupe.Doc{Summary: "The lines that shell commands print on the controller", Examples: "with_lines: git tag"},
	Lookup: troupe.EachTerm(func(r *troupe.Request, command string) ([]any, error) {
		text, err := outputOf(r, command)
		return troupe.Lines(text), err
	}),
}

func outputOf(r *troupe.Request, command string) (string, error) {
	output, status, err := r.Controller().Exec("/bin/sh", "-c", command)
	if err == nil && status != 0 {
		err = troupe.Fail("lookup_plugin.", r.Name, "(", command, ") returned ", status)
	}
	return string(output), err
}

package packages

import (
	"cmp"
	"strings"
	"testing"
)

func TestVersionOrders(t *testing.T) {
	python := func(a, b string) int { return compareDebian(sortablePython(a), sortablePython(b)) }
	for name, test := range map[string]struct {
		compare   func(a, b string) int
		ascending string
	}{
		"Debian": {compareDebian, "1.0~~ 1.0~rc1 1.0 1.0-1 1.0-1+b1 1.0-2 1.0a 1.0+dfsg 1.0.1 1.9 1.10 1.99999999999999999999 1:0.1"},
		"RPM":    {compareRPM, "1.0~rc1-1 1.0-1 1.0-1.el9 1.0-2 1.0^git1-1 1.0a-1 1.0.1-1 1.9-1 1.10-1 1:0.1-1"},
		"Python": {python, "1.0.dev1 1.0a1.dev1 1.0a1 1.0b2 1.0rc1 1.0 1.0.post1 1.0.1 1.9 1.10 1!0.1"},
	} {
		versions := strings.Fields(test.ascending)
		for i, a := range versions {
			for j, b := range versions {
				if got := test.compare(a, b); got != cmp.Compare(i, j) {
					t.Errorf("%s: comparing %s with %s gives %d", name, a, b, got)
				}
			}
		}
	}
}

func TestPythonSpecifiers(t *testing.T) {
	for specifier, want := range map[string]bool{
		"==1.4.0": true, "==1.*": true, "==1.4.0.*": true, "==1.40": false, "!=1.4.*": false, "~=1.2": true, "~=1.2.0": false,
		">1.4": false, ">=1.4": true, "<1.10": true, "===1.4": false,
	} {
		if got := specifierHolds(specifier, "1.4+local"); got != want {
			t.Errorf("1.4+local %s is %v", specifier, got)
		}
	}
}

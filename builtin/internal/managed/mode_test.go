package managed

import "testing"

func TestModes(t *testing.T) {
	for _, c := range []struct {
		mode          any
		current, want int
		directory     bool
	}{
		{0o640, 0o777, 0o640, false},
		{"0640", 0o777, 0o640, false},
		{"0o2750", 0, 0o2750, true},
		{"u=rw,g=r,o=", 0o4777, 0o640, false},
		{"a+X", 0o644, 0o644, false},
		{"a+X", 0o744, 0o755, false},
		{"go=rX", 0o700, 0o755, true},
		{"+w", 0o444, 0o644, false},
		{"g=u,o-r+t", 0o604, 0o1660, false},
		{"ug+s,o+s,u+t", 0o755, 0o6755, false},
	} {
		if got, err := applyMode(c.mode, c.current, c.directory, 0o022); err != nil || got != c.want {
			t.Errorf("%v on %o gives %o, %v; want %o", c.mode, c.current, got, err, c.want)
		}
	}
	for _, mode := range []any{"0999", "u=q", "z+r", "preserve", 1.5} {
		if _, err := applyMode(mode, 0o644, false, 0); err == nil {
			t.Errorf("%v is accepted", mode)
		}
	}
}

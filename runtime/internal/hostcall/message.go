package hostcall

import (
	"github.com/troupe/troupe/runtime/internal/value"
)

// message is what a guest sent with a host call.
//
// Its getters return the zero value for a field that is absent or null. One of another type also
// sets err, which then becomes the call's answer. A call with effects looks at err before it acts.
type message struct {
	fields *value.Map
	data   []byte
	err    error
}

func (m *message) invalid(name, want string) {
	if m.err == nil {
		m.err = errorf(codeInvalid, "the field %q must be %s", name, want)
	}
}

func typedField[T any](m *message, name, want string) T {
	v := m.fields.At(name)
	typed, ok := v.(T)
	if !ok && v != nil {
		m.invalid(name, want)
	}
	return typed
}

func (m *message) has(name string) bool    { return m.fields.At(name) != nil }
func (m *message) text(name string) string { return typedField[string](m, name, "a string") }
func (m *message) flag(name string) bool   { return typedField[bool](m, name, "a boolean") }
func (m *message) integer(name string) int { return typedField[int](m, name, "an integer") }
func (m *message) list(name string) []any  { return typedField[[]any](m, name, "a list") }
func (m *message) mapping(name string) *value.Map {
	return typedField[*value.Map](m, name, "a mapping")
}

// required is text for a field that cannot be empty.
func (m *message) required(name string) string {
	text := m.text(name)
	if text == "" {
		m.invalid(name, "a string that is not empty")
	}
	return text
}

func (m *message) number(name string) float64 {
	if n, ok := m.fields.At(name).(int); ok {
		return float64(n)
	}
	return typedField[float64](m, name, "a number")
}

func (m *message) texts(name string) []string {
	var texts []string
	for _, item := range m.list(name) {
		text, ok := item.(string)
		if !ok {
			m.invalid(name, "a list of strings")
		}
		texts = append(texts, text)
	}
	return texts
}

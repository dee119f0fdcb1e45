package troupe

// ParseYAML reads one YAML 1.1 document.
func (r *Request) ParseYAML(text string) (any, error) {
	return r.Call("yaml.parse", MapOf("text", text))
}

// FormatYAML writes v as the to_nice_yaml filter does.
func (r *Request) FormatYAML(v any) (string, error) {
	return callAs[string](r, "yaml.format", MapOf("value", v))
}

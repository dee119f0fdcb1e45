package troupe

import "strings"

// EachTerm makes a lookup whose terms are strings, and whose result joins those of look for each.
func EachTerm(look func(r *Request, term string) ([]any, error)) func(*Request) ([]any, error) {
	return func(r *Request) (all []any, _ error) {
		for _, term := range r.Terms {
			if undefined, ok := term.(Undefined); ok {
				return nil, &Error{CodeUndefined, undefined.Reason}
			}
			text, ok := term.(string)
			if !ok {
				return nil, Fail("a term must be a string, not ", TypeName(term))
			}
			found, err := look(r, text)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
		return all, nil
	}
}

// Lines splits text at each \n, \r\n and \r, without an empty last line.
func Lines(text string) []any {
	lines := []any{}
	for line := range strings.Lines(text) {
		for part := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), "\r") {
			lines = append(lines, part)
		}
	}
	return lines
}

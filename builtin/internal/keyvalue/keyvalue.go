// Package keyvalue reads the options that some lookups take inside a term.
package keyvalue

import (
	"slices"
	"strconv"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// Parse returns options overlaid with the key=value words of a term, and its other words. A key that
// is not one of known is an error.
func Parse(term string, options *troupe.Map, known ...string) (merged *troupe.Map, rest string, err error) {
	merged = options.Clone()
	var others []string
	for _, word := range split(term) {
		key, text, found := strings.Cut(word, "=")
		switch {
		case !found || key == "" || strings.HasSuffix(key, "\\"):
			others = append(others, strings.ReplaceAll(word, "\\=", "="))
		case slices.Contains(known, key):
			merged.Set(key, unescape(unquote(text)))
		default:
			return nil, "", UnknownOption{key, known}
		}
	}
	return merged, strings.Join(others, " "), nil
}

// UnknownOption is a key that the lookup does not take.
type UnknownOption struct {
	Name  string
	known []string
}

func (e UnknownOption) Error() string {
	return troupe.Repr(e.Name) + " is not a valid option; the options are " + strings.Join(e.known, ", ")
}

// unescape reads backslash escapes, and leaves a backslash that starts none.
func unescape(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if out.WriteString(before); !found {
			return out.String()
		}
		quote := byte('"')
		if strings.HasPrefix(after, "'") {
			quote = '\''
		}
		r, _, rest, err := strconv.UnquoteChar(text[len(before):], quote)
		if err != nil {
			r, rest = '\\', after
		}
		out.WriteRune(r)
		text = rest
	}
}

// split cuts text at the spaces and newlines outside quotes.
func split(text string) []string {
	var words []string
	var quote byte
	start := 0
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || quote == 0 && (text[i] == ' ' || text[i] == '\n'):
			if i > start {
				words = append(words, text[start:i])
			}
			start = i + 1
		case i > 0 && text[i-1] == '\\':
		case quote == 0 && (text[i] == '"' || text[i] == '\''):
			quote = text[i]
		case text[i] == quote:
			quote = 0
		}
	}
	return words
}

func unquote(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last]
	}
	return text
}

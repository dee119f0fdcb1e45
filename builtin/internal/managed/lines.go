package managed

import "strings"

// QuoteRegex returns a regular expression that matches just this text.
func QuoteRegex(text string) string {
	var quoted strings.Builder
	for _, c := range []byte(text) {
		if strings.IndexByte(`\.+*?()|[]{}^$`, c) >= 0 {
			quoted.WriteByte('\\')
		}
		quoted.WriteByte(c)
	}
	return quoted.String()
}

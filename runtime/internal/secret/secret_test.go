package secret

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	var s Set
	for _, text := range []string{"abcdef", "defghi", "short", "p\"ä ss/w", "first line\n  second line\n"} {
		s.Add(text)
	}
	for text, want := range map[string]string{
		"<abcdefghi> abcdef": "<********> ********", "short abcde": "short abcde", "second line": "********",
		`"p\"\u00e4 ss/w"`: `"********"`, "?p%22%C3%A4+ss%2Fw": "?********", "YWJjZGVm": "********",
	} {
		if got := s.Text(text); got != want {
			t.Errorf("%q became %q, not %q", text, got, want)
		}
	}
}

func TestBase64AtAnyOffset(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	letters := func(n int) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = byte('!' + random.IntN(90))
		}
		return string(text)
	}
	for range 500 {
		var s Set
		text := letters(6 + random.IntN(20))
		s.Add(text)
		encoded := base64.StdEncoding.EncodeToString([]byte(letters(random.IntN(7)) + text + letters(random.IntN(7))))
		if shown := strings.ReplaceAll(s.Text(encoded), mask, ""); len(encoded)-len(shown) < len(text)*8/6-1 {
			t.Fatalf("%q in %q left %q", text, encoded, shown)
		}
	}
}

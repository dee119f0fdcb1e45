// Package secret hides known secrets wherever they turn up in what a run says.
package secret

import (
	"encoding/base64"
	"net/url"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/troupe/troupe/runtime/internal/value"
)

const (
	// minLength keeps short words, which would turn up everywhere, from being hidden.
	minLength = 6
	mask      = "********"
)

// Set is safe for concurrent use. The zero value is empty, and a nil one stays so.
type Set struct {
	mu    sync.RWMutex
	added map[string]bool
	// forms holds every spelling by its first bytes, and starts says which two bytes begin one.
	forms  map[string][]string
	starts *[1 << 16]bool
}

// Add notes a secret. Each line of it is one too, since output is often split into lines.
func (s *Set) Add(text string) {
	if s == nil || utf8.RuneCountInString(text) < minLength {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.added == nil {
		s.added, s.forms, s.starts = map[string]bool{}, map[string][]string{}, new([1 << 16]bool)
	}
	s.add(text)
	for line := range strings.Lines(text) {
		s.add(strings.TrimSpace(line))
	}
}

func (s *Set) add(text string) {
	if s.added[text] || utf8.RuneCountInString(text) < minLength {
		return
	}
	s.added[text] = true
	known := map[string]bool{}
	for _, form := range spellings(text) {
		if !known[form] && len(form) >= minLength {
			known[form], s.starts[int(form[0])<<8|int(form[1])] = true, true
			s.forms[form[:minLength]] = append(s.forms[form[:minLength]], form)
		}
	}
}

func spellings(text string) []string {
	inside := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	query := url.QueryEscape(text)
	path := strings.ReplaceAll(query, "+", "%20")
	forms := []string{text, query, path, strings.ReplaceAll(path, "%2F", "/"), inside(value.Repr(text)),
		inside(string(value.AppendJSONString(nil, text, false))), inside(string(value.AppendJSONString(nil, text, true))),
		strings.ReplaceAll(text, "'", `'"'"'`)}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(text)))
		// Inside longer data the text starts at one of three offsets. These are the letters that it alone decides.
		for offset := range 3 {
			encoded := encoding.EncodeToString([]byte(strings.Repeat(" ", offset) + text))
			forms = append(forms, encoded[(offset*8+5)/6:(offset+len(text))*8/6])
		}
	}
	return forms
}

// Empty reports whether nothing would be hidden.
func (s *Set) Empty() bool {
	if s == nil {
		return true
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.added == nil
}

// Text returns text with each run of secrets, however they overlap, replaced by asterisks.
func (s *Set) Text(text string) string {
	if len(text) < minLength || s.Empty() {
		return text
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	var out strings.Builder
	hiddenTo := 0
	for at := 0; at+minLength <= len(text); at++ {
		if !s.starts[int(text[at])<<8|int(text[at+1])] {
			continue
		}
		for _, form := range s.forms[text[at:at+minLength]] {
			if !strings.HasPrefix(text[at:], form) {
				continue
			}
			if at >= hiddenTo {
				out.WriteString(text[hiddenTo:at] + mask)
			}
			hiddenTo = max(hiddenTo, at+len(form))
		}
	}
	if hiddenTo == 0 {
		return text
	}
	return out.String() + text[hiddenTo:]
}

// Value hides the secrets in v's strings, but not in its keys.
func (s *Set) Value(v any) any {
	return value.Transform(v, func(leaf any) any {
		switch text := leaf.(type) {
		case string, *value.Trusted:
			return s.Text(value.Str(text))
		case value.Bytes:
			return value.Bytes(s.Text(string(text)))
		case *value.Vaulted:
			return text.Ciphertext
		}
		return leaf
	})
}

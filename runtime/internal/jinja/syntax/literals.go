package syntax

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/troupe/troupe/runtime/internal/value"
)

// maxDigits is Python's limit on the length of an integer's text.
const maxDigits = 4300

var (
	floatPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^\d(_?\d)*((\.\d(_?\d)*)?e[+-]?\d(_?\d)*|\.\d(_?\d)*)`)
	})
	integerPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(0b(_?[01])+|0o(_?[0-7])+|0x(_?[\da-f])+|[1-9](_?\d)*|0(_?0)*)`)
	})
)

// operand reads one token inside a tag, and returns the brackets still to be closed.
func (l *lexer) operand(brackets []byte, literalBackslashes bool) []byte {
	rest := l.rest()
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case first >= '0' && first <= '9':
		l.number()
	case first == '_' || unicode.IsLetter(first):
		after := strings.TrimLeftFunc(rest, func(r rune) bool {
			return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
		})
		l.emit(kindName, rest[:len(rest)-len(after)], nil)
		l.pos += len(rest) - len(after)
	case first == '\'' || first == '"':
		l.quoted(literalBackslashes)
	default:
		return l.operator(brackets, first)
	}
	return brackets
}

func (l *lexer) operator(brackets []byte, first rune) []byte {
	if !strings.ContainsRune("+-/*%~[](){}><=.:|,;", first) && !strings.HasPrefix(l.rest(), "!=") {
		fail(l.line, "unexpected char %s at %d", value.Repr(string(first)), l.pos)
	}
	text := l.rest()[:min(2, len(l.rest()))]
	switch text {
	case "//", "**", "==", "!=", ">=", "<=":
	default:
		text = text[:1]
	}
	if at := strings.Index("([{", text); at >= 0 {
		brackets = append(brackets, ")]}"[at])
	} else if strings.Contains(")]}", text) {
		if len(brackets) == 0 {
			fail(l.line, "unexpected '%s'", text)
		}
		if wanted := brackets[len(brackets)-1]; wanted != text[0] {
			fail(l.line, "unexpected '%s', expected '%c'", text, wanted)
		}
		brackets = brackets[:len(brackets)-1]
	}
	l.emit(kindOperator, text, nil)
	l.pos += len(text)
	return brackets
}

func (l *lexer) number() {
	var text string
	// In pairs.1.0 both numbers are indexes.
	if l.pos == 0 || l.source[l.pos-1] != '.' {
		text = floatPattern().FindString(l.rest())
	}
	if text != "" {
		// What is out of range reads as infinity, as in Python.
		f, _ := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
		l.emit(kindNumber, "float", f)
	} else {
		if text = integerPattern().FindString(l.rest()); len(text) > maxDigits {
			fail(l.line, "an integer has more than %d digits", maxDigits)
		}
		n, _ := new(big.Int).SetString(strings.ReplaceAll(text, "_", ""), 0)
		l.emit(kindNumber, "integer", value.Int(n))
	}
	l.pos += len(text)
}

func (l *lexer) quoted(literalBackslashes bool) {
	rest := l.rest()
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case rest[0]:
			text := strings.ReplaceAll(rest[1:i], "\n", l.Newline)
			if !literalBackslashes && strings.Contains(text, `\`) {
				text = l.unescape(text)
			}
			l.emit(kindString, "string", text)
			l.advance(i + 1)
			return
		}
	}
	fail(l.line, "unexpected char %s at %d", value.Repr(rest[:1]), l.pos)
}

// unescape applies Python's escapes. An unknown one keeps its backslash.
func (l *lexer) unescape(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found || after == "" {
			return out.String()
		}
		text = after[1:]
		if at := strings.IndexByte(`\'"abfnrtv`, after[0]); at >= 0 {
			out.WriteByte("\\'\"\a\b\f\n\r\t\v"[at])
		} else if at := strings.IndexByte("xuU", after[0]); at >= 0 {
			size := 2 << at
			code, err := strconv.ParseUint(text[:min(size, len(text))], 16, 32)
			if err != nil || len(text) < size || code > unicode.MaxRune {
				fail(l.line, `truncated \%c%s escape`, after[0], strings.Repeat("X", size))
			}
			out.WriteRune(rune(code))
			text = text[size:]
		} else if head := after[:min(3, len(after))]; head[0] >= '0' && head[0] <= '7' {
			size := len(head) - len(strings.TrimLeft(head, "01234567"))
			code, _ := strconv.ParseUint(head[:size], 8, 32)
			out.WriteRune(rune(code))
			text = after[size:]
		} else if after[0] == 'N' {
			fail(l.line, `the \N{name} escape is not supported: use \uXXXX`)
		} else if after[0] != '\n' {
			out.WriteByte('\\')
			text = after
		}
	}
}

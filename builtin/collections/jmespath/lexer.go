package jmespath

import (
	"strconv"
	"strings"

	troupe "github.com/troupe/troupe/sdk/go"
)

// The kind of a token is its text, or one of these.
const (
	endToken     = "the end"
	nameToken    = "a name"
	quotedToken  = "a quoted name"
	numberToken  = "a number"
	literalToken = "a literal"
)

type token struct {
	kind  string
	value any
	at    int
}

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
)

// Longer symbols come first.
var symbols = strings.Fields("[] [? || && == != <= >= . * [ ] { } ( ) , : @ & | ! < >")

func syntaxError(at int, parts ...any) error {
	return troupe.Fail("invalid JMESPath expression at column ", at+1, ": ", troupe.Fail(parts...))
}

func tokenize(text string) ([]token, error) {
	var tokens []token
	for rest := text; ; {
		rest = strings.TrimLeft(rest, " \t\r\n")
		at := len(text) - len(rest)
		if rest == "" {
			return append(tokens, token{kind: endToken, at: at}), nil
		}
		t, length, err := firstToken(rest)
		if err != nil {
			return nil, syntaxError(at, err)
		}
		t.at = at
		tokens, rest = append(tokens, t), rest[length:]
	}
}

func firstToken(text string) (t token, length int, err error) {
	run := func(set string) int { return len(text) - len(strings.TrimLeft(text[1:], set)) }
	switch c := text[:1]; {
	case strings.Contains(letters, c):
		length = run(letters + digits)
		return token{kind: nameToken, value: text[:length]}, length, nil
	case strings.Contains(digits+"-", c):
		length = run(digits)
		if text[:length] == "-" {
			return t, 0, troupe.Fail("unknown token '-'")
		}
		// An index too large for 32 bits is beyond any list, and so is the largest that fits.
		n, _ := strconv.ParseInt(text[:length], 10, 32)
		return token{kind: numberToken, value: int(n)}, length, nil
	case strings.Contains("\"'`", c):
		return delimited(text)
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(text, symbol) {
			return token{kind: symbol}, len(symbol), nil
		}
	}
	return t, 0, troupe.Fail("unknown token ", troupe.Repr(string([]rune(text)[:1])))
}

func delimited(text string) (t token, length int, err error) {
	end := 1
	for ; end < len(text) && text[end] != text[0]; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	if end >= len(text) {
		return t, 0, troupe.Fail("unclosed ", text[:1])
	}
	t.kind = literalToken
	switch body := strings.ReplaceAll(text[1:end], `\`+text[:1], text[:1]); text[0] {
	case '\'':
		t.value = body
	case '"':
		t.kind = quotedToken
		t.value, err = troupe.ParseJSON(text[:end+1])
	default:
		// Playbooks often write `web` for `"web"`, as an early JMESPath allowed.
		if t.value, err = troupe.ParseJSON(body); err != nil {
			t.value, err = troupe.ParseJSON(`"` + strings.TrimLeft(body, " \t\r\n") + `"`)
		}
	}
	return t, end + 1, err
}

package syntax

import (
	"fmt"
	"strings"
	"unicode"
)

// Options are the settings that change how a source reads.
type Options struct {
	BlockStart, BlockEnd, VariableStart, VariableEnd, CommentStart, CommentEnd string
	// LineStatement and LineComment are prefixes, off when empty.
	LineStatement, LineComment string
	Newline                    string
	TrimBlocks, LstripBlocks   bool
	KeepTrailingNewline        bool
	// LiteralBackslashes turns off escapes in the strings of {{ }}, as for a playbook's templates.
	LiteralBackslashes bool
}

// Defaults are Ansible's settings.
func Defaults() Options {
	return Options{BlockStart: "{%", BlockEnd: "%}", VariableStart: "{{", VariableEnd: "}}",
		CommentStart: "{#", CommentEnd: "#}", Newline: "\n", TrimBlocks: true}
}

// Error is a fault in a source.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// fail unwinds to Parse or ParseExpression.
func fail(line int, format string, args ...any) {
	panic(&Error{line, fmt.Sprintf(format, args...)})
}

type kind int

const (
	kindEOF kind = iota
	kindText
	kindVariable
	kindVariableEnd
	kindBlock
	kindBlockEnd
	kindName
	kindString
	kindNumber
	kindOperator
	// These open something, but never become tokens.
	kindComment
	kindLineStatement
	kindLineComment
)

type token struct {
	kind  kind
	text  string
	value any
	line  int
}

// opener is a delimiter and its next position, kept so that the source is searched once.
type opener struct {
	kind kind
	text string
	next int
}

type lexer struct {
	Options
	source    string
	pos, line int
	tokens    []token
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func newLexer(source string, options Options) *lexer {
	if strings.Contains(source, "\r") {
		source = newlines.Replace(source)
	}
	if !options.KeepTrailingNewline {
		source = strings.TrimSuffix(source, "\n")
	}
	return &lexer{Options: options, source: source, line: 1}
}

func (l *lexer) rest() string { return l.source[l.pos:] }

func (l *lexer) advance(n int) {
	l.line += strings.Count(l.source[l.pos:l.pos+n], "\n")
	l.pos += n
}

func (l *lexer) accept(text string) bool {
	found := strings.HasPrefix(l.rest(), text)
	if found {
		l.advance(len(text))
	}
	return found
}

func (l *lexer) skipSpace() {
	l.advance(len(l.rest()) - len(strings.TrimLeftFunc(l.rest(), unicode.IsSpace)))
}

func (l *lexer) emit(k kind, text string, v any) {
	l.tokens = append(l.tokens, token{k, text, v, l.line})
}

func (l *lexer) template() {
	openers := []opener{{kindVariable, l.VariableStart, -1}, {kindBlock, l.BlockStart, -1}, {kindComment, l.CommentStart, -1},
		{kindLineStatement, l.LineStatement, -1}, {kindLineComment, l.LineComment, -1}}
	for {
		open := l.nearest(openers)
		l.text(open)
		switch open.kind {
		case kindEOF:
			return
		case kindComment:
			l.comment()
		case kindLineComment:
			line, _, _ := strings.Cut(l.rest(), "\n")
			l.advance(len(line))
		case kindVariable:
			l.emit(kindVariable, "begin of print statement", nil)
			l.tag(kindVariable)
		default:
			if open.kind == kindLineStatement || !l.raw() {
				l.emit(kindBlock, "begin of statement block", nil)
				l.tag(open.kind)
			}
		}
	}
}

func (l *lexer) nearest(openers []opener) opener {
	best := opener{next: len(l.source)}
	for i := range openers {
		o := &openers[i]
		if o.text == "" {
			continue
		}
		for from := l.pos; o.next < from; {
			o.next = len(l.source)
			if at := strings.Index(l.source[from:], o.text); at >= 0 {
				o.next = from + at
			}
			if o.kind == kindLineStatement && o.next < len(l.source) && !l.startsLine(o.next) {
				from = o.next + 1
			}
		}
		if o.next < best.next || o.next == best.next && o.next < len(l.source) && len(o.text) > len(best.text) {
			best = *o
		}
	}
	return best
}

// startsLine reports whether only blanks stand before at on its line.
func (l *lexer) startsLine(at int) bool {
	before := strings.TrimRightFunc(l.source[:at], isBlank)
	return before == "" || before[len(before)-1] == '\n'
}

func isBlank(r rune) bool { return r != '\n' && unicode.IsSpace(r) }

// text emits what stands before a delimiter, and moves past that and its sign.
func (l *lexer) text(open opener) {
	text, after := l.source[l.pos:open.next], open.next+len(open.text)
	switch sign := l.source[after:]; {
	case open.kind == kindEOF:
	case strings.HasPrefix(sign, "-"):
		text, after = strings.TrimRightFunc(text, unicode.IsSpace), after+1
	case strings.HasPrefix(sign, "+"):
		after++
	case open.kind >= kindLineStatement, l.LstripBlocks && open.kind != kindVariable && l.startsLine(open.next):
		text = strings.TrimRightFunc(text, isBlank)
	}
	if text != "" {
		l.emit(kindText, "template data / text", strings.ReplaceAll(text, "\n", l.Newline))
	}
	l.advance(after - l.pos)
}

// closes moves past an end delimiter, with the white space that it swallows.
func (l *lexer) closes(end string, block bool) bool {
	rest := l.rest()
	switch {
	case rest == "":
		return false
	case rest[0] == '-' && strings.HasPrefix(rest[1:], end):
		l.advance(1 + len(end))
		l.skipSpace()
	case block && rest[0] == '+' && strings.HasPrefix(rest[1:], end):
		l.advance(1 + len(end))
	case !l.accept(end):
		return false
	case block && l.TrimBlocks:
		l.accept("\n")
	}
	return true
}

func (l *lexer) comment() {
	at := strings.Index(l.rest(), l.CommentEnd)
	if at < 0 {
		fail(l.line, "Missing end of comment tag")
	}
	l.advance(max(at-1, 0))
	if !l.closes(l.CommentEnd, true) {
		l.advance(1)
		l.closes(l.CommentEnd, true)
	}
}

// word reports whether the block that has just opened is only a word, and if so moves past its end.
func (l *lexer) word(name string, trims bool) bool {
	pos, line := l.pos, l.line
	if l.skipSpace(); l.accept(name) {
		if l.skipSpace(); l.closes(l.BlockEnd, trims) {
			return true
		}
	}
	l.pos, l.line = pos, line
	return false
}

func (l *lexer) raw() bool {
	if !l.word("raw", false) {
		return false
	}
	for from := l.pos; ; {
		at := strings.Index(l.source[from:], l.BlockStart)
		if at < 0 {
			fail(l.line, "Missing end of raw directive")
		}
		probe := lexer{Options: l.Options, source: l.source, pos: from + at + len(l.BlockStart)}
		if !probe.accept("-") {
			probe.accept("+")
		}
		if probe.word("endraw", true) {
			l.text(opener{kindBlock, l.BlockStart, from + at})
			return l.word("endraw", true)
		}
		from += at + 1
	}
}

// tag reads the inside of a tag. With kindEOF it reads a bare expression.
func (l *lexer) tag(open kind) {
	var brackets []byte
	for l.pos < len(l.source) {
		if len(brackets) == 0 && l.endsTag(open) {
			return
		}
		if before := l.pos; open == kindLineStatement && len(brackets) == 0 && l.accept(" ") {
			continue
		} else if l.skipSpace(); l.pos == before {
			brackets = l.operand(brackets, open == kindVariable && l.LiteralBackslashes)
		}
	}
	if open == kindLineStatement {
		l.emit(kindBlockEnd, "end of statement block", nil)
	}
}

func (l *lexer) endsTag(open kind) bool {
	switch {
	case open == kindVariable && l.closes(l.VariableEnd, false):
		l.emit(kindVariableEnd, "end of print statement", nil)
	case open == kindBlock && l.closes(l.BlockEnd, true), open == kindLineStatement && l.endsLine():
		l.emit(kindBlockEnd, "end of statement block", nil)
	default:
		return false
	}
	return true
}

// endsLine moves past the end of a line statement, which swallows the empty lines after it.
func (l *lexer) endsLine() bool {
	space := l.rest()[:len(l.rest())-len(strings.TrimLeftFunc(l.rest(), unicode.IsSpace))]
	end := strings.LastIndexByte(space, '\n') + 1
	l.advance(end)
	return end > 0
}

package syntax

import "slices"

// maxNesting bounds the depth of a tree. Python's own stack ends well before it.
const maxNesting = 1000

type parser struct {
	tokens []token
	depth  int
	blocks map[string]*Block
	// macros are the definitions that are open, which learn of the special names that they use.
	macros []*Macro
}

func catch(err *error) {
	switch fault := recover().(type) {
	case nil:
	case *Error:
		*err = fault
	default:
		panic(fault)
	}
}

func newParser(l *lexer) *parser {
	l.emit(kindEOF, "end of template", nil)
	return &parser{tokens: l.tokens}
}

// Parse reads a template. A fault in it is an *Error.
func Parse(source string, options Options) (template *Template, err error) {
	defer catch(&err)
	l := newLexer(source, options)
	l.template()
	p := newParser(l)
	body, _ := p.body("")
	return &Template{Body: body, Blocks: p.blocks}, nil
}

// ParseExpression reads a bare expression, as a template that prints it.
func ParseExpression(source string) (template *Template, err error) {
	defer catch(&err)
	l := newLexer(source, Defaults())
	l.tag(kindEOF)
	p := newParser(l)
	expression := p.expression()
	if p.peek().kind != kindEOF {
		p.fail("chunk after expression")
	}
	return &Template{Body: []Stmt{&Print{1, expression}}}, nil
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) second() token { return p.tokens[min(1, len(p.tokens)-1)] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != kindEOF {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) fail(format string, args ...any) { fail(p.peek().line, format, args...) }

// is reports whether t is one of the words or operators.
func (t token) is(texts ...string) bool {
	return (t.kind == kindName || t.kind == kindOperator) && slices.Contains(texts, t.text)
}

func (p *parser) accept(text string) bool {
	found := p.peek().is(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expected(what string) {
	if p.peek().kind == kindEOF {
		p.fail("unexpected end of template, expected '%s'.", what)
	}
	p.fail("expected token '%s', got '%s'", what, p.peek().text)
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(text)
	}
}

func (p *parser) expectKind(k kind, what string) token {
	if p.peek().kind != k {
		p.expected(what)
	}
	return p.next()
}

func (p *parser) name() string { return p.expectKind(kindName, "name").text }

func (p *parser) endBlock() { p.expectKind(kindBlockEnd, "end of statement block") }

// deeper counts a level of the tree. The caller puts the depth back with restore.
func (p *parser) deeper() {
	if p.depth++; p.depth > maxNesting {
		p.fail("nested more than %d levels deep", maxNesting)
	}
}

func (p *parser) restore(depth int) { p.depth = depth }

// list reads entries with commas between them, and perhaps after them, up to a closing bracket.
func (p *parser) list(closing string, entry func()) {
	for !p.accept(closing) {
		if entry(); !p.peek().is(closing) {
			p.expect(",")
		}
	}
}

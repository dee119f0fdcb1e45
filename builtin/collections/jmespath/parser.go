// Package jmespath evaluates JMESPath (jmespath.org) on the SDK's values, so that keys keep their
// order and integers stay exact. Where Python's library goes beyond the specification, so does this.
package jmespath

import troupe "github.com/troupe/troupe/sdk/go"

// Expression is a parsed query.
type Expression struct {
	kind kind
	// value is a field's or function's name, a literal, an index, an operator, a slice's bounds or a hash's keys.
	value    any
	operands []*Expression
}

type kind int

const (
	current kind = iota
	literal
	field
	index
	slice
	chain      // the second operand applied to the first
	projection // the second operand applied to each item of the first for which the third, if any, holds
	values
	flatten
	list
	hash
	or
	and
	not
	comparison
	call
	reference
)

func node(k kind, value any, operands ...*Expression) *Expression {
	return &Expression{k, value, operands}
}

// bindingPower orders the operators. A projection takes in whatever binds at least as tightly as projects.
var bindingPower = map[string]int{"|": 1, "||": 2, "&&": 3, "==": 5, "!=": 5, "<": 5, "<=": 5, ">": 5, ">=": 5,
	"[]": 9, "*": 20, "[?": 21, ".": 40, "!": 45, "{": 50, "[": 55, "(": 60}

const (
	projects = 10
	// maxTokens bounds the depth of a tree, and so of the stack.
	maxTokens = 2000
)

// parser keeps its first error, and from then on sees only the end.
type parser struct {
	tokens []token
	err    error
}

// Parse reads a query.
func Parse(text string) (*Expression, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	if len(tokens) > maxTokens {
		return nil, troupe.Fail("a JMESPath expression may have at most ", maxTokens, " tokens")
	}
	p := &parser{tokens: tokens}
	e := p.expression(0)
	if p.expect(endToken); p.err != nil {
		return nil, p.err
	}
	return e, nil
}

func (p *parser) peek(ahead int) string { return p.tokens[min(ahead, len(p.tokens)-1)].kind }

func (p *parser) next() token {
	t := p.tokens[0]
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(kind string) bool {
	if p.peek(0) != kind {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(kind string) {
	if !p.accept(kind) {
		p.fail(p.tokens[0], "expected "+kind)
	}
}

func (p *parser) fail(t token, problem string) *Expression {
	if p.err == nil {
		p.err = syntaxError(t.at, problem, ", found ", t.kind)
	}
	p.tokens = p.tokens[len(p.tokens)-1:]
	return node(current, nil)
}

func (p *parser) expression(power int) *Expression {
	left := p.prefix(p.next())
	for power < bindingPower[p.peek(0)] {
		left = p.infix(left, p.next())
	}
	return left
}

func (p *parser) prefix(t token) *Expression {
	here := node(current, nil)
	switch t.kind {
	case "@":
		return here
	case literalToken:
		return node(literal, t.value)
	case nameToken, quotedToken:
		if t.kind == nameToken && p.accept("(") {
			return node(call, t.value, p.arguments()...)
		}
		return node(field, t.value)
	case "*":
		return p.project(node(values, nil, here), bindingPower["*"])
	case "!":
		return node(not, nil, p.expression(bindingPower["!"]))
	case "&":
		return node(reference, nil, p.expression(0))
	case "(":
		inner := p.expression(0)
		p.expect(")")
		return inner
	case "{":
		return p.hash()
	case "[":
		if next := p.peek(0); next != numberToken && next != ":" && (next != "*" || p.peek(1) != "]") {
			return p.list()
		}
		return p.infix(here, t)
	case "[]", "[?":
		return p.infix(here, t)
	}
	return p.fail(t, "expected an expression")
}

func (p *parser) infix(left *Expression, t token) *Expression {
	power := bindingPower[t.kind]
	switch t.kind {
	case "|":
		return node(chain, nil, left, p.expression(power))
	case "||":
		return node(or, nil, left, p.expression(power))
	case "&&":
		return node(and, nil, left, p.expression(power))
	case "==", "!=", "<", "<=", ">", ">=":
		return node(comparison, t.kind, left, p.expression(power))
	case ".":
		if p.accept("*") {
			return p.project(node(values, nil, left), power)
		}
		return node(chain, nil, left, p.afterDot(power))
	case "[]":
		return p.project(node(flatten, nil, left), power)
	case "[?":
		condition := p.expression(0)
		p.expect("]")
		filtered := p.project(left, power)
		filtered.operands = append(filtered.operands, condition)
		return filtered
	case "[":
		return p.subscript(left)
	}
	return p.fail(t, "expected an operator")
}

func (p *parser) subscript(left *Expression) *Expression {
	if p.accept("*") {
		p.expect("]")
		return p.project(left, bindingPower["*"])
	}
	var bounds []any
	for more := true; more; more = len(bounds) < 3 && p.accept(":") {
		var bound any
		if p.peek(0) == numberToken {
			bound = p.next().value
		}
		bounds = append(bounds, bound)
	}
	if len(bounds) == 1 && bounds[0] == nil {
		return p.fail(p.tokens[0], "expected an index, a slice or *")
	}
	if p.expect("]"); len(bounds) == 1 {
		return node(index, bounds[0], left)
	}
	return p.project(node(slice, append(bounds, nil), left), bindingPower["*"])
}

func (p *parser) project(source *Expression, power int) *Expression {
	each := node(current, nil)
	switch next := p.peek(0); {
	case bindingPower[next] < projects:
	case next == "[" || next == "[?":
		each = p.expression(power)
	default:
		p.expect(".")
		each = p.afterDot(power)
	}
	return node(projection, nil, source, each)
}

func (p *parser) afterDot(power int) *Expression {
	switch next := p.peek(0); {
	case next == nameToken || next == quotedToken || next == "*":
		return p.expression(power)
	case p.accept("["):
		return p.list()
	case p.accept("{"):
		return p.hash()
	}
	return p.fail(p.tokens[0], "expected a name, *, [ or {")
}

func (p *parser) list() *Expression {
	e := node(list, nil)
	for more := true; more; more = p.accept(",") {
		e.operands = append(e.operands, p.expression(0))
	}
	p.expect("]")
	return e
}

func (p *parser) hash() *Expression {
	var keys []any
	var operands []*Expression
	for more := true; more; more = p.accept(",") {
		key := p.next()
		if key.kind != nameToken && key.kind != quotedToken {
			return p.fail(key, "expected a key")
		}
		p.expect(":")
		keys, operands = append(keys, key.value), append(operands, p.expression(0))
	}
	p.expect("}")
	return node(hash, keys, operands...)
}

// arguments does not insist on commas, as Python's library does not.
func (p *parser) arguments() (operands []*Expression) {
	for p.err == nil && !p.accept(")") {
		operands = append(operands, p.expression(0))
		p.accept(",")
	}
	return operands
}

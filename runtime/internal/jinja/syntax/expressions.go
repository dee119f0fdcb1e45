package syntax

import (
	"slices"
	"strings"
)

func (p *parser) expression() Expr {
	defer p.restore(p.depth)
	p.deeper()
	result := p.or()
	for p.accept("if") {
		p.deeper()
		conditional := &Conditional{Then: result, Test: p.or()}
		if p.accept("else") {
			conditional.Else = p.expression()
		}
		result = conditional
	}
	return result
}

// chain reads operands joined by operators that bind from the left. In Jinja ** does too.
func (p *parser) chain(operand func() Expr, operators ...string) Expr {
	defer p.restore(p.depth)
	left := operand()
	for p.peek().is(operators...) {
		p.deeper()
		left = &Binary{Op: p.next().text, Left: left, Right: operand()}
	}
	return left
}

func (p *parser) or() Expr      { return p.chain(p.and, "or") }
func (p *parser) and() Expr     { return p.chain(p.not, "and") }
func (p *parser) sum() Expr     { return p.chain(p.concat, "+", "-") }
func (p *parser) product() Expr { return p.chain(p.power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.chain(p.filtered, "**") }

func (p *parser) not() Expr {
	if !p.accept("not") {
		return p.compare()
	}
	defer p.restore(p.depth)
	p.deeper()
	return &Unary{"not", p.not()}
}

func (p *parser) compare() Expr {
	chain := Compare{First: p.sum()}
	for {
		switch {
		case p.peek().is("==", "!=", "<", "<=", ">", ">=", "in"):
			chain.Ops = append(chain.Ops, p.next().text)
		case p.peek().is("not") && p.second().is("in"):
			chain.Ops = append(chain.Ops, p.next().text+" "+p.next().text)
		case chain.Ops == nil:
			return chain.First
		default:
			return &chain
		}
		chain.Rest = append(chain.Rest, p.sum())
	}
}

func (p *parser) concat() Expr {
	parts := []Expr{p.product()}
	for p.accept("~") {
		parts = append(parts, p.product())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return &Concat{parts}
}

func (p *parser) filtered() Expr {
	defer p.restore(p.depth)
	for result := p.signed(); ; p.deeper() {
		switch {
		case p.accept("|"):
			result = p.filter(result)
		case p.accept("is"):
			result = p.test(result)
		case p.accept("("):
			result = &Call{result, p.arguments()}
		default:
			return result
		}
	}
}

func (p *parser) signed() Expr {
	if !p.peek().is("-", "+") {
		return p.postfix(p.primary())
	}
	defer p.restore(p.depth)
	p.deeper()
	return &Unary{p.next().text, p.signed()}
}

func constant(name string) (v any, ok bool) {
	switch name {
	case "true", "True":
		return true, true
	case "false", "False":
		return false, true
	}
	return nil, name == "none" || name == "None"
}

func (p *parser) primary() Expr {
	switch t := p.next(); {
	case t.kind == kindName:
		if v, ok := constant(t.text); ok {
			return &Const{v}
		}
		p.noteUse(t.text)
		return &Name{t.text}
	case t.kind == kindNumber:
		return &Const{t.value}
	case t.kind == kindString:
		parts := []string{t.value.(string)}
		for p.peek().kind == kindString {
			parts = append(parts, p.next().value.(string))
		}
		return &Const{strings.Join(parts, "")}
	case t.is("("):
		if p.accept(")") {
			return &Tuple{}
		}
		inner := p.tuple(p.expression)
		p.expect(")")
		return inner
	case t.is("["):
		list := &List{}
		p.list("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case t.is("{"):
		dict := &Dict{}
		p.list("}", func() {
			dict.Keys = append(dict.Keys, p.expression())
			p.expect(":")
			dict.Values = append(dict.Values, p.expression())
		})
		return dict
	default:
		fail(t.line, "unexpected '%s'", t.text)
		return nil
	}
}

func (p *parser) noteUse(name string) {
	for _, m := range p.macros {
		m.Varargs = m.Varargs || name == "varargs"
		m.Kwargs = m.Kwargs || name == "kwargs"
		m.Caller = m.Caller || name == "caller"
	}
}

// tuple reads one entry, or several with commas. It stops before the words of ends.
func (p *parser) tuple(entry func() Expr, ends ...string) Expr {
	atEnd := func() bool {
		t := p.peek()
		return t.kind == kindVariableEnd || t.kind == kindBlockEnd || t.is(")") || t.is(ends...)
	}
	if atEnd() {
		p.fail("Expected an expression, got '%s'", p.peek().text)
	}
	items := []Expr{entry()}
	if !p.peek().is(",") {
		return items[0]
	}
	for p.accept(",") && !atEnd() {
		items = append(items, entry())
	}
	return &Tuple{items}
}

func (p *parser) postfix(of Expr) Expr {
	defer p.restore(p.depth)
	for ; ; p.deeper() {
		switch {
		case p.accept("."):
			switch t := p.next(); {
			case t.kind == kindName:
				of = &Attribute{of, t.text}
			case t.kind == kindNumber && t.text == "integer":
				of = &Item{of, &Const{t.value}}
			default:
				fail(t.line, "expected name or number")
			}
		case p.accept("["):
			of = p.subscript(of)
		case p.accept("("):
			of = &Call{of, p.arguments()}
		default:
			return of
		}
	}
}

func (p *parser) subscript(of Expr) Expr {
	bound := func() Expr {
		if p.peek().is(":", "]") {
			return nil
		}
		return p.expression()
	}
	first := bound()
	if p.accept(":") {
		slice := &Slice{Of: of, Start: first, Stop: bound()}
		if p.accept(":") {
			slice.Step = bound()
		}
		p.expect("]")
		return slice
	}
	if first == nil {
		first = &Tuple{}
	} else if p.peek().is(",") {
		items := []Expr{first}
		for p.accept(",") {
			items = append(items, p.expression())
		}
		first = &Tuple{items}
	}
	p.expect("]")
	return &Item{of, first}
}

// arguments reads what follows an opening parenthesis.
func (p *parser) arguments() (a Arguments) {
	p.list(")", func() {
		ordered := a.StarStar == nil
		switch {
		case p.accept("*"):
			ordered = ordered && a.Star == nil
			a.Star = p.expression()
		case p.accept("**"):
			a.StarStar = p.expression()
		case p.peek().kind == kindName && p.second().is("="):
			name := p.name()
			if p.next(); slices.Contains(a.Names, name) {
				p.fail("keyword argument repeated: %s", name)
			}
			a.Names, a.Values = append(a.Names, name), append(a.Values, p.expression())
		default:
			ordered = ordered && a.Star == nil && a.Names == nil
			a.Args = append(a.Args, p.expression())
		}
		if !ordered || len(a.Names) > maxNesting {
			p.fail("invalid syntax for function call expression")
		}
	})
	return a
}

func (p *parser) dottedName() string {
	parts := []string{p.name()}
	for p.accept(".") {
		parts = append(parts, p.name())
	}
	return strings.Join(parts, ".")
}

func (p *parser) filter(input Expr) *Filter {
	filter := &Filter{Input: input, Name: p.dottedName()}
	if p.accept("(") {
		filter.Arguments = p.arguments()
	}
	return filter
}

func (p *parser) test(input Expr) Expr {
	negated := p.accept("not")
	test := &Filter{Input: input, Name: p.dottedName(), Test: true}
	switch t := p.peek(); {
	case p.accept("("):
		test.Arguments = p.arguments()
	case t.is("is"):
		p.fail("You cannot chain multiple tests with is")
	case t.is("else", "or", "and"):
	case t.kind == kindName, t.kind == kindString, t.kind == kindNumber, t.is("[", "{"):
		test.Args = []Expr{p.postfix(p.primary())}
	}
	if negated {
		return &Unary{"not", test}
	}
	return test
}

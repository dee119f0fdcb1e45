package syntax

import (
	"slices"
	"strings"
)

// body reads statements up to a tag of ends, and returns that tag's name. inside is the open tag.
func (p *parser) body(inside string, ends ...string) (body []Stmt, end string) {
	defer p.restore(p.depth)
	p.deeper()
	expecting := func() string {
		if inside == "" {
			return ""
		}
		return " Jinja was looking for the following tags: '" + strings.Join(ends, "' or '") +
			"'. The innermost block that needs to be closed is '" + inside + "'."
	}
	if inside != "" {
		p.accept(":")
		p.endBlock()
	}
	for {
		switch t := p.next(); t.kind {
		case kindText:
			body = append(body, &Text{Line(t.line), t.value})
		case kindVariable:
			body = append(body, &Print{Line(t.line), p.tuple(p.expression)})
			p.expectKind(kindVariableEnd, "end of print statement")
		case kindBlock:
			if p.peek().kind != kindName {
				p.fail("tag name expected")
			}
			tag := p.name()
			if slices.Contains(ends, tag) {
				return body, tag
			}
			statement := p.statement(tag, Line(t.line))
			if statement == nil {
				fail(t.line, "Encountered unknown tag '%s'.%s", tag, expecting())
			}
			body = append(body, statement)
			p.endBlock()
		default:
			if inside != "" {
				p.fail("Unexpected end of template.%s", expecting())
			}
			return body, ""
		}
	}
}

// until reads the body of a tag that has no branches.
func (p *parser) until(tag string) []Stmt {
	body, _ := p.body(tag, "end"+tag)
	return body
}

func (p *parser) statement(tag string, line Line) Stmt {
	switch tag {
	case "if":
		return p.branch(line)
	case "for":
		return p.loop(line)
	case "set":
		return p.set(line)
	case "filter":
		return &Capture{Line: line, Filter: p.filters(p.filter(nil)), Body: p.until(tag)}
	case "with":
		return p.with(line)
	case "autoescape":
		// Ansible's native output is never escaped.
		p.expression()
		return &With{Line: line, Body: p.until(tag)}
	case "print":
		return p.print(line)
	case "macro":
		m := &Macro{Line: line, Name: p.name()}
		p.expect("(")
		p.signature(m)
		return p.macroBody(m, tag)
	case "call":
		return p.callBlock(line)
	case "block":
		return p.block(line)
	case "extends":
		return &Extends{line, p.expression()}
	case "include":
		include := &Include{Line: line, Template: p.expression()}
		if include.IgnoreMissing = p.accept("ignore"); include.IgnoreMissing {
			p.expect("missing")
		}
		include.WithContext = p.context(true)
		return include
	case "import":
		statement := &Import{Line: line, Template: p.expression()}
		p.expect("as")
		statement.Module, statement.WithContext = p.name(), p.context(false)
		return statement
	case "from":
		return p.from(line)
	}
	return nil
}

func (p *parser) branch(line Line) Stmt {
	defer p.restore(p.depth)
	p.deeper()
	statement := &If{Line: line, Test: p.tuple(p.or)}
	var end string
	switch statement.Then, end = p.body("if", "elif", "else", "endif"); end {
	case "elif":
		statement.Else = []Stmt{p.branch(Line(p.peek().line))}
	case "else":
		statement.Else = p.until("if")
	}
	return statement
}

// target reads what is assigned to. Only set may name a namespace's field.
func (p *parser) target(fields bool, ends ...string) Expr {
	return p.tuple(func() Expr {
		if p.accept("(") {
			defer p.restore(p.depth)
			p.deeper()
			inner := p.target(false)
			p.expect(")")
			return inner
		}
		name := p.name()
		if _, fixed := constant(name); fixed {
			p.fail("can't assign to '%s'", name)
		}
		if fields && p.accept(".") {
			return &Attribute{&Name{name}, p.name()}
		}
		return &Name{name}
	}, ends...)
}

func (p *parser) loop(line Line) Stmt {
	statement := &For{Line: line, Target: p.target(false, "in")}
	if name, ok := statement.Target.(*Name); ok && name.Name == "loop" {
		p.fail("Can't assign to special loop variable in for-loop target")
	}
	p.expect("in")
	statement.Over = p.tuple(p.or, "recursive")
	if p.accept("if") {
		statement.Test = p.expression()
	}
	statement.Recursive = p.accept("recursive")
	var end string
	if statement.Body, end = p.body("for", "endfor", "else"); end == "else" {
		statement.Else = p.until("for")
	}
	return statement
}

func (p *parser) filters(input Expr) Expr {
	defer p.restore(p.depth)
	for ; p.accept("|"); p.deeper() {
		input = p.filter(input)
	}
	return input
}

func (p *parser) set(line Line) Stmt {
	target := p.target(true)
	if p.accept("=") {
		return &Set{line, target, p.tuple(p.expression)}
	}
	return &Capture{line, target, p.filters(nil), p.until("set")}
}

func (p *parser) with(line Line) Stmt {
	statement := &With{Line: line}
	for p.peek().kind != kindBlockEnd {
		if statement.Targets != nil {
			p.expect(",")
		}
		statement.Targets = append(statement.Targets, p.target(false))
		p.expect("=")
		statement.Values = append(statement.Values, p.expression())
	}
	statement.Body = p.until("with")
	return statement
}

func (p *parser) print(line Line) Stmt {
	group := &With{Line: line}
	for p.peek().kind != kindBlockEnd {
		if group.Body != nil {
			p.expect(",")
		}
		group.Body = append(group.Body, &Print{line, p.expression()})
	}
	return group
}

func (p *parser) signature(m *Macro) {
	p.list(")", func() {
		var fallback Expr
		if m.Params = append(m.Params, p.name()); p.accept("=") {
			fallback = p.expression()
		} else if n := len(m.Defaults); n > 0 && m.Defaults[n-1] != nil {
			p.fail("non-default argument follows default argument")
		}
		m.Defaults = append(m.Defaults, fallback)
	})
}

func (p *parser) macroBody(m *Macro, tag string) *Macro {
	p.macros = append(p.macros, m)
	m.Body = p.until(tag)
	p.macros = p.macros[:len(p.macros)-1]
	m.Varargs = m.Varargs && !slices.Contains(m.Params, "varargs")
	m.Kwargs = m.Kwargs && !slices.Contains(m.Params, "kwargs")
	m.Caller = m.Caller && !slices.Contains(m.Params, "caller")
	return m
}

func (p *parser) callBlock(line Line) Stmt {
	caller := &Macro{Line: line, Name: "caller"}
	if p.accept("(") {
		p.signature(caller)
	}
	call, ok := p.expression().(*Call)
	if !ok {
		p.fail("expected call")
	}
	return &CallBlock{line, call, p.macroBody(caller, "call")}
}

func (p *parser) block(line Line) Stmt {
	block := &Block{Line: line, Name: p.name(), Scoped: p.accept("scoped"), Required: p.accept("required")}
	if p.blocks[block.Name] != nil {
		p.fail("block '%s' defined twice", block.Name)
	}
	if p.blocks == nil {
		p.blocks = map[string]*Block{}
	}
	p.blocks[block.Name] = block
	block.Body = p.until("block")
	p.accept(block.Name)
	return block
}

func (p *parser) atContext() bool { return p.peek().is("with", "without") && p.second().is("context") }

func (p *parser) context(fallback bool) bool {
	if !p.atContext() {
		return fallback
	}
	with := p.next().is("with")
	p.next()
	return with
}

func (p *parser) from(line Line) Stmt {
	statement := &Import{Line: line, Template: p.expression()}
	p.expect("import")
	for more := true; more && !p.atContext(); more = p.accept(",") {
		name := p.name()
		if strings.HasPrefix(name, "_") {
			p.fail("names starting with an underline can not be imported")
		}
		alias := name
		if p.accept("as") {
			alias = p.name()
		}
		statement.Names, statement.Aliases = append(statement.Names, name), append(statement.Aliases, alias)
	}
	statement.WithContext = p.context(false)
	return statement
}

package syntax

import "slices"

// Walk calls visit for each statement and expression of body, outer ones first, with the line of
// the statement that it belongs to.
func Walk(body []Stmt, visit func(node any, line int)) {
	for _, statement := range body {
		line := statement.SourceLine()
		visit(statement, line)
		expressions, inner := parts(statement)
		walkExpressions(expressions, line, visit)
		Walk(inner, visit)
	}
}

func walkExpressions(expressions []Expr, line int, visit func(any, int)) {
	for _, expression := range expressions {
		if expression != nil {
			visit(expression, line)
			walkExpressions(operands(expression), line, visit)
		}
	}
}

func parts(statement Stmt) ([]Expr, []Stmt) {
	switch s := statement.(type) {
	case *Print:
		return []Expr{s.Value}, nil
	case *If:
		return []Expr{s.Test}, slices.Concat(s.Then, s.Else)
	case *For:
		return []Expr{s.Target, s.Over, s.Test}, slices.Concat(s.Body, s.Else)
	case *Set:
		return []Expr{s.Target, s.Value}, nil
	case *Capture:
		return []Expr{s.Target, s.Filter}, s.Body
	case *With:
		return slices.Concat(s.Targets, s.Values), s.Body
	case *Macro:
		return s.Defaults, s.Body
	case *CallBlock:
		return append([]Expr{s.Call}, s.Caller.Defaults...), s.Caller.Body
	case *Block:
		return nil, s.Body
	case *Extends:
		return []Expr{s.Template}, nil
	case *Include:
		return []Expr{s.Template}, nil
	case *Import:
		return []Expr{s.Template}, nil
	}
	return nil, nil
}

func operands(expression Expr) []Expr {
	switch e := expression.(type) {
	case *List:
		return e.Items
	case *Tuple:
		return e.Items
	case *Dict:
		return slices.Concat(e.Keys, e.Values)
	case *Attribute:
		return []Expr{e.Of}
	case *Item:
		return []Expr{e.Of, e.Key}
	case *Slice:
		return []Expr{e.Of, e.Start, e.Stop, e.Step}
	case *Call:
		return e.after(e.Function)
	case *Filter:
		return e.after(e.Input)
	case *Unary:
		return []Expr{e.Of}
	case *Binary:
		return []Expr{e.Left, e.Right}
	case *Concat:
		return e.Parts
	case *Compare:
		return append([]Expr{e.First}, e.Rest...)
	case *Conditional:
		return []Expr{e.Then, e.Test, e.Else}
	}
	return nil
}

func (a *Arguments) after(first Expr) []Expr {
	return slices.Concat([]Expr{first}, a.Args, a.Values, []Expr{a.Star, a.StarStar})
}

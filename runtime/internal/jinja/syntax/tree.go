// Package syntax parses Jinja 3.1 into trees, which never change once built.
package syntax

// Expr is an expression: a pointer to one of the types from Const to Conditional.
type Expr any

// Stmt is a statement: a pointer to one of the types from Text to Import.
type Stmt interface{ SourceLine() int }

// Line counts from 1.
type Line int

// SourceLine implements Stmt.
func (l Line) SourceLine() int { return int(l) }

// Template is a whole source.
type Template struct {
	Body   []Stmt
	Blocks map[string]*Block
}

type (
	// Const is a literal scalar.
	Const struct{ Value any }
	// Name reads a variable or, as a target, sets one.
	Name struct{ Name string }
	// List is [a, b].
	List struct{ Items []Expr }
	// Tuple is (a, b), also as a target.
	Tuple struct{ Items []Expr }
	// Dict is {k: v}.
	Dict struct{ Keys, Values []Expr }
	// Attribute is of.name or, as a target, a namespace's field.
	Attribute struct {
		Of   Expr
		Name string
	}
	// Item is of[key].
	Item struct{ Of, Key Expr }
	// Slice is of[start:stop:step], where each bound may be nil.
	Slice struct{ Of, Start, Stop, Step Expr }
	// Call is function(arguments).
	Call struct {
		Function Expr
		Arguments
	}
	// Filter is input | name(arguments), or with Test input is name(arguments). The innermost Input
	// of a block's filter is nil.
	Filter struct {
		Input Expr
		Name  string
		Test  bool
		Arguments
	}
	// Unary is not, - or +.
	Unary struct {
		Op string
		Of Expr
	}
	// Binary is arithmetic, "and" or "or".
	Binary struct {
		Op          string
		Left, Right Expr
	}
	// Concat is a ~ b ~ c.
	Concat struct{ Parts []Expr }
	// Compare is a chain such as a < b <= c. An operator may be "in" or "not in".
	Compare struct {
		First Expr
		Ops   []string
		Rest  []Expr
	}
	// Conditional is then if test else otherwise, where Else may be nil.
	Conditional struct{ Test, Then, Else Expr }
)

// Arguments are those of a call, a filter or a test.
type Arguments struct {
	Args     []Expr
	Names    []string
	Values   []Expr
	Star     Expr
	StarStar Expr
}

type (
	// Text is output as it stands. It is a string, boxed once.
	Text struct {
		Line
		Text any
	}
	// Print is {{ value }}.
	Print struct {
		Line
		Value Expr
	}
	// If holds an elif as the only statement of Else.
	If struct {
		Line
		Test       Expr
		Then, Else []Stmt
	}
	// For is a loop, whose Test may be nil.
	For struct {
		Line
		Target, Over, Test Expr
		Recursive          bool
		Body, Else         []Stmt
	}
	// Set assigns Value.
	Set struct {
		Line
		Target, Value Expr
	}
	// Capture renders Body and passes it through Filter, if any. It assigns the result, or prints it
	// if Target is nil.
	Capture struct {
		Line
		Target, Filter Expr
		Body           []Stmt
	}
	// With is a scope.
	With struct {
		Line
		Targets, Values []Expr
		Body            []Stmt
	}
	// Macro defines one. Defaults line up with Params and may be nil.
	Macro struct {
		Line
		Name                    string
		Params                  []string
		Defaults                []Expr
		Body                    []Stmt
		Varargs, Kwargs, Caller bool
	}
	// CallBlock calls a macro with a body.
	CallBlock struct {
		Line
		Call   *Call
		Caller *Macro
	}
	// Block is a part that a child template may replace.
	Block struct {
		Line
		Name             string
		Scoped, Required bool
		Body             []Stmt
	}
	// Extends names the parent template.
	Extends struct {
		Line
		Template Expr
	}
	// Include renders another template in place.
	Include struct {
		Line
		Template                   Expr
		IgnoreMissing, WithContext bool
	}
	// Import binds a template's exports: all of them as Module, or else Names as Aliases.
	Import struct {
		Line
		Template       Expr
		Module         string
		Names, Aliases []string
		WithContext    bool
	}
)

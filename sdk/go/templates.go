package troupe

// The calls in this file need VariablesRender. Text that the playbook's author wrote, named by its
// argument, is evaluated with the rights of the run. Text, files and variables that the plugin
// supplies reach only the variables and lookups that the plugin's own grants allow.

// RenderArgument renders one of the plugin's Unrendered arguments.
func (r *Request) RenderArgument(name string) (any, error) {
	return r.Call("argument.render", MapOf("name", name))
}

// EvaluateArgument evaluates one of the plugin's Unrendered arguments as an expression. What is
// undefined is an error, unless the plugin accepts Undefined.
func (r *Request) EvaluateArgument(name string) (any, error) {
	return r.Call("argument.evaluate", MapOf("name", name))
}

// CheckArgument evaluates one of the plugin's Unrendered arguments as `when` does: a condition, or a
// list of them up to the first that is false, which it returns as written.
func (r *Request) CheckArgument(name string) (holds bool, failed any, err error) {
	m, err := callAs[*Map](r, "argument.check", MapOf("name", name))
	return m.Bool("holds"), m.At("failed"), err
}

// Evaluate evaluates an expression, with variables that take precedence over the host's.
func (r *Request) Evaluate(expression string, variables *Map) (any, error) {
	return r.Call("template.evaluate", MapOf("expression", expression, "variables", variables))
}

// Template is a template file and its settings. Empty settings are those of the template action.
type Template struct {
	// Path is a file on the controller, which also needs ControllerRead. Without it Text is rendered.
	Path string
	Text string
	// Name is the value of template_path, if that is not Path.
	Name string
	// Variables take precedence over the host's. For a file the host adds template_path and its kin.
	Variables *Map
	// Destination is the value of template_destpath.
	Destination string

	BlockStart, BlockEnd, VariableStart, VariableEnd, CommentStart, CommentEnd string
	// KeepBlockNewline is trim_blocks=false.
	KeepBlockNewline bool
	LstripBlocks     bool
	Newline          string
}

func (t Template) message() *Map {
	return fields("path", t.Path, "name", t.Name, "text", t.Text, "variables", t.Variables, "destination", t.Destination,
		"block_start", t.BlockStart, "block_end", t.BlockEnd, "variable_start", t.VariableStart,
		"variable_end", t.VariableEnd, "comment_start", t.CommentStart, "comment_end", t.CommentEnd,
		"keep_block_newline", t.KeepBlockNewline, "lstrip_blocks", t.LstripBlocks, "newline", t.Newline)
}

// Render renders a template. One whose only output is a value keeps that value's type.
func (r *Request) Render(template Template) (any, error) {
	return r.Call("template.render", template.message())
}

// RenderBlob renders a template to text that stays in the host.
func (r *Request) RenderBlob(template Template) (Blob, error) {
	return blobOf(r.Call("template.render", template.message().Set("blob", true)))
}

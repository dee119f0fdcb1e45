package jinja

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/troupe/troupe/runtime/internal/jinja/syntax"
	"github.com/troupe/troupe/runtime/internal/value"
)

// family is shared by a template and those that it extends.
type family struct {
	// blocks are the definitions of each name, the youngest first.
	blocks map[string][]definition
	// parent is the template that runs once the current one has ended.
	parent *execution
}

type definition struct {
	*syntax.Block
	x *execution
}

// render runs the template, and then those that it extends. It sees the names of outer.
func (x *execution) render(outer *frame, out *output) {
	x.top = &frame{parent: outer}
	if x.Blocks != nil {
		x.joinFamily(&family{})
	}
	depth := x.depth
	for current := x; ; x.enter() {
		current.body(current.Body, x.top, out)
		if x.family == nil || x.family.parent == nil {
			break
		}
		current, x.family.parent = x.family.parent, nil
	}
	x.depth = depth
}

func (x *execution) joinFamily(kin *family) {
	if x.family = kin; kin.blocks == nil {
		kin.blocks = map[string][]definition{}
	}
	for name, block := range x.Blocks {
		kin.blocks[name] = append(kin.blocks[name], definition{block, x})
	}
}

func (x *execution) extend(s *syntax.Extends, f *frame) {
	if x.family == nil {
		x.joinFamily(&family{})
	}
	if x.family.parent != nil {
		raisef("extended multiple times")
	}
	parent := x.other(x.eval(s.Template, f), false)
	parent.top = x.top
	parent.joinFamily(x.family)
	x.family.parent = parent
}

func (x *execution) block(s *syntax.Block, f *frame, out *output) {
	if out == nil {
		return
	}
	definitions := x.family.blocks[s.Name]
	if s.Required && len(definitions) == 1 {
		raisef("Required block '%s' not found", s.Name)
	}
	if !s.Scoped {
		f = x.top
	}
	x.enter()
	runBlock(definitions, f, out)
	x.leave()
}

func runBlock(definitions []definition, outer *frame, out *output) {
	d, f := definitions[0], &frame{parent: outer}
	if len(definitions) > 1 {
		f.set("super", blockFunction(definitions[1:], outer))
	} else {
		f.set("super", d.x.undefined("there is no parent block called '"+d.Name+"'."))
	}
	d.x.body(d.Body, f, out)
}

func blockFunction(definitions []definition, outer *frame) *function {
	return &function{definitions[0].Name, func(*Call) any {
		var out output
		runBlock(definitions, outer, &out)
		return definitions[0].x.join(&out)
	}}
}

// self gives a template its blocks.
type self struct{ x *execution }

func (*self) TypeName() string { return "TemplateReference" }
func (*self) Repr() string     { return "<TemplateReference None>" }

func (s *self) attribute(_ *Renderer, name string) (any, bool) {
	if s.x.family == nil || s.x.family.blocks[name] == nil {
		return nil, false
	}
	return blockFunction(s.x.family.blocks[name], s.x.top), true
}

// other prepares the template of a name, or the first that exists of a list of names.
func (x *execution) other(names any, optional bool) *execution {
	candidates := []any{names}
	if _, isText := textOf(use(names)); !isText {
		candidates = x.iterate(names)
	}
	var tried []string
	for _, candidate := range candidates {
		name := x.force(candidate)
		if isMarker(name) {
			continue
		}
		if tried = append(tried, x.str(name)); x.plugins == nil {
			continue
		}
		source, path, err := x.plugins.ReadTemplate(x.str(name), x.searchPath)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		other := &execution{Renderer: x.Renderer, source: value.Origin{File: must(path, err)}, inFile: true,
			searchPath: x.searchPath, variables: x.variables, blind: x.blind}
		other.load(x.env.file(source, x.options, false))
		return other
	}
	if !optional {
		raisef("'%s' not found in search paths: %s", strings.Join(tried, "', '"), strings.Join(x.searchPath, ", "))
	}
	return nil
}

// renderOther runs an included or imported template. Without context it sees no variable at all.
func (x *execution) renderOther(other *execution, withContext bool, f *frame, out *output) {
	if !withContext {
		f, other.variables, other.blind = nil, &frame{}, true
	}
	x.enter()
	other.render(f, out)
	x.leave()
}

func (x *execution) include(s *syntax.Include, f *frame, out *output) {
	if other := x.other(x.eval(s.Template, f), s.IgnoreMissing); other != nil {
		x.renderOther(other, s.WithContext, f, out)
	}
}

func (x *execution) importNames(s *syntax.Import, f *frame) {
	imported := &module{x: x.other(x.eval(s.Template, f), false)}
	x.renderOther(imported.x, s.WithContext, f, &imported.out)
	if s.Module != "" {
		f.set(s.Module, imported)
	}
	for i, name := range s.Names {
		v, ok := imported.attribute(x.Renderer, name)
		if !ok {
			v = x.undefined("the template '" + imported.x.source.File + "' does not export the requested name '" + name + "'")
		}
		f.set(s.Aliases[i], v)
	}
}

// module is an imported template.
type module struct {
	x   *execution
	out output
}

func (*module) TypeName() string { return "TemplateModule" }
func (m *module) Repr() string   { return "<TemplateModule " + value.Repr(m.x.source.File) + ">" }
func (m *module) String() string { return m.x.printed(m.x.plain(m.x.join(&m.out), forOutput)) }

func (m *module) attribute(_ *Renderer, name string) (any, bool) {
	return (&frame{bindings: m.x.top.bindings}).get(name)
}

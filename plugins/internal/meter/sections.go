package meter

import (
	"slices"
	"strings"
)

const (
	sectionCustom byte = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
)

var sectionOrder = []byte{
	sectionType, sectionImport, sectionFunction, sectionTable, sectionMemory, sectionGlobal,
	sectionExport, sectionStart, sectionElement, sectionDataCount, sectionCode, sectionData,
}

const (
	typeI32       = 0x7f
	typeI64       = 0x7e
	typeF64       = 0x7c
	typeVector    = 0x7b
	typeFuncref   = 0x70
	typeExternref = 0x6f
	typeFunction  = 0x60
	typeEmpty     = 0x40
)

const (
	kindFunction byte = iota
	kindTable
	kindMemory
	kindGlobal
)

type signature struct{ parameters, results []byte }

func (s signature) String() string {
	var text []byte
	for _, types := range [][]byte{s.parameters, s.results} {
		for _, t := range types {
			switch t {
			case typeI32:
				text = append(text, 'i')
			case typeI64:
				text = append(text, 'I')
			default:
				text = append(text, '?')
			}
		}
		text = append(text, ':')
	}
	return string(text[:len(text)-1])
}

type global struct {
	valueType byte
	mutable   bool
}

// restorable reports whether a host can read and set the global's whole value.
func (g global) restorable() bool { return g.valueType >= typeF64 }

// rewriter holds what is known of the original, and the new sections so far.
// Everything injected comes last in its index space, except the imported
// function, which moves the module's own functions up by one.
type rewriter struct {
	Module
	out [sectionDataCount + 1]list

	types     []signature
	functions []uint32 // the type of each, imports first
	globals   []global
	start     int64
	dataCount int64
	locals    int

	references  map[uint32]uint32 // function → the global that holds its reference
	referenced  []uint32
	resultTypes map[string]uint32 // results → the type of a block that yields them
}

func (w *rewriter) readSections(wasm []byte) {
	next := 0
	eachSection(wasm, func(id byte, r *reader) {
		if id == sectionCustom {
			return
		}
		position := slices.Index(sectionOrder, id)
		if position < 0 {
			refuse("the module has a section of kind %d, which is not in WebAssembly 2.0", id)
		}
		if position < next {
			r.malformed("a section is out of order")
		}
		next = position + 1
		w.readSection(id, r)
		r.finish()
	})
	if w.out[sectionCode].count != len(w.functions)-len(w.Imports) {
		refuse("the module is malformed: a function has no body")
	}
	if w.dataCount >= 0 && w.dataCount != int64(w.out[sectionData].count) {
		refuse("the module is malformed: the number of data segments is not as declared")
	}
}

func (w *rewriter) readSection(id byte, r *reader) {
	each := func(what string, limit int, read func(*reader)) {
		for range r.count(what, limit) {
			read(r)
		}
	}
	switch id {
	case sectionType:
		values := 0
		each("types", maxTypes, func(r *reader) {
			if values += w.readType(r); values > maxTypeValues {
				refuse("the module's types have more than %d parameters and results", maxTypeValues)
			}
		})
	case sectionImport:
		each("imports", maxImports, w.readImport)
	case sectionFunction:
		each("functions", maxFunctions, w.readFunction)
	case sectionTable:
		each("tables", maxTables, w.readTable)
	case sectionMemory:
		each("memories", 1, w.readMemory)
	case sectionGlobal:
		each("globals", maxGlobals, w.readGlobal)
	case sectionExport:
		each("exports", maxExports, w.readExport)
	case sectionStart:
		index := r.index("function", len(w.functions))
		if w.signatureOf(index) != ":" {
			r.malformed("the start function has parameters or results")
		}
		w.start = int64(w.moved(index))
	case sectionElement:
		elements := 0
		each("element segments", maxSegments, func(r *reader) { elements += w.readElements(r, maxElements-elements) })
	case sectionDataCount:
		w.dataCount = int64(r.u32())
	case sectionCode:
		w.out[id].bytes = make([]byte, 0, min(len(r.rest())*5/4, maxCodeSize))
		body := &bodyRewriter{rewriter: w}
		each("function bodies", len(w.functions)-len(w.Imports), body.rewrite)
	case sectionData:
		each("data segments", maxSegments, w.readData)
	}
}

func (w *rewriter) signatureOf(function uint32) string {
	return w.types[w.functions[function]].String()
}

// moved is the new index of a function.
func (w *rewriter) moved(function uint32) uint32 {
	if int(function) >= len(w.Imports) {
		return function + 1
	}
	return function
}

func (w *rewriter) function(r *reader) uint32 { return w.moved(r.index("function", len(w.functions))) }

func (r *reader) valueType() byte {
	t := r.byte()
	if (t < typeVector || t > typeI32) && t != typeFuncref && t != typeExternref {
		r.unsupported("type", uint32(t))
	}
	return t
}

func (r *reader) referenceType() byte {
	t := r.byte()
	if t != typeFuncref && t != typeExternref {
		r.unsupported("reference type", uint32(t))
	}
	return t
}

func (r *reader) unsupported(what string, code uint32) {
	refuse("at byte %d the module uses %s %#x, which is not in WebAssembly 2.0", r.at, what, code)
}

func (r *reader) valueTypes(what string) []byte {
	n := r.count(what, maxParameters)
	for range n {
		r.valueType()
	}
	return r.since(r.at - n)
}

func (w *rewriter) readType(r *reader) (values int) {
	if form := r.byte(); form != typeFunction {
		r.unsupported("type", uint32(form))
	}
	s := signature{r.valueTypes("parameters in one type"), r.valueTypes("results in one type")}
	w.types = append(w.types, s)
	w.addType(s)
	return len(s.parameters) + len(s.results)
}

func (w *rewriter) addType(s signature) uint32 {
	types := &w.out[sectionType]
	types.item().op(typeFunction).sized(s.parameters).sized(s.results)
	return uint32(types.count - 1)
}

func (w *rewriter) readImport(r *reader) {
	module, name := r.name(), r.name()
	if r.byte() != kindFunction {
		refuse("the module imports %.80q from %.80q, and only functions can be imported", name, module)
	}
	if strings.HasPrefix(module, reserved) {
		refuse("the module imports from %.80q, which is reserved", module)
	}
	index := r.index("type", len(w.types))
	w.functions = append(w.functions, index)
	w.Imports = append(w.Imports, Function{module, name, w.types[index].String()})
	w.out[sectionImport].item().name(module).name(name).op(kindFunction).u32(index)
}

func (w *rewriter) readFunction(r *reader) {
	index := r.index("type", len(w.types))
	w.functions = append(w.functions, index)
	w.out[sectionFunction].item().u32(index)
}

// limits reads a least and a greatest size, and lowers the greatest to limit.
func (r *reader) limits(what string, limit uint32) (least, greatest uint32) {
	flags := r.byte()
	if flags > 1 {
		r.unsupported("a shared or 64-bit memory or table, kind", uint32(flags))
	}
	least, greatest = uint32(r.count(what, int(limit))), limit
	if flags == 1 {
		greatest = min(r.u32(), limit)
	}
	return least, greatest
}

func (w *rewriter) readTable(r *reader) {
	t := r.referenceType()
	least, greatest := r.limits("elements in one table", maxTableSize)
	w.out[sectionTable].item().op(t, 1).u32(least).u32(greatest)
}

func (w *rewriter) readMemory(r *reader) {
	least, greatest := r.limits("pages of memory", 1<<16)
	w.Pages = least
	w.out[sectionMemory].item().op(1).u32(least).u32(greatest)
}

func (w *rewriter) readGlobal(r *reader) {
	t, mutable := r.valueType(), r.byte()
	if mutable > 1 {
		r.malformed("a global is neither constant nor mutable")
	}
	w.globals = append(w.globals, global{t, mutable == 1})
	w.copyConstant(r, w.out[sectionGlobal].item().op(t, mutable))
}

// copyConstant copies an initialiser. With no imported globals, it is one instruction.
func (w *rewriter) copyConstant(r *reader, out *writer) {
	switch op := r.byte(); {
	case op >= opI32Const && op <= opF64Const:
		copyNumber(op, r, out)
	case op == opRefNull:
		out.op(op, r.referenceType())
	case op == opRefFunc:
		out.op(op).u32(w.function(r))
	case op == opVectorPrefix && r.u32() == vectorConst:
		out.op(op, vectorConst).op(r.bytes(16)...)
	default:
		r.malformed("an initialiser is not a constant")
	}
	r.endConstant()
	out.op(opEnd)
}

func (r *reader) endConstant() {
	if r.byte() != opEnd {
		r.malformed("an initialiser is not a constant")
	}
}

func (w *rewriter) readExport(r *reader) {
	name := r.name()
	if strings.HasPrefix(name, reserved) {
		refuse("the module exports %.80q, which is reserved", name)
	}
	switch kind := r.byte(); kind {
	case kindFunction:
		index := r.index("function", len(w.functions))
		w.Exports = append(w.Exports, Function{Name: name, Signature: w.signatureOf(index)})
		w.export(name, kind, w.moved(index))
	case kindMemory:
		w.export(name, kind, r.index("memory", w.out[sectionMemory].count))
		if w.Memory != "memory" {
			w.Memory = name
		}
	case kindTable:
		w.table(r)
	case kindGlobal:
		r.index("global", len(w.globals))
	default:
		r.unsupported("export kind", uint32(kind))
	}
}

func (w *rewriter) export(name string, kind byte, index uint32) {
	w.out[sectionExport].item().name(name).op(kind).u32(index)
}

func (w *rewriter) table(r *reader) uint32 { return r.index("table", w.out[sectionTable].count) }

func (w *rewriter) readElements(r *reader, limit int) int {
	const notActive, explicitTable, expressions = 1, 2, 4
	flags := r.u32()
	if flags > notActive|explicitTable|expressions {
		r.unsupported("element segment kind", flags)
	}
	out := w.out[sectionElement].item().u32(flags)
	if flags&notActive == 0 {
		if flags&explicitTable != 0 {
			out.u32(w.table(r))
		}
		w.copyConstant(r, out)
	}
	switch {
	case flags&(notActive|explicitTable) == 0:
	case flags&expressions != 0:
		out.op(r.referenceType())
	default:
		out.op(r.zero())
	}
	n := r.count("further table elements", limit)
	out.u32(uint32(n))
	for range n {
		if flags&expressions != 0 {
			w.copyConstant(r, out)
		} else {
			out.u32(w.function(r))
		}
	}
	return n
}

// zero reads the index of the only memory, or a reserved byte.
func (r *reader) zero() byte { return byte(r.index("memory or kind", 1)) }

// readData takes active segments out. Once applied, such a segment is the same
// as an empty passive one, which stays in its place if code can name it.
func (w *rewriter) readData(r *reader) {
	const active, passive, activeInMemory = 0, 1, 2
	var kept []byte
	switch kind := r.u32(); kind {
	case passive:
		kept = r.bytes(r.u32())
	case active, activeInMemory:
		if kind == activeInMemory {
			r.zero()
		}
		if r.byte() != opI32Const {
			r.malformed("a data segment's offset is not a constant")
		}
		offset := uint32(r.signed(32))
		r.endConstant()
		content := r.bytes(r.u32())
		if uint64(offset)+uint64(len(content)) > uint64(w.Pages)*PageSize {
			r.malformed("a data segment lies outside the memory")
		}
		w.Data = append(w.Data, Segment{offset, content})
	default:
		r.unsupported("data segment kind", kind)
	}
	if w.dataCount >= 0 {
		w.out[sectionData].item().op(passive).sized(kept)
	}
}

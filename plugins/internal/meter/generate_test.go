package meter

import "pgregory.net/rapid"

// generator writes a valid module whose code always ends. Function 0 is an
// import; each of the others takes two numbers, calls only later ones, and is
// in the table.
type generator struct {
	t         *rapid.T
	code      writer
	functions int
	current   int
	labels    []bool // of the open blocks, whether a branch there takes one number
	loops     int
}

const (
	typeBinary = iota // (i32, i32) → i32
	typePair          // () → (i32, i32)

	loopCounters = 2 // locals after the parameters
	opI32Load    = 0x28
	opI32Store   = 0x36
	opI32And     = 0x71
	opI32Divide  = 0x6d
	opI32Mul     = 0x6c
	opI32Xor     = 0x73
)

func (g *generator) draw(least, greatest int) int {
	return rapid.IntRange(least, greatest).Draw(g.t, "n")
}

func generateModule(t *rapid.T) []byte {
	g := &generator{t: t}
	g.functions = g.draw(2, 5)
	var w rewriter
	w.addType(signature{[]byte{typeI32, typeI32}, []byte{typeI32}})
	w.addType(signature{results: []byte{typeI32, typeI32}})
	w.out[sectionImport].item().name("host").name("mix").op(kindFunction, typeBinary)
	w.out[sectionTable].item().op(typeFuncref, 0, byte(g.functions+1))
	w.out[sectionMemory].item().op(1, 1, 2)
	w.out[sectionGlobal].item().op(typeI32, 1, opI32Const, 7, opEnd)
	w.export("memory", kindMemory, 0)
	w.export("run", kindFunction, 1)
	elements := w.out[sectionElement].item().op(0, opI32Const, 0, opEnd, byte(g.functions))
	for g.current = range g.functions {
		elements.op(byte(g.current))
		if g.current > 0 {
			g.code, g.labels = writer{[]byte{1, loopCounters, typeI32}}, []bool{true}
			g.expression(4)
			w.out[sectionFunction].item().op(typeBinary)
			w.out[sectionCode].item().sized(g.code.op(opEnd).bytes)
		}
	}
	w.out[sectionData].item().op(0, opI32Const, byte(g.draw(0, 60)), opEnd).name("active data")
	w.out[sectionData].item().op(1).name("passive data")
	return w.encode()
}

func (g *generator) several(n, depth int) {
	for range n {
		g.expression(depth)
	}
}

func (g *generator) small(depth int, mask int64) {
	g.expression(depth)
	g.code.op(opI32Const).signed(mask).op(opI32And)
}

func (g *generator) inside(takesNumber bool, body func()) {
	g.labels = append(g.labels, takesNumber)
	body()
	g.labels = g.labels[:len(g.labels)-1]
	g.code.op(opEnd)
}

func (g *generator) label() byte {
	at := g.draw(0, len(g.labels)-1)
	for !g.labels[at] {
		at--
	}
	return byte(len(g.labels) - 1 - at)
}

func (g *generator) callee() byte {
	if index := g.draw(g.current+1, g.functions); index < g.functions {
		return byte(index)
	}
	return 0
}

// expression leaves one number on the stack, or leaves the block.
func (g *generator) expression(depth int) {
	out := &g.code
	kinds := 15
	if depth--; depth < 0 {
		kinds = 2
	}
	switch kinds - g.draw(0, kinds) {
	case 0:
		out.op(opI32Const).signed(int64(rapid.Int32().Draw(g.t, "constant")))
	case 1:
		out.op(opLocalGet, byte(g.draw(0, 1+loopCounters)))
	case 2:
		out.op(opGlobalGet, 0)
	case 3:
		g.several(2, depth)
		out.op(rapid.SampledFrom([]byte{opI32Add, opI32Mul, opI32Xor, opI32Divide}).Draw(g.t, "operator"))
	case 4:
		g.expression(depth)
		out.op(opLocalTee, byte(g.draw(0, 1)))
	case 5:
		g.expression(depth)
		out.op(opReturn)
	case 6:
		g.several(2, depth)
		out.op(opBranchIf, g.label())
	case 7:
		g.expression(depth)
		g.small(depth, 3)
		out.op(opBranchTable, 2, g.label(), g.label(), g.label())
	case 8:
		g.small(depth, 1)
		out.op(opIf, typeI32)
		g.inside(true, func() {
			g.expression(depth)
			out.op(opElse)
			g.expression(depth)
		})
	case 9:
		out.op(opBlock, typePair)
		g.inside(false, func() { g.several(2, depth) })
		out.op(opI32Sub)
	case 10:
		g.several(2, depth)
		out.op(opCall, g.callee())
	case 11:
		g.several(2, depth)
		out.op(opI32Const, g.callee(), opCallIndirect, typeBinary, 0)
	case 12: // through the table's spare place
		g.several(2, depth)
		out.op(opI32Const, byte(g.functions), opRefFunc, g.callee(), opTableSet, 0)
		out.op(opI32Const, byte(g.functions), opCallIndirect, typeBinary, 0)
	case 13:
		g.small(depth, 63)
		out.op(opI32Load, 2, byte(g.draw(0, 8)))
	default:
		g.statement(depth)
		g.expression(depth)
	}
}

func (g *generator) statement(depth int) {
	out := &g.code
	switch kind := g.draw(0, 5); {
	case kind <= 1 && g.loops < loopCounters:
		counter := byte(2 + g.loops)
		g.loops++
		out.op(opI32Const, byte(g.draw(1, 4)), opLocalSet, counter, opLoop, typeEmpty)
		g.inside(false, func() {
			g.statement(depth)
			out.op(opLocalGet, counter, opI32Const, 1, opI32Sub, opLocalTee, counter, opBranchIf, 0)
		})
		g.loops--
	case kind == 2:
		g.small(depth, 63)
		g.expression(depth)
		out.op(opI32Store, 2, 0)
	case kind == 3:
		for range 3 {
			g.small(depth, 7)
		}
		out.op(opBulkPrefix).op(rapid.SampledFrom([][]byte{
			{memoryFill, 0}, {memoryCopy, 0, 0}, {memoryInit, 1, 0},
		}).Draw(g.t, "bulk")...)
	default:
		g.expression(depth)
		out.op(opGlobalGet, 0, opI32Add, opGlobalSet, 0)
	}
}

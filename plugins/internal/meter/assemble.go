package meter

import (
	"encoding/binary"
	"math"
	"strconv"
)

// writer encodes a part of a module. Numbers get their shortest form, so the
// engine cannot divide the bytes into instructions differently than we did.
type writer struct{ bytes []byte }

func (w *writer) op(bytes ...byte) *writer {
	w.bytes = append(w.bytes, bytes...)
	return w
}

func (w *writer) u32(n uint32) *writer {
	w.bytes = binary.AppendUvarint(w.bytes, uint64(n))
	return w
}

func (w *writer) signed(n int64) *writer {
	for ; n < -64 || n > 63; n >>= 7 {
		w.op(byte(n) | 0x80)
	}
	return w.op(byte(n) & 0x7f)
}

func (w *writer) sized(part []byte) *writer { return w.u32(uint32(len(part))).op(part...) }
func (w *writer) name(name string) *writer  { return w.sized([]byte(name)) }

// blank writes an i32.const whose value fill gives later.
func (w *writer) blank() (at int) {
	w.op(opI32Const, 0x80, 0x80, 0x80, 0x80, 0)
	return len(w.bytes) - 5
}

func (w *writer) fill(at, n int) {
	n = min(n, 1<<27)
	for i := range 4 {
		w.bytes[at+i] = byte(n>>(7*i)) | 0x80
	}
}

// list is the content of a section.
type list struct {
	writer
	count int
}

func (l *list) item() *writer {
	l.count++
	return &l.writer
}

// The injected globals follow the module's own in this order, and then come
// those that hold references.
const (
	globalFuel = iota
	globalStack
	globalTainted
	injectedGlobals
)

func (w *rewriter) injected(global int) uint32 { return uint32(len(w.globals) + global) }

func (w *rewriter) assemble() *Module {
	nothing := w.addType(signature{})
	w.out[sectionImport].item().name(ImportModule).name(Refuel).op(kindFunction).u32(nothing)

	w.out[sectionFunction].item().u32(nothing)
	w.out[sectionCode].item().sized([]byte{0, opEnd})
	w.export(Probe, kindFunction, uint32(len(w.functions)+1))
	if w.start >= 0 {
		w.export(Start, kindFunction, uint32(w.start))
	}
	w.addGlobals()

	w.Functions = w.out[sectionCode].count
	w.Wasm = w.encode()
	w.out[sectionCode] = list{}
	for range w.Functions {
		w.out[sectionCode].item().sized([]byte{0, opUnreachable, opEnd})
	}
	w.Skeleton = w.encode()
	module := w.Module
	return &module
}

func (w *rewriter) addGlobals() {
	for i, g := range w.globals {
		if g.mutable && g.restorable() {
			w.export(GlobalPrefix+strconv.Itoa(w.Globals), kindGlobal, uint32(i))
			w.Globals++
		}
	}
	counter := func(name string, global int, first int64) {
		w.out[sectionGlobal].item().op(typeI32, 1, opI32Const).signed(first).op(opEnd)
		w.export(name, kindGlobal, w.injected(global))
	}
	counter(Fuel, globalFuel, 0)
	counter(Stack, globalStack, math.MaxInt32)
	counter(Tainted, globalTainted, 0)
	for _, function := range w.referenced {
		w.out[sectionGlobal].item().op(typeFuncref, 0, opRefFunc).u32(function).op(opEnd)
	}
}

func (w *rewriter) encode() []byte {
	size := len(header)
	for _, section := range w.out {
		size += len(section.bytes) + 1 + 2*binary.MaxVarintLen32
	}
	module := writer{append(make([]byte, 0, size), header...)}
	for _, id := range sectionOrder {
		section := w.out[id]
		if id == sectionDataCount {
			section.count = w.out[sectionData].count
		}
		if section.count > 0 {
			count := new(writer).u32(uint32(section.count)).bytes
			module.op(id).u32(uint32(len(count) + len(section.bytes))).op(count...).op(section.bytes...)
		}
	}
	return module.bytes
}

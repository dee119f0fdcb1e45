package meter

import "math"

// A frame's size is estimated from these, and a byte for each instruction.
const (
	frameBytes = 64
	localBytes = 16
)

// A stretch is the code of a function or a loop without the loops inside it.
// No instruction runs twice in one pass, so each pass pays for all up front.
type stretch struct {
	blank int // where its cost goes
	cost  int
	depth int // of blocks, inside it
}

// bodyRewriter turns each function into
//
//	stack -= frame; fuel -= cost; if either is negative, refuel
//	block (the body, where return is a branch to here) end
//	stack += frame
type bodyRewriter struct {
	*rewriter
	in   *reader
	code writer

	localCount   int // the scratch local comes after these
	depth        int // open blocks, the function's own included
	stretches    []stretch
	instructions int
	constant     int64 // the value of the previous instruction if that was i32.const, or -1
}

func (b *bodyRewriter) rewrite(section *reader) {
	out := &b.out[sectionCode]
	s := b.types[b.functions[len(b.Imports)+out.count]]
	b.in, b.code.bytes = section.sized(), b.code.bytes[:0]
	if len(b.in.rest()) > maxFunctionSize {
		refuse("a function of the module is larger than %d MiB", maxFunctionSize>>20)
	}
	b.copyLocals(len(s.parameters))

	fuel, stack := b.injected(globalFuel), b.injected(globalStack)
	frame := b.adjust(stack, opI32Sub)
	b.depth, b.instructions, b.constant = 1, 0, -1
	b.stretches = append(b.stretches[:0], stretch{blank: b.adjust(fuel, opI32Sub), depth: 1})
	b.code.op(opGlobalGet).u32(stack).op(opGlobalGet).u32(fuel).op(opI32Or)
	b.refuelIfNegative()
	b.openBody(s.results)
	for b.depth > 0 {
		b.instructions++
		b.charge(1)
		b.instruction()
	}
	b.in.finish()
	size := frameBytes + localBytes*b.localCount + b.instructions
	b.code.fill(frame, size)
	b.code.fill(b.adjust(stack, opI32Add), size)
	b.code.op(opEnd)

	if len(out.bytes)+len(b.code.bytes) > maxCodeSize {
		refuse("the module has more than %d MiB of code", maxCodeSize>>20)
	}
	out.item().sized(b.code.bytes)
}

func (b *bodyRewriter) copyLocals(parameters int) {
	groups := b.in.count("groups of locals in one function", maxLocals)
	b.code.u32(uint32(groups + 1))
	b.localCount = parameters
	for range groups {
		n := b.in.count("locals in one function", maxLocals)
		b.localCount += n
		b.code.u32(uint32(n)).op(b.in.valueType())
	}
	b.code.op(1, typeI32)
	if b.localCount > maxLocals {
		refuse("the module has %d locals in one function, and the limit is %d", b.localCount, maxLocals)
	}
	if b.locals += b.localCount; b.locals > maxModuleLocals {
		refuse("the module has more than %d locals", maxModuleLocals)
	}
}

func (b *bodyRewriter) openBody(results []byte) {
	b.code.op(opBlock)
	switch len(results) {
	case 0:
		b.code.op(typeEmpty)
	case 1:
		b.code.op(results[0])
	default:
		index, known := b.resultTypes[string(results)]
		if !known {
			index = b.addType(signature{results: results})
			b.resultTypes[string(results)] = index
		}
		b.code.signed(int64(index))
	}
}

// adjust changes a counter by an amount that is filled in later.
func (b *bodyRewriter) adjust(counter uint32, op byte) (blank int) {
	blank = b.code.op(opGlobalGet).u32(counter).blank()
	b.code.op(op, opGlobalSet).u32(counter)
	return blank
}

func (b *bodyRewriter) refuelIfNegative() {
	b.code.op(opI32Const, 0, opI32LessSigned, opIf, typeEmpty, opCall).u32(uint32(len(b.Imports))).op(opEnd)
}

func (b *bodyRewriter) checkFuel() {
	b.code.op(opGlobalGet).u32(b.injected(globalFuel))
	b.refuelIfNegative()
}

func (b *bodyRewriter) charge(cost int) { b.stretches[len(b.stretches)-1].cost += cost }

// chargeLength pays for a bulk operation, whose length is on top of the stack.
func (b *bodyRewriter) chargeLength(length int64) {
	const shift = 2 // which also keeps the fuel from wrapping around
	if length >= 0 && length <= math.MaxUint8 {
		b.charge(int(length >> shift))
		return
	}
	fuel, scratch := b.injected(globalFuel), uint32(b.localCount)
	b.code.op(opLocalTee).u32(scratch).op(opGlobalGet).u32(fuel).op(opLocalGet).u32(scratch)
	b.code.op(opI32Const, shift, opI32ShiftRight, opI32Sub, opGlobalSet).u32(fuel)
	b.checkFuel()
}

func (b *bodyRewriter) taint() {
	b.code.op(opI32Const, 1, opGlobalSet).u32(b.injected(globalTainted))
}

func (b *bodyRewriter) open(op byte) {
	b.code.op(op)
	switch rest := b.in.rest(); {
	case len(rest) > 0 && rest[0] == typeEmpty:
		b.code.op(b.in.byte())
	case len(rest) > 0 && rest[0]&0xc0 == 0x40: // a negative number of one byte
		b.code.op(b.in.valueType())
	default:
		b.code.signed(int64(b.in.index("type", len(b.types))))
	}
	if b.depth++; b.depth > maxBlockNesting {
		refuse("the module nests blocks more than %d deep", maxBlockNesting)
	}
	if op == opLoop {
		if len(b.stretches) > maxLoopNesting {
			refuse("the module nests loops more than %d deep", maxLoopNesting)
		}
		b.stretches = append(b.stretches, stretch{blank: b.adjust(b.injected(globalFuel), opI32Sub), depth: b.depth})
		b.checkFuel()
	}
}

func (b *bodyRewriter) close() {
	b.code.op(opEnd)
	last := len(b.stretches) - 1
	if s := b.stretches[last]; s.depth == b.depth {
		b.code.fill(s.blank, s.cost)
		b.stretches = b.stretches[:last]
	}
	b.depth--
}

// reference replaces ref.func, for which wazero allocates each time it runs,
// by a global that is set once.
func (b *bodyRewriter) reference(function uint32) {
	global, known := b.references[function]
	if !known {
		if len(b.referenced) == maxGlobals {
			refuse("the module's code refers to more than %d functions", maxGlobals)
		}
		global = b.injected(injectedGlobals + len(b.referenced))
		b.references[function] = global
		b.referenced = append(b.referenced, function)
	}
	b.code.op(opGlobalGet).u32(global)
}

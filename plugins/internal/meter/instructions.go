package meter

const (
	opUnreachable   = 0x00
	opNop           = 0x01
	opBlock         = 0x02
	opLoop          = 0x03
	opIf            = 0x04
	opElse          = 0x05
	opEnd           = 0x0b
	opBranch        = 0x0c
	opBranchIf      = 0x0d
	opBranchTable   = 0x0e
	opReturn        = 0x0f
	opCall          = 0x10
	opCallIndirect  = 0x11
	opDrop          = 0x1a
	opSelect        = 0x1b
	opSelectTyped   = 0x1c
	opLocalGet      = 0x20
	opLocalSet      = 0x21
	opLocalTee      = 0x22
	opGlobalGet     = 0x23
	opGlobalSet     = 0x24
	opTableGet      = 0x25
	opTableSet      = 0x26
	opFirstAccess   = 0x28
	opLastAccess    = 0x3e
	opMemorySize    = 0x3f
	opMemoryGrow    = 0x40
	opI32Const      = 0x41
	opI64Const      = 0x42
	opF32Const      = 0x43
	opF64Const      = 0x44
	opFirstNumeric  = 0x45
	opI32LessSigned = 0x48
	opI32Add        = 0x6a
	opI32Sub        = 0x6b
	opI32Or         = 0x72
	opI32ShiftRight = 0x76
	opLastNumeric   = 0xc4
	opRefNull       = 0xd0
	opRefIsNull     = 0xd1
	opRefFunc       = 0xd2
	opBulkPrefix    = 0xfc
	opVectorPrefix  = 0xfd
)

// After opBulkPrefix. Those below memoryInit are saturating conversions.
const (
	memoryInit = iota + 8
	dataDrop
	memoryCopy
	memoryFill
	tableInit
	elementDrop
	tableCopy
	tableGrow
	tableSize
	tableFill
)

// After opVectorPrefix.
const (
	vectorLastAccess      = 11
	vectorConst           = 12
	vectorShuffle         = 13
	vectorFirstLane       = 21
	vectorLastLane        = 34
	vectorFirstLaneAccess = 84
	vectorLastLaneAccess  = 91
	vectorLoad32Zero      = 92
	vectorLoad64Zero      = 93
	vectorLast            = 255
)

// growthCost is the fuel for an instruction that leaves compiled code for Go.
const growthCost = 200

func (b *bodyRewriter) instruction() {
	in, out := b.in, &b.code
	previous := b.constant
	b.constant = -1
	switch op := in.byte(); op {
	case opUnreachable, opNop, opElse, opDrop, opSelect, opRefIsNull:
		out.op(op)
	case opBlock, opLoop, opIf:
		b.open(op)
	case opEnd:
		b.close()
	case opBranch, opBranchIf:
		out.op(op).u32(in.index("label", b.depth))
	case opBranchTable:
		n := in.count("targets in one branch", maxBranchTargets)
		out.op(op).u32(uint32(n))
		for range n + 1 {
			out.u32(in.index("label", b.depth))
		}
	case opReturn:
		out.op(opBranch).u32(uint32(b.depth - 1))
	case opCall:
		out.op(op).u32(b.function(in))
	case opCallIndirect:
		out.op(op).u32(in.index("type", len(b.types))).u32(b.table(in))
	case opSelectTyped:
		if in.u32() != 1 {
			in.malformed("select has other than one type")
		}
		out.op(op, 1, in.valueType())
	case opLocalGet, opLocalSet, opLocalTee:
		out.op(op).u32(in.index("local", b.localCount))
	case opGlobalGet, opGlobalSet:
		index := in.index("global", len(b.globals))
		if op == opGlobalSet && !b.globals[index].restorable() {
			b.taint()
		}
		out.op(op).u32(index)
	case opTableGet:
		out.op(op).u32(b.table(in))
	case opTableSet:
		b.taint()
		out.op(op).u32(b.table(in))
	case opMemorySize:
		out.op(op, in.zero())
	case opMemoryGrow:
		b.charge(growthCost)
		out.op(op, in.zero())
	case opI32Const:
		b.constant = copyNumber(op, in, out)
	case opI64Const, opF32Const, opF64Const:
		copyNumber(op, in, out)
	case opRefNull:
		out.op(op, in.referenceType())
	case opRefFunc:
		b.reference(b.function(in))
	case opBulkPrefix:
		b.bulkInstruction(previous)
	case opVectorPrefix:
		b.vectorInstruction()
	default:
		out.op(op)
		if op >= opFirstAccess && op <= opLastAccess {
			b.copyAddress()
		} else if op < opFirstNumeric || op > opLastNumeric {
			in.unsupported("instruction", uint32(op))
		}
	}
}

// copyNumber copies a constant, and returns it if it is an integer.
func copyNumber(op byte, in *reader, out *writer) (n int64) {
	out.op(op)
	switch op {
	case opI32Const:
		n = int64(int32(in.signed(32)))
		out.signed(n)
	case opI64Const:
		n = in.signed(64)
		out.signed(n)
	case opF32Const:
		out.op(in.bytes(4)...)
	case opF64Const:
		out.op(in.bytes(8)...)
	}
	return n
}

func (b *bodyRewriter) copyAddress() {
	const alignments = 5 // a larger number names another memory
	b.code.u32(b.in.index("alignment", alignments)).u32(b.in.u32())
}

func (b *bodyRewriter) bulkInstruction(length int64) {
	in, out := b.in, &b.code
	op := in.u32()
	switch op {
	case memoryInit, memoryCopy, memoryFill:
		b.chargeLength(length)
	case tableInit, tableCopy, tableGrow, tableFill:
		b.charge(growthCost)
		b.chargeLength(length)
		b.taint()
	case dataDrop, elementDrop:
		b.taint()
	}
	out.op(opBulkPrefix).u32(op)
	switch op {
	case memoryInit:
		out.u32(in.index("data segment", int(max(b.dataCount, 0)))).op(in.zero())
	case dataDrop:
		out.u32(in.index("data segment", int(max(b.dataCount, 0))))
	case memoryCopy:
		out.op(in.zero(), in.zero())
	case memoryFill:
		out.op(in.zero())
	case tableInit:
		out.u32(in.index("element segment", b.out[sectionElement].count)).u32(b.table(in))
	case elementDrop:
		out.u32(in.index("element segment", b.out[sectionElement].count))
	case tableCopy:
		out.u32(b.table(in)).u32(b.table(in))
	case tableGrow, tableSize, tableFill:
		out.u32(b.table(in))
	default:
		if op > tableFill {
			in.unsupported("instruction 0xfc", op)
		}
	}
}

func (b *bodyRewriter) vectorInstruction() {
	op := b.in.u32()
	b.code.op(opVectorPrefix).u32(op)
	switch {
	case op <= vectorLastAccess, op == vectorLoad32Zero, op == vectorLoad64Zero:
		b.copyAddress()
	case op == vectorConst, op == vectorShuffle:
		b.code.op(b.in.bytes(16)...)
	case op >= vectorFirstLane && op <= vectorLastLane:
		b.code.op(b.in.byte())
	case op >= vectorFirstLaneAccess && op <= vectorLastLaneAccess:
		b.copyAddress()
		b.code.op(b.in.byte())
	case op > vectorLast:
		b.in.unsupported("instruction 0xfd", op)
	}
}

// Package meter rewrites a WebAssembly 2.0 module so that a host can stop it
// and reset it.
//
// The rewritten module spends fuel at function entries, loops and bulk
// operations, and calls the host when none is left. It counts its stack, has
// bounded tables, and runs no code when it is instantiated: its data and its
// start function are left to the host.
//
// Rewrite does not check types; the engine does that afterwards. It does check
// every index, since one past the module's own would reach what was injected.
package meter

// Version changes whenever Rewrite's output does, since that output is cached.
const Version = 1

// What a rewritten module imports and exports beyond its own.
const (
	// ImportModule holds Refuel, which returns nothing and is called when the
	// global Fuel or Stack is negative. It must set Fuel or stop the guest.
	ImportModule = reserved + "meter"
	Refuel       = "refuel"

	// Fuel counts down by about one for each instruction.
	Fuel = reserved + "fuel"
	// Stack counts down by an estimate of each frame's bytes, and up on return.
	Stack = reserved + "stack"
	// Tainted becomes 1 when the guest changes what a host cannot put back: a
	// table, a segment, or a global that holds a vector or a reference.
	Tainted = reserved + "tainted"
	// GlobalPrefix, with a number below Module.Globals, names a mutable global.
	GlobalPrefix = reserved + "global."
	// Start is the module's start function, if it had one.
	Start = reserved + "start"
	// Probe does nothing in Module.Wasm, and traps in Module.Skeleton.
	Probe = reserved + "probe"

	reserved = "troupe."
)

// PageSize is the unit of a guest's memory.
const PageSize = 1 << 16

// Caps on a module's shape. Each bounds what a few bytes can make an engine allocate.
const (
	maxTypes         = 10_000
	maxTypeValues    = 100_000 // parameters and results of all types
	maxParameters    = 256
	maxImports       = 1_000
	maxExports       = 10_000
	maxFunctions     = 100_000
	maxGlobals       = 10_000
	maxTables        = 8
	maxTableSize     = 200_000
	maxElements      = 400_000 // in all segments
	maxSegments      = 100_000
	maxLocals        = 10_000
	maxModuleLocals  = 2_000_000
	maxBlockNesting  = 5_000
	maxLoopNesting   = 50
	maxBranchTargets = 65_536
	maxFunctionSize  = 4 << 20
	maxCodeSize      = 48 << 20 // after rewriting
)

// Module is the result of Rewrite.
type Module struct {
	// Wasm is the rewritten module.
	Wasm []byte
	// Skeleton is Wasm with a trap for every function's body. Code compiled from
	// Wasm fits it, and it is much quicker to decode and validate.
	Skeleton []byte

	// Imports and Exports are the original's functions.
	Imports, Exports []Function
	// Memory is the name under which the memory is exported, or "".
	Memory string
	// Pages is the memory's first size, and Data what must be written there, in
	// this order, before any code runs. Data points into the original.
	Pages uint32
	Data  []Segment

	Globals   int
	Functions int // with a body
}

// Function is an import or an export.
type Function struct {
	Module, Name string
	// Signature has a letter for each parameter, a colon and one for each
	// result: i and I for 32 and 64-bit integers, ? for the rest.
	Signature string
}

// Segment is a piece of memory.
type Segment struct {
	Offset uint32
	Bytes  []byte
}

// Rewrite meters a module, or says why it is refused.
func Rewrite(wasm []byte) (module *Module, err error) {
	defer catch(&err)
	w := &rewriter{start: -1, dataCount: -1, references: map[uint32]uint32{}, resultTypes: map[string]uint32{}}
	w.readSections(wasm)
	return w.assemble(), nil
}

// FunctionNames returns the names that the original module gives to functions,
// which are given by their index in the rewritten one. A name that the module
// lacks is "", and the host's functions are left out.
func FunctionNames(original []byte, rewritten []uint32) (names []string, err error) {
	defer catch(&err)
	var imports uint32
	found := map[uint32]string{}
	for _, index := range rewritten {
		found[index-1] = ""
	}
	eachSection(original, func(id byte, content *reader) {
		switch {
		case id == sectionImport:
			imports = content.u32()
		case id == sectionCustom && content.name() == "name":
			readNames(content, found)
		}
	})
	for _, index := range rewritten {
		if index > imports {
			names = append(names, found[index-1])
		}
	}
	return names, nil
}

func readNames(r *reader, wanted map[uint32]string) {
	const functionNames = 1
	for !r.done() {
		if id, part := r.byte(), r.sized(); id == functionNames {
			for range part.u32() {
				index, name := part.u32(), part.bytes(part.u32())
				if _, ok := wanted[index]; ok {
					wanted[index] = string(name)
				}
			}
		}
	}
}

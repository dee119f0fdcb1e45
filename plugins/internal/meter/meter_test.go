package meter

import (
	"context"
	"flag"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	m.Run()
}

func newRuntime() wazero.Runtime {
	return wazero.NewRuntimeWithConfig(context.Background(), wazero.NewRuntimeConfigInterpreter())
}

// outcome runs a generated module, and describes all that can be seen of it.
func outcome(t *rapid.T, wasm []byte, data []Segment, a, b uint32) string {
	ctx, runtime := context.Background(), newRuntime()
	defer func() { _ = runtime.Close(ctx) }()
	var hostCalls []uint32
	_, _ = runtime.NewHostModuleBuilder("host").NewFunctionBuilder().WithFunc(func(x, y uint32) uint32 {
		hostCalls = append(hostCalls, x, y)
		return x*31 + y
	}).Export("mix").Instantiate(ctx)
	_, _ = runtime.NewHostModuleBuilder(ImportModule).NewFunctionBuilder().WithFunc(func(_ context.Context, guest api.Module) {
		guest.ExportedGlobal(Fuel).(api.MutableGlobal).Set(10)
	}).Export(Refuel).Instantiate(ctx)
	guest, err := runtime.Instantiate(ctx, wasm)
	if err != nil {
		t.Fatal(err)
	}
	for _, segment := range data {
		guest.Memory().Write(segment.Offset, segment.Bytes)
	}
	results, err := guest.ExportedFunction("run").Call(ctx, uint64(a), uint64(b))
	if stack := guest.ExportedGlobal(Stack); err == nil && stack != nil && stack.Get() != math.MaxInt32 {
		t.Fatalf("the stack counter is off by %d after the call", math.MaxInt32-int64(stack.Get()))
	}
	trap, _, _ := strings.Cut(fmt.Sprint(err), "\n")
	memory, _ := guest.Memory().Read(0, guest.Memory().Size())
	return fmt.Sprint(results, trap, hostCalls, crc32.ChecksumIEEE(memory))
}

func TestRewrittenModuleComputesTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wasm, a, b := generateModule(t), rapid.Uint32().Draw(t, "a"), rapid.Uint32().Draw(t, "b")
		metered, err := Rewrite(wasm)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := outcome(t, metered.Wasm, metered.Data, a, b), outcome(t, wasm, nil, a, b); got != want {
			t.Fatalf("rewritten: %s\noriginal:  %s", got, want)
		}
	})
}

func moduleWithBody(body ...byte) []byte {
	var w rewriter
	w.out[sectionFunction].item().u32(w.addType(signature{}))
	w.out[sectionCode].item().sized(append(body, opEnd))
	return w.encode()
}

func TestRefusals(t *testing.T) {
	for why, body := range map[string][]byte{
		"function 1,":            {0, opCall, 1},
		"function 2,":            {0, opRefFunc, 2},
		"global 0,":              {0, opGlobalGet, 0},
		"local 1,":               {1, 1, typeI32, opLocalGet, 1},
		"label 1,":               {0, opBranch, 1},
		"type 1,":                {0, opBlock, 1, opEnd},
		"table 0,":               {0, opCallIndirect, 0, 0},
		"data segment 0,":        {0, opBulkPrefix, dataDrop, 0},
		"locals in one function": {1, 0x80, 0x80, 0x80, 0x20, typeI64},
		"instruction 0x12":       {0, 0x12, 0}, // a tail call
		"bytes are left over":    {0, opEnd, opNop},
		"nests blocks more than": []byte("\x00" + strings.Repeat("\x02\x40", maxBlockNesting)),
		"it ends too early":      {0, opBlock, typeEmpty},
	} {
		if _, err := Rewrite(moduleWithBody(body...)); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want a refusal with %q", err, why)
		}
	}
}

// Whatever comes in, Rewrite does not panic, and a valid module stays valid.
func FuzzRewrite(f *testing.F) {
	files, _ := filepath.Glob("../../../testdata/modules/*/*.wasm")
	for _, file := range files {
		wasm, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		if len(wasm) < 4096 {
			f.Add(wasm)
		}
	}
	for seed := range 20 {
		f.Add(rapid.Custom(generateModule).Example(seed))
	}
	f.Fuzz(func(t *testing.T, wasm []byte) {
		_, _ = FunctionNames(wasm, []uint32{0, 1, 2})
		metered, err := Rewrite(wasm)
		if err != nil {
			return
		}
		runtime := newRuntime()
		defer func() { _ = runtime.Close(t.Context()) }()
		if _, err := runtime.CompileModule(t.Context(), withoutCustomSections(wasm)); err != nil {
			_, _ = runtime.CompileModule(t.Context(), metered.Wasm)
			return
		}
		for _, rewritten := range [][]byte{metered.Wasm, metered.Skeleton} {
			if _, err := runtime.CompileModule(t.Context(), rewritten); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// withoutCustomSections spares wazero a name section, whose counts it trusts.
func withoutCustomSections(wasm []byte) []byte {
	out := writer{[]byte(header)}
	eachSection(wasm, func(id byte, content *reader) {
		if id != sectionCustom {
			out.op(id).sized(content.rest())
		}
	})
	return out.bytes
}

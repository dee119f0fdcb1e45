package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/troupe/troupe/plugins/internal/meter"
)

// state is a guest's memory and globals, from which every call starts.
type state struct {
	Size int
	Data []meter.Segment // in order, apart, and zero between
	// Globals is empty until Initialised: a new instance has the first values.
	Globals     []uint64
	Initialised bool
}

func firstState(metered *meter.Module) state {
	end := 0
	for _, segment := range metered.Data {
		end = max(end, int(segment.Offset)+len(segment.Bytes))
	}
	memory := make([]byte, end)
	for _, segment := range metered.Data {
		copy(memory[segment.Offset:], segment.Bytes)
	}
	return state{Size: int(metered.Pages) * meter.PageSize, Data: nonZero(memory)}
}

// nonZero returns the runs of memory that hold something. They point into it.
func nonZero(memory []byte) (runs []meter.Segment) {
	var zeros [4096]byte
	offset, runEnd := 0, -1
	for block := range slices.Chunk(memory, len(zeros)) {
		if !bytes.Equal(block, zeros[:len(block)]) {
			if offset != runEnd {
				runs = append(runs, meter.Segment{Offset: uint32(offset)})
			}
			runEnd = offset + len(block)
			run := &runs[len(runs)-1]
			run.Bytes = memory[run.Offset:runEnd]
		}
		offset += len(block)
	}
	return runs
}

// program is a compiled module with its snapshot.
type program struct {
	engine   *engine
	compiled wazero.CompiledModule
	command  bool // it speaks over stdin and stdout
	limit    int  // of memory
	state    state
	image    image
}

// newProgram compiles wasm, unless dir holds its code. It fails for a skeleton
// whose real code was not found.
func newProgram(ctx context.Context, wasm []byte, dir string, first state, limits Limits) (_ *program, err error) {
	p := &program{limit: int(limits.Memory)}
	if p.engine, err = newEngine(dir); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	if first.Size > p.limit {
		return nil, fmt.Errorf("it needs more than %s of memory", amount(limits.Memory))
	}
	if p.compiled, err = p.engine.compile(ctx, wasm); err != nil {
		return nil, err
	}
	p.command = p.compiled.ExportedFunctions()[exportRun] == nil
	if err := provideImports(ctx, p.engine, p.compiled); err != nil {
		return nil, err
	}
	if err := p.setState(first); err != nil {
		return nil, err
	}
	guest, err := p.instantiate()
	if err != nil {
		return nil, err
	}
	defer guest.close()
	_, err = guest.module.ExportedFunction(meter.Probe).Call(ctx)
	return p, err
}

func (p *program) setState(s state) error {
	next, err := newImage(s.Size, s.Data)
	if err != nil {
		return err
	}
	if p.image != nil {
		p.image.close()
	}
	p.state, p.image = s, next
	return nil
}

func (p *program) close() {
	p.engine.close()
	if p.image != nil {
		p.image.close()
	}
}

// engine is a wazero runtime with the folder of its compiled code, if any.
type engine struct {
	wazero.Runtime
	cache wazero.CompilationCache
}

func newEngine(dir string) (e *engine, err error) {
	e = &engine{}
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2).WithDebugInfoEnabled(false)
	if dir != "" {
		if e.cache, err = wazero.NewCompilationCacheWithDir(dir); err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(e.cache)
	}
	e.Runtime = wazero.NewRuntimeWithConfig(context.Background(), config)
	return e, nil
}

func (e *engine) compile(ctx context.Context, wasm []byte) (_ wazero.CompiledModule, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the compiler failed: %v", r)
		}
	}()
	// With fewer than two workers wazero does not notice a cancellation.
	workers := min(max(runtime.GOMAXPROCS(0), 2), 8)
	return e.CompileModule(experimental.WithCompilationWorkers(ctx, workers), wasm)
}

func (e *engine) close() {
	_ = e.Close(context.Background())
	if e.cache != nil {
		_ = e.cache.Close(context.Background())
	}
}

// compileInto leaves the code of wasm in dir, or nowhere if that is "".
func compileInto(ctx context.Context, wasm []byte, dir string) error {
	e, err := newEngine(dir)
	if err != nil {
		return err
	}
	defer e.close()
	_, err = e.compile(ctx, wasm)
	return err
}

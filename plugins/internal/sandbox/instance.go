package sandbox

import (
	"context"
	"strconv"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/troupe/troupe/plugins/internal/meter"
)

// instance is a guest that serves one call at a time.
type instance struct {
	program *program
	module  api.Module
	memory  *linearMemory
	entry   api.Function

	fuel, stack, tainted api.MutableGlobal
	globals              []api.MutableGlobal
	first                []uint64 // their values in the snapshot
}

var instanceConfig = wazero.NewModuleConfig().WithName("").WithStartFunctions()

// instantiate runs none of the guest's code.
func (p *program) instantiate() (*instance, error) {
	pages, err := p.image.open(p.limit)
	if err != nil {
		return nil, err
	}
	memory := &linearMemory{pages: pages, base: p.state.Size, size: p.state.Size}
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return memory })
	module, err := p.engine.InstantiateModule(experimental.WithMemoryAllocator(context.Background(), allocator), p.compiled, instanceConfig)
	if err != nil {
		pages.close()
		return nil, err
	}
	global := func(name string) api.MutableGlobal {
		g, _ := module.ExportedGlobal(name).(api.MutableGlobal)
		return g
	}
	guest := &instance{
		program: p, module: module, memory: memory, entry: module.ExportedFunction(exportRun),
		fuel: global(meter.Fuel), stack: global(meter.Stack), tainted: global(meter.Tainted),
	}
	if p.command {
		guest.entry = module.ExportedFunction(exportStart)
	}
	for i := 0; ; i++ {
		g := global(meter.GlobalPrefix + strconv.Itoa(i))
		if g == nil {
			return guest, nil
		}
		if p.state.Initialised {
			g.Set(p.state.Globals[i])
		}
		guest.globals, guest.first = append(guest.globals, g), append(guest.first, g.Get())
	}
}

func (g *instance) initialise(ctx context.Context) error {
	for _, name := range []string{meter.Start, exportInitialize} {
		if function := g.module.ExportedFunction(name); function != nil {
			if _, err := function.Call(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *instance) capture() state {
	s := state{Size: g.memory.size, Data: nonZero(g.memory.bytes()), Initialised: true}
	for i, run := range s.Data {
		s.Data[i].Bytes = append([]byte(nil), run.Bytes...)
	}
	for _, global := range g.globals {
		s.Globals = append(s.Globals, global.Get())
	}
	return s
}

// reset puts the guest back into the snapshot's state, or reports that it cannot.
func (g *instance) reset() bool {
	if g.tainted.Get() != 0 || !g.memory.reset(g.module.Memory()) {
		return false
	}
	for i, global := range g.globals {
		global.Set(g.first[i])
	}
	return true
}

func (g *instance) close() {
	_ = g.module.Close(context.Background())
	g.memory.pages.close()
}

package sandbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/troupe/troupe/plugins/internal/meter"
)

// A guest whose initialisation leaves more memory than this is initialised for
// each call, since a snapshot would hold that much beside the guest's own.
const maxSnapshot = 32 << 20

func (m *Module) meter() (*meter.Module, error) {
	wasm, err := m.config.Read()
	if err != nil {
		return nil, err
	}
	metered, err := meter.Rewrite(wasm)
	if err != nil {
		return nil, err
	}
	if err := checkABI(metered); err != nil {
		return nil, err
	}
	if size := int64(metered.Pages) * meter.PageSize; size > m.config.Limits.Memory {
		return nil, fmt.Errorf("it starts with %s of memory, and its limit is %s", amount(size), amount(m.config.Limits.Memory))
	}
	return metered, nil
}

func (m *Module) load(ctx context.Context) (*program, error) {
	cache := m.openCache()
	p := cache.load(ctx, m.config.Limits)
	if p == nil {
		defer cache.takeTurn(ctx)()
		p = cache.load(ctx, m.config.Limits)
	}
	var staged *staging
	if p == nil {
		var err error
		staged = cache.stage()
		defer staged.remove()
		if p, err = m.compile(ctx, staged); err != nil {
			return nil, &Fault{Reason: "is refused: " + oneLine(err.Error())}
		}
	}
	// A stranger's initialisation may draw random seeds or read the clock, and
	// so it runs again in each process.
	if !m.config.Trusted {
		staged.commit(p)
	}
	if err := m.initialise(ctx, p); err != nil {
		p.close()
		return nil, err
	}
	if m.config.Trusted {
		staged.commit(p)
	}
	p.state.Data = nil // the image has it
	return p, nil
}

// compile goes by way of staged if it can. Whatever fails there, such as a full
// disk, is tried again without.
func (m *Module) compile(ctx context.Context, staged *staging) (p *program, err error) {
	metered := m.metered
	if m.metered = nil; metered == nil {
		if metered, err = m.meter(); err != nil {
			return nil, err
		}
	}
	m.config.Compiling()
	apart := !m.config.Trusted && len(m.config.Compiler) > 0
	build := func(dir string) error {
		if apart {
			return compileApart(ctx, &m.config, metered.Wasm, dir)
		}
		return compileInto(ctx, metered.Wasm, dir)
	}
	state := firstState(metered)
	if staged != nil {
		if err = staged.fill(ctx, metered, build); err == nil {
			p, err = newProgram(ctx, metered.Skeleton, staged.dir, state, m.config.Limits)
		}
		if err == nil || errors.Is(err, errTooCostly) || ctx.Err() != nil {
			return p, err
		}
		staged.remove()
	}
	if apart { // to learn that compiling it here is affordable
		if err := build(""); err != nil {
			return nil, err
		}
	}
	return newProgram(ctx, metered.Wasm, "", state, m.config.Limits)
}

// initialise runs the guest's start-up code and makes the result the snapshot.
func (m *Module) initialise(ctx context.Context, p *program) error {
	if p.state.Initialised || p.command {
		return nil
	}
	guest, err := p.instantiate()
	if err != nil {
		return err
	}
	defer guest.close()
	c, err := m.newCall(ctx, nil)
	if err != nil {
		return err
	}
	if err := c.run(guest, guest.initialise); err != nil {
		return err
	}
	if guest.tainted.Get() != 0 || guest.memory.size > maxSnapshot {
		return nil
	}
	return p.setState(guest.capture())
}

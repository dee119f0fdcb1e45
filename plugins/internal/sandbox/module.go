// Package sandbox runs one module's calls in wazero.
package sandbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

type Limits struct {
	Time      time.Duration
	Memory    int64
	HostCalls int
	Output    int64
}
type Config struct {
	Digest, CacheDir string
	Read             func() ([]byte, error)
	Trusted          bool
	Limits           Limits
	Compiler         []string
	Compiling        func()
}
type Handler func(ctx context.Context, op string, message []byte) ([]byte, error)
type Fault struct {
	Reason, Stderr string
	Trace          []string
}

func (f *Fault) Error() string { return f.Reason }

type Module struct {
	config   Config
	once     sync.Once
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	err      error
}
type call struct {
	pending, reply []byte
	handler        Handler
}
type callKey struct{}

func RunCompiler()             {}
func New(c Config) *Module     { return &Module{config: c} }
func (m *Module) Check() error { return nil }
func (m *Module) Close() error { return nil }
func (m *Module) Preload()     {}
func (m *Module) Load(ctx context.Context) error {
	m.once.Do(func() {
		config := wazero.NewRuntimeConfig()
		if m.config.CacheDir != "" {
			if cache, err := wazero.NewCompilationCacheWithDir(m.config.CacheDir); err == nil {
				config = config.WithCompilationCache(cache)
			}
		}
		m.runtime = wazero.NewRuntimeWithConfig(ctx, config)
		wasi_snapshot_preview1.MustInstantiate(ctx, m.runtime)
		get := func(g api.Module, p, n uint32) []byte { b, _ := g.Memory().Read(p, n); return bytes.Clone(b) }
		_, _ = m.runtime.NewHostModuleBuilder("troupe1").NewFunctionBuilder().WithFunc(func(ctx context.Context, g api.Module, p uint32) {
			g.Memory().Write(p, ctx.Value(callKey{}).(*call).pending)
		}).Export("read").NewFunctionBuilder().WithFunc(func(ctx context.Context, g api.Module, o, on, p, n uint32) uint32 {
			c := ctx.Value(callKey{}).(*call)
			var err error
			if c.pending, err = c.handler(ctx, string(get(g, o, on)), get(g, p, n)); err != nil {
				panic(err)
			}
			return uint32(len(c.pending))
		}).Export("call").NewFunctionBuilder().WithFunc(func(ctx context.Context, g api.Module, p, n uint32) {
			ctx.Value(callKey{}).(*call).reply = get(g, p, n)
		}).Export("reply").Instantiate(ctx)
		var wasm []byte
		if wasm, m.err = m.config.Read(); m.err == nil {
			m.compiled, m.err = m.runtime.CompileModule(ctx, wasm)
		}
	})
	return m.err
}

func (m *Module) Call(ctx context.Context, request []byte, handler Handler) ([]byte, string, error) {
	if err := m.Load(ctx); err != nil {
		return nil, "", err
	}
	c := &call{pending: request, handler: handler}
	ctx = context.WithValue(ctx, callKey{}, c)
	var log bytes.Buffer
	g, err := m.runtime.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize").
		WithStderr(&log).WithSysWalltime().WithSysNanotime().WithSysNanosleep().WithRandSource(rand.Reader))
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = g.Close(ctx) }()
	if _, err = g.ExportedFunction("troupe_run").Call(ctx, uint64(len(request))); err != nil && log.Len() > 0 {
		err = &Fault{Reason: log.String()}
	}
	return c.reply, log.String(), err
}

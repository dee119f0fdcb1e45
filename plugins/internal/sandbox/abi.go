package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/troupe/troupe/plugins/internal/meter"
)

const (
	abiModule        = "troupe1"
	exportRun        = "troupe_run"
	exportStart      = "_start"
	exportInitialize = "_initialize"
)

// hostFunction is something that a guest can import.
type hostFunction struct {
	signature string // as in meter.Function
	run       func(c *call, arguments []uint64) (result uint32)
}

var hostModules = map[string]map[string]hostFunction{
	abiModule: {
		"read": {"i:", func(c *call, a []uint64) uint32 {
			copy(c.view(a[0], uint64(len(c.pending))), c.pending)
			return 0
		}},
		"call": {"iiii:i", func(c *call, a []uint64) uint32 {
			if a[1] > maxOpName {
				stopf("made a host call whose name has %d bytes", a[1])
			}
			c.pending = c.hostCall(string(c.view(a[0], a[1])), c.take(a[2], a[3]))
			return uint32(len(c.pending))
		}},
		"reply": {"ii:", func(c *call, a []uint64) uint32 {
			c.setReply(c.take(a[0], a[1]))
			return 0
		}},
	},
	wasiModule: wasiFunctions,
	meter.ImportModule: {
		meter.Refuel: {":", func(c *call, _ []uint64) uint32 {
			c.refuel()
			return 0
		}},
	},
}

func checkABI(module *meter.Module) error {
	for _, imported := range module.Imports {
		version, isTroupe := strings.CutPrefix(imported.Module, "troupe")
		if n, err := strconv.Atoi(version); isTroupe && err == nil && imported.Module != abiModule {
			return fmt.Errorf("it is built for ABI %d, and this troupe speaks ABI 1", n)
		}
		function, known := hostModules[imported.Module][imported.Name]
		if !known {
			return fmt.Errorf("it imports %.80q from %.80q, which troupe does not provide", imported.Name, imported.Module)
		}
		if function.signature != imported.Signature {
			return fmt.Errorf("it imports %s from %s with the wrong type", imported.Name, imported.Module)
		}
	}
	signatures := map[string]string{exportRun: "i:", exportStart: ":", exportInitialize: ":"}
	callable := false
	for _, exported := range module.Exports {
		if signature, known := signatures[exported.Name]; known && signature != exported.Signature {
			return fmt.Errorf("it exports %s with the wrong type", exported.Name)
		}
		callable = callable || exported.Name == exportRun || exported.Name == exportStart
	}
	if !callable {
		return fmt.Errorf("it exports neither %s nor %s", exportRun, exportStart)
	}
	if module.Memory != "memory" {
		return errors.New(`it does not export its memory as "memory"`)
	}
	return nil
}

// provideImports defines only what the guest imports, since each costs a compilation.
func provideImports(ctx context.Context, runtime wazero.Runtime, compiled wazero.CompiledModule) error {
	builders := map[string]wazero.HostModuleBuilder{}
	for _, imported := range compiled.ImportedFunctions() {
		module, name, _ := imported.Import()
		if builders[module] == nil {
			builders[module] = runtime.NewHostModuleBuilder(module)
		}
		function := hostModules[module][name].bind(imported.ParamTypes())
		builders[module].NewFunctionBuilder().WithGoFunction(function, imported.ParamTypes(), imported.ResultTypes()).Export(name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (f hostFunction) bind(parameters []api.ValueType) api.GoFunc {
	returns := !strings.HasSuffix(f.signature, ":")
	return func(ctx context.Context, stack []uint64) {
		for i, t := range parameters {
			if t == api.ValueTypeI32 { // its upper half is undefined
				stack[i] = uint64(uint32(stack[i]))
			}
		}
		c := callOf(ctx)
		result := f.run(c, stack)
		// The work of a host function costs no fuel, so it is measured here.
		c.checkTime(0)
		if returns {
			stack[0] = uint64(result)
		}
	}
}

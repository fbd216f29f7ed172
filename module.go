package fusec

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/spirv"
	"github.com/fusec/fusec/ir"
)

// A Module is SPIR-V.
type Module struct {
	// Name is what messages call it; "module" if empty.
	Name  string
	Bytes []byte
	// Options are OpenCL build options.
	Options string
	// Constants has a Go number or a bool for some of its specialization constants, by their numbers.
	Constants map[int]any
}

// BuildModule is [Device.Build] for SPIR-V, which fusec reads through llvm-spirv. On a device that takes no SPIR-V,
// its kernels run from generated code. Each pointer in a struct that a kernel takes by value is left out of the struct's
// numbers, and is one more parameter after the kernel's own.
func (d *Device) BuildModule(ctx context.Context, m Module) (*Program, error) {
	m.Name = cmp.Or(m.Name, "module")
	code, err := m.specialized()
	if err != nil {
		return nil, fault.Invalid("%s: %w", m.Name, err)
	}
	return d.publish(d.builder.BuildModule(ctx, program.Module{Name: m.Name, Code: code, Options: m.Options}))
}

func (m Module) specialized() (*spirv.Module, error) {
	code, err := spirv.Parse(bytes.Clone(m.Bytes))
	if err != nil {
		return nil, err
	}
	types, values := code.Constants(), map[uint32][]byte{}
	for id, value := range m.Constants {
		scalar := types[uint32(id)]
		if scalar == "" || id < 0 || int64(id) > math.MaxUint32 {
			return nil, fmt.Errorf("it has no specialization constant %d", id)
		}
		values[uint32(id)] = make([]byte, ir.TypeNamed(scalar).Size())
		numbers, err := flatten(nil, reflect.ValueOf(value))
		if err == nil && len(numbers) != 1 {
			err = fmt.Errorf("it needs one number, and has %d", len(numbers))
		} else if err == nil {
			err = putSignless(numbers[0], values[uint32(id)], scalar)
		}
		if err != nil {
			return nil, fmt.Errorf("specialization constant %d: %w", id, err)
		}
	}
	return code.Specialize(values)
}

// Module returns the module that the program was built from, with its Constants as defaults; or false, if it has a source.
func (p *Program) Module() (Module, bool) {
	if p.inner.Module == nil {
		return Module{}, false
	}
	return Module{Name: p.inner.Name, Bytes: bytes.Clone(p.inner.Module.Bytes), Options: p.Source().Options}, true
}

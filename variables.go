package fusec

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/suggest"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// Each program-scope variable is an allocation, which kernels get as a hidden argument. So they work on
// OpenCL 1.2 devices, and fused and unfused kernels share one copy; but they always run from generated code.

func (p *Program) lowerVariables(ctx context.Context, read []frontend.Program) error {
	if p.built != nil {
		p.built.Release()
	}
	p.built, p.variables = nil, map[string]*allocation{}
	for _, v := range read[0].Variables {
		at, err := Alloc[byte](p.device, len(v.Bytes), Named(v.Name))
		if err != nil {
			return err
		}
		p.variables[v.Name], at.at.allocation.first = at.at.allocation, v.Bytes
		if err := at.Write(unordered(ctx, nil), v.Bytes); err != nil {
			return err
		}
	}
	p.declare(read)
	return nil
}

// declare takes a program's kernels from the front end alone, where the driver has not built it.
func (p *Program) declare(read []frontend.Program) {
	for i, u := range p.units {
		p.declareUnit(u, read[i].Kernels)
	}
}

func (p *Program) declareUnit(u *translationUnit, read []frontend.Kernel) {
	for _, r := range read {
		k := &Kernel{program: p, home: u, code: r.Code, symbol: r.Code.Name}
		if p.variables == nil {
			k.code.Program = p.id
		}
		k.limits = runtime.Limits{MaxGroup: p.device.Info().MaxGroup, Required: r.Required, LocalBytes: traits.OwnBytes(r.Code, ir.Local)}
		for i, t := range r.Params[:min(len(r.Params), len(r.Code.Params))] {
			declared := runtime.Param{Name: r.Code.Params[i].Name, Type: cmp.Or(t.Name, "struct")}
			if t.Target != nil {
				declared.Type, declared.Space = cmp.Or(t.Target.Name, "void")+"*", r.Code.Params[i].Mem.Space
			}
			k.params = append(k.params, param{Param: declared, resolved: t})
		}
		p.add(k)
	}
}

// Variables returns the size in bytes of each of the program's program-scope global variables.
func (p *Program) Variables() map[string]int64 {
	sizes := map[string]int64{}
	for name, a := range p.variables {
		sizes[name] = a.buffer.Size
	}
	return sizes
}

// Variable returns a pointer to a program-scope global variable, which has its first value from the start.
func Variable[T any](p *Program, name string) (Ptr[T], error) {
	a := p.variables[name]
	switch {
	case a == nil:
		return Ptr[T]{}, invalid("%s has no variable %q%s", p.name, name, suggest.Nearest(name, slices.Collect(maps.Keys(p.variables))))
	case sizeOf[T]() == 0 || a.buffer.Size%sizeOf[T]() != 0:
		return Ptr[T]{}, invalid("%s has %d bytes, which is no whole number of elements of %d", name, a.buffer.Size, sizeOf[T]())
	}
	return Ptr[T]{pointer{allocation: a}}, nil
}

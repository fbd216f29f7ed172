package program

import (
	"cmp"
	"context"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/engine/exec"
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
	p.built = nil
	if err := p.allocateVariables(ctx, read[0].Variables); err != nil {
		return err
	}
	p.declare(read)
	return nil
}

func (p *Program) allocateVariables(ctx context.Context, variables []frontend.Variable) error {
	p.Variables = map[string]*exec.Allocation{}
	for _, v := range variables {
		a, err := p.Device.Describe(ir.Buffer{Name: v.Name, Size: int64(len(v.Bytes))})
		if err == nil {
			err = p.Device.Locked(a.Reserve)
		}
		if err != nil {
			return err
		}
		p.Variables[v.Name], a.First = a, v.Bytes
		if err := a.Write(exec.Unordered(ctx), 0, v.Bytes); err != nil {
			return err
		}
	}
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
		k := &Kernel{Program: p, home: u, Code: r.Code, symbol: r.Code.Name}
		if p.Variables == nil {
			k.Code.Program = p.ID
		}
		k.Limits = runtime.Limits{MaxGroup: p.Device.Info().MaxGroup, Required: r.Required, LocalBytes: traits.OwnBytes(r.Code, ir.Local)}
		for i, t := range r.Params[:min(len(r.Params), len(r.Code.Params))] {
			declared := runtime.Param{Name: r.Code.Params[i].Name, Type: cmp.Or(t.Name, "struct")}
			if t.Target != nil {
				declared.Type, declared.Space = cmp.Or(t.Target.Name, "void")+"*", r.Code.Params[i].Mem.Space
			}
			k.Params = append(k.Params, Param{Param: declared, Resolved: t})
		}
		p.add(k)
	}
}

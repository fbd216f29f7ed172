package program

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A plan may need a program with more in it than the user wrote: a wrapper kernel, or what makes it strict.

// Variant implements [plan.Source].
func (p *Program) Variant(v plan.Variant) plan.Program {
	v.Program = p.ID
	if p.Module != nil {
		return plan.Program{Name: p.Name, Module: p.Module.Bytes, Options: p.units[0].options.Driver() + v.Added.Options, Variant: v}
	}
	parts := make([]plan.Program, len(p.units))
	for i, u := range p.units {
		part := &parts[i]
		part.Source, part.Options = u.forDriver(v.Added, p.textOf(i, v))
		if options.MayInclude(part.Source) {
			// Programs are shared by their text, and the files may have changed since another was built.
			part.Source += fmt.Sprintf("// %d\n", p.ID)
		}
	}
	if p.linked {
		return plan.Program{Name: p.Name, Link: parts, Variant: v}
	}
	return plan.Program{Name: p.Name, Source: parts[0].Source, Options: parts[0].Options, Variant: v}
}

func (p *Program) textOf(unit int, v plan.Variant) string {
	if v.Text != "" && v.Unit == unit {
		return v.Text
	}
	return p.units[unit].source.Text
}

func (p *Program) build(v plan.Variant) (*runtime.Program, error) {
	return p.Device.Device.Build(p.Variant(v))
}

// Standalone returns a variant as source that needs no other file.
func (p *Program) Standalone(ctx context.Context, v plan.Variant) (bundle.Program, error) {
	if p.Module != nil {
		source, missing := p.AsSource(false)
		if missing != nil {
			return source, fault.Invalid("a bundle holds only OpenCL C, and fusec cannot read %s of %s: %s", missing[0].Code.Name, p.Name, missing[0].Code.Opaque)
		}
		return source, nil
	}
	var all []bundle.Program
	for i, u := range p.units {
		alone, err := u.standalone(ctx, p.Device, v.Added, p.textOf(i, v))
		if err != nil {
			return bundle.Program{}, err
		}
		all = append(all, alone)
	}
	if len(all) == 1 {
		return all[0], nil
	}
	return bundle.Program{Link: all}, nil
}

// Sources returns what the program was built or linked from. The headers are not to be changed.
func (p *Program) Sources() []Source {
	return lo.Map(p.units, func(u *translationUnit, _ int) Source { return u.source })
}

// PortableSources is Sources, with the files that each finds in its include folders among its own Headers.
func (p *Program) PortableSources(ctx context.Context) []Source {
	return lo.Map(p.units, func(u *translationUnit, _ int) Source { return u.portable(ctx, p.Device) })
}

// Code implements [numerics.Program].
func (p *Program) Code() []*ir.Kernel {
	return lo.Map(p.Kernels, func(k *Kernel, _ int) *ir.Kernel { return k.Code })
}

// BuildsWith reports whether the driver takes the program with a strictness, as far as can be known. Under the pragma that
// keeps its sums in order, Intel's runtime cannot link some of clang's built-ins, such as __builtin_roundf.
func (p *Program) BuildsWith(added numerics.Strictness) bool {
	if p.built == nil || p.Module != nil {
		return true
	}
	built, err := p.build(plan.Variant{Added: added})
	if err == nil {
		built.Release() // the context keeps it for a launch that runs from its source
	}
	return err == nil
}

// Takes reports whether the program still compiles after the seals' macros, to the same calls, all of them sealed.
func (p *Program) Takes(ctx context.Context, target ir.Target, seals numerics.Seals) bool {
	if p.Module != nil { // its readable kernels run from generated code
		return true
	}
	read, err := p.read(ctx, seals)
	kernels := lo.FlatMap(read, func(part frontend.Program, _ int) []frontend.Kernel { return part.Kernels })
	return err == nil && lo.EveryBy(kernels, func(sealed frontend.Kernel) bool {
		k, err := p.Kernel(sealed.Code.Name)
		return err != nil || numerics.Sealed(sealed.Code) && slices.Equal(numerics.NeededSeals(target, sealed.Code), numerics.NeededSeals(target, k.Code))
	})
}

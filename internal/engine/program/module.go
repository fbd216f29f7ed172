package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/bundle"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/progress"
	"github.com/fusec/fusec/internal/spirv"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A kernel of a SPIR-V module runs unfused from the module if the driver takes that, and the launch needs nothing added
// to it: no offset, no pointer in a struct, no strict rounding. Otherwise it runs from generated code.

// A Module is SPIR-V, with its name and its build options.
type Module struct {
	Name    string
	Code    *spirv.Module
	Options string
	// Borrowed is set if another process has built it, and has its variables. Kernels that use those are not read.
	Borrowed bool
}

// A Capture is the place of a pointer in a struct that is passed by value.
type Capture struct {
	Param  int
	Offset int64
}

// CapturesOf returns those of an entry point, in the order of the parameters that they become.
func CapturesOf(entry spirv.Kernel) (all []Capture) {
	for i, p := range entry.Params {
		for _, at := range p.Pointers {
			all = append(all, Capture{i, at})
		}
	}
	return all
}

// BuildModule is [Builder.Build] for a module.
func (d *Builder) BuildModule(ctx context.Context, m Module) (*Program, error) {
	u, err := newTranslationUnit(Source{Name: m.Name, Options: m.Options}, "module")
	if err != nil {
		return nil, err
	}
	p := &Program{Device: d, Name: u.source.Name, Module: m.Code, units: []*translationUnit{u}}
	if err := p.loadModule(ctx, m.Borrowed); err != nil {
		p.Release()
		return nil, err
	}
	if err := d.Adopt(p); err != nil {
		return nil, err
	}
	return p, nil
}

// loadModule reads first, since a driver need not survive a damaged module.
func (p *Program) loadModule(ctx context.Context, borrowed bool) (err error) {
	p.ID, err = p.Device.Serial()
	if err != nil {
		return err
	}
	defer progress.Begin(ctx, "building %s", p.Name)()
	info := p.Device.Info()
	read, unread := frontend.ReadModule(ctx, p.Module.Bytes, p.units[0].source.Options)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(unread, spirv.ErrDamaged):
		return fault.Invalid("%s: %w", p.Name, unread)
	case !info.Usual || info.NoLong:
		unread = errors.New("the device is big-endian, or lacks 64-bit addresses or integers")
	}
	takes := info.SPIRV && !p.Device.Described
	if unread != nil && !takes {
		return fault.Invalid("the device takes no SPIR-V, and fusec cannot read %s: %w", p.Name, unread)
	} else if unread != nil {
		read = frontend.Program{Kernels: lo.Map(p.Module.Kernels, func(k spirv.Kernel, _ int) frontend.Kernel {
			return frontend.Kernel{Code: &ir.Kernel{Name: k.Name, Opaque: unread.Error()}}
		})}
	}
	isOpaque := func(k frontend.Kernel) bool { return k.Code.Opaque != "" }
	if read.Variables != nil && !borrowed && (!takes || !slices.ContainsFunc(read.Kernels, isOpaque)) {
		takes, err = false, p.allocateVariables(ctx, read.Variables)
	}
	if takes && !borrowed {
		p.built, err = p.build(plan.Variant{})
	}
	if errors.As(err, new(*runtime.BuildError)) && !slices.ContainsFunc(read.Kernels, isOpaque) {
		takes, err = false, nil
	}
	for i := 0; err == nil && i < len(read.Kernels); i++ {
		err = p.declareEntryPoint(p.Module.Kernels[i], read.Kernels[i].Code, takes)
	}
	return err
}

func (p *Program) declareEntryPoint(entry spirv.Kernel, code *ir.Kernel, driverTakes bool) (err error) {
	k := &Kernel{Program: p, home: p.units[0], Code: code, symbol: entry.Name, Params: lo.Map(entry.Params, declaredParam)}
	k.Captures = CapturesOf(entry)
	for _, c := range k.Captures {
		k.Params = append(k.Params, declaredParam(spirv.Param{Name: fmt.Sprint(entry.Params[c.Param].Name, "_", c.Offset), Space: ir.Global}, 0))
	}
	if len(code.Params) > len(k.Params) && p.Variables == nil {
		k.Code = &ir.Kernel{Name: code.Name, Attributes: code.Attributes, Opaque: "it uses a variable that the driver keeps for its module"}
	}
	if k.Code.Std != "" && p.Device.Info().Version >= "OpenCL 3" { // such a device need not take OpenCL C 2.0
		k.Code.Std = "CL3.0"
	}
	k.Code.Program, k.fromModule = p.ID, driverTakes && k.Captures == nil
	k.Limits = runtime.Limits{MaxGroup: p.Device.Info().MaxGroup, Required: entry.Required, LocalBytes: traits.OwnBytes(k.Code, ir.Local)}
	if p.built != nil {
		handle, err := p.built.Kernel(entry.Name)
		if err != nil {
			return err
		}
		defer handle.Release()
		k.Limits, err = handle.Limits()
		if err != nil {
			return err
		}
	}
	p.add(k)
	return nil
}

// declaredParam leaves open what a pointer points to: that is only a translator's guess.
func declaredParam(p spirv.Param, _ int) Param {
	out := Param{Param: runtime.Param{Name: p.Name, Type: cmp.Or(p.Object, p.Type, "struct"), Space: p.Space}, Signless: true}
	switch {
	case p.Object != "":
	case p.Space != ir.Private:
		out.Type, out.Resolved = "void*", frontend.Type{Size: 8, Target: &frontend.Type{}}
	default:
		fields := lo.Map(p.Fields, func(f spirv.Field, _ int) frontend.Field { return frontend.Field(f) })
		out.Resolved = frontend.Type{Name: p.Type, Size: p.Size, Fields: fields}
	}
	return out
}

// callInModule is [Program.Call] for a kernel of a module.
func (k *Kernel) callInModule(args []ir.Arg, strict bool) (*plan.Call, error) {
	direct, readable := k.fromModule && !slices.ContainsFunc(args, plan.Indirect), k.Code.Opaque == ""
	switch {
	case direct && (!strict || !readable):
		return &plan.Call{Kernel: k.symbol, Args: args}, nil
	case readable:
		return nil, nil
	}
	why := "it is given a pointer with an offset, or a loaded scalar"
	if k.Captures != nil {
		why = "it takes pointers inside a struct"
	} else if !k.fromModule {
		why = "the device takes no SPIR-V"
	}
	return nil, fault.Invalid("%s must run from generated code, since %s; but fusec cannot read it: %s", k.Code.Name, why, k.Code.Opaque)
}

// AsSource returns a module as OpenCL C: kernels with the same names and parameters. It leaves out, and returns, those that
// cannot be written so.
func (p *Program) AsSource(strict bool) (_ bundle.Program, missing []*Kernel) {
	var code []*ir.Kernel
	var opts []codegen.Options
	for _, k := range p.Kernels {
		if k.Code.Opaque != "" || len(k.Code.Params) > len(k.Params) {
			missing = append(missing, k)
			continue
		}
		code = append(code, k.withOwnParams())
		opts = append(opts, codegen.Options{Target: p.Device.Info().Target, Strict: strict, Local: k.Limits.Required})
	}
	all := codegen.GenerateAll(code, opts)
	return bundle.Program{Source: all.Source, Options: all.Options}, missing
}

// withOwnParams returns the code with each captured pointer read from its struct again, as a plain address.
func (k *Kernel) withOwnParams() *ir.Kernel {
	own := len(k.Params) - len(k.Captures)
	code := ssa.Rewrite(k.Code, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
		i := slices.IndexFunc(k.Code.Params[own:], func(p ir.Param) bool { return p.Mem == old.Mem })
		if i < 0 {
			return r.Copy(old)
		}
		address := r.Load(ir.I64, k.Code.Params[k.Captures[i].Param].Mem, r.Index(k.Captures[i].Offset), nil)
		if old.Op == ir.OpAddr {
			return address
		}
		v := r.Draft(old)
		v.Mem, v.Int, v.Args[0] = nil, int64(ir.Global), r.Binary(ir.OpAdd, address, v.Args[0])
		return r.Emit(v)
	})
	code.Params = code.Params[:own:own]
	return code
}

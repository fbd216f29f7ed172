package coarsen

import (
	"cmp"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/forward"
	"github.com/fusec/fusec/internal/looppad"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// factor returns how many neighbours fill a wide access of the narrowest type that they stream through.
func factor(a *access.Analysis) int64 {
	narrowest, widest := int64(cost.WidestAccess), int64(1)
	for _, x := range a.Accesses() {
		if terms := a.Global[0].Terms; x.Mem.Space == ir.Global && len(terms) > 0 {
			if step := max(x.Offset.Coefficient(terms[0].Atom), -x.Offset.Coefficient(terms[0].Atom)); step > 0 && step <= cost.WidestAccess {
				step &= -step
				narrowest, widest = min(narrowest, step), max(widest, step)
			}
		}
	}
	return min(cost.WidestAccess/narrowest, 2*cost.WidestAccess/widest)
}

// alongRows returns the values that may differ between neighbours in dimension 0.
func alongRows(k *ir.Kernel) map[*ir.Value]bool {
	return traits.Varying(k, func(id *ir.Value) bool { return id.Int == 0 })
}

// interleaves reports whether neighbours can go through a kernel in step, in one work-item.
func interleaves(k *ir.Kernel, varying map[*ir.Value]bool) bool {
	return !k.Any(func(v *ir.Value) bool {
		return v.Op == ir.OpAtomic || traits.Rigid(v) || v.Mem != nil && v.Mem.Space == ir.Private ||
			(v.Op == ir.OpLoop || traits.IsBarrier(v)) && varying[v]
	})
}

// widened returns k with each work-item doing the work of some neighbours, if their accesses then join.
func widened(k *ir.Kernel, r ir.Range, count int64, ctx *pass.Context) (_ *ir.Kernel, whole ir.Range, ok bool) {
	k = peeled(k, r, ctx)
	varying := alongRows(k)
	if padded := looppad.PadAll(k, ctx.Analyze(k, r), func(loop *ir.Value) bool { return varying[loop] }); padded != k {
		k, varying = padded, alongRows(padded)
	}
	whole = r
	if count < 2 || !interleaves(k, varying) {
		return nil, r, false
	}
	whole.Global[0], whole.Local[0] = r.Global[0]/count, r.Local[0]/count
	b, copies := ssa.New(), make([]*ssa.Rewriter, count)
	for i := range copies {
		ids := ssa.LaunchIDs(b)
		for _, id := range []**ir.Value{&ids.Global[0], &ids.Local[0]} {
			*id = b.With(ir.OpAdd, b.With(ir.OpMul, *id, count), int64(i))
		}
		copies[i] = ids.Rewriter(b, nil)
	}
	interleave(copies, k.Body, varying)
	wide := forward.Kernel(simplify.Kernel(ssa.WithBody(k, b.Finish()), whole), whole, ctx)
	wide = widen(wide, ctx.Analyze(wide, whole))
	return wide, whole, globalAccesses(wide, whole, ctx)*4 <= globalAccesses(k, r, ctx)*float64(count)*3
}

// lanes is the option of giving each work-item of a free kernel some neighbours' work.
func lanes(k *ir.Kernel, r ir.Range, ctx *pass.Context) (option, bool) {
	if r.Items()/2 < ctx.Target.ComputeUnits*cost.ItemsPerUnit || 2*cost.Code(k.Body) > cost.LaneCode {
		return option{}, false
	}
	k, r = flatten(k, r)
	count := cmp.Or(max(ctx.Choice.Lanes, 0), factor(ctx.Analyze(k, r)))
	if r.Global[0]/count*r.Global[1]*r.Global[2] < max(ctx.Target.ComputeUnits*cost.ItemsPerUnit, 1) || int64(cost.Code(k.Body))*count > cost.LaneCode {
		return option{}, false
	}
	in := findInside(k, ctx.Analyze(k, r))
	wide, whole, ok := widened(in.code(), r, count, ctx)
	if !ok {
		return option{}, false
	}
	return option{timeAsItIs(wide, whole, ctx), func() (*ir.Kernel, ir.Range) {
		wide := in.around(wide, count)
		left, full := r.Global[0]%count, whole.Global[0]
		if left == 0 {
			return wide, whole
		}
		// The items that are left over get a work-item each, after the others.
		b := ssa.New()
		ids := ssa.LaunchIDs(b)
		isWhole := b.Below(ids.Global[0], full)
		ids.Rewriter(b, isWhole).Body(wide.Body)
		ids.Global[0] = b.With(ir.OpAdd, ids.Global[0], full*(count-1))
		ids.Rewriter(b, b.Not(isWhole)).Body(k.Body)
		all := whole
		all.Global[0] += left
		return ssa.WithBody(k, b.Finish()), all
	}}, true
}

// groupLanes is the same for a kernel whose work-groups work together: each becomes that much smaller.
func groupLanes(k *ir.Kernel, r ir.Range, ctx *pass.Context) (option, bool) {
	if !ctx.Target.GPU {
		return option{}, false
	}
	count, least := cmp.Or(ctx.Choice.Lanes, factor(ctx.Analyze(k, r))), min(cost.Warp, ctx.Target.ComputeUnits*cost.Warp)
	registers, enough := cost.Registers(k.Body), ctx.Target.ComputeUnits*cost.ItemsPerUnit/2
	for ctx.Choice.Lanes == 0 && count > 1 && (r.GroupSize()/count < least || r.Items()/count < enough || registers*float64(count) > cost.GroupRegisters) {
		count /= 2
	}
	if count < 2 || r.Local[0]%count != 0 || ctx.Choice.Lanes == 0 && r.Items()/count < enough || int64(cost.Code(k.Body))*count > 3*cost.LaneCode {
		return option{}, false
	}
	wide, whole, ok := widened(k, r, count, ctx)
	if !ok {
		return option{}, false
	}
	return option{cost.Time(work(wide, whole, ctx), ctx.Target), func() (*ir.Kernel, ir.Range) { return wide, whole }}, true
}

// globalAccesses returns how many times one work-item goes to device memory.
func globalAccesses(k *ir.Kernel, r ir.Range, ctx *pass.Context) (n float64) {
	cost.Visit(k.Body, ctx.Analyze(k, r), func(v *ir.Value, times float64) {
		if v.Op.IsAccess() && v.Space() == ir.Global {
			n += times
		}
	})
	return n
}

// interleave has each of some rewriters copy a body, step by step. What does not vary is copied once.
func interleave(copies []*ssa.Rewriter, body []*ir.Value, varying map[*ir.Value]bool) {
	for i, v := range body {
		if v.Op == ir.OpLoop && len(copies) > 1 {
			copies[0].Set(v, copies[0].CopyLoop(v, func() {
				interleave(copies, v.Body, varying)
				for _, c := range copies[1:] {
					c.CloseLoop(v)
				}
			}))
		} else {
			copies[0].Body(body[i : i+1])
		}
		for _, c := range copies[1:] {
			if varying[v] {
				c.Body(body[i : i+1])
			} else {
				c.Set(v, copies[0].New(v))
			}
		}
	}
}

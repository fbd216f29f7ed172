// Package coarsen gives each work-item the work of several neighbours, so that it can move 16 bytes with
// each load and store. A GPU reaches the speed of its memory only so.
//
// The neighbours' bodies are interleaved, which is one of the orders in which they might have run anyway.
// Their arithmetic stays scalar: a driver's exp(float4) need not equal its exp(float).
package coarsen

import (
	"slices"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
	"github.com/fusec/fusec/passes/internalize"
	"github.com/fusec/fusec/passes/simplify"
)

const (
	wideBytes = 16
	// itemsPerUnit is how many work-items each compute unit must still have, to hide the latency of memory.
	itemsPerUnit = 1024
	// codeLimit bounds a coarsened kernel. Past it, arithmetic takes longer than memory does.
	codeLimit = 2000
)

// Run coarsens the launches that gain by it, and joins neighbouring accesses in all.
func Run(g *ir.Graph, ctx *pass.Context) error {
	pass.Rewrite(g, func(n *ir.Node) bool {
		isTransfer := n.Recorded != nil && n.Recorded.Kind != ir.KernelNode // the driver's own is as fast
		if ctx.Target.GPU && !isTransfer && !pass.Bound(n.Kernel) {
			k, r := flatten(ungroup(n.Kernel, n.Range))
			if k, r, ok := coarsen(k, r, ctx); ok {
				n.Kernel, n.Range = k, r
				return true
			}
		}
		n.Kernel = widen(n.Kernel, ctx.Analyze(n.Kernel, n.Range))
		return false
	})
	return nil
}

// remap returns k as it is over another range, where the function gives the ids that it had.
func remap(k *ir.Kernel, r ir.Range, ids func(b *ssa.Builder, now [3]*ir.Value) pass.IDs) *ir.Kernel {
	b := ssa.New()
	ids(b, pass.Launched(b).Global).Rewriter(b, nil).Body(k.Body)
	return simplify.Kernel(ssa.WithBody(k, b.Finish()), r)
}

// ungroup drops a local size that the kernel no longer needs.
func ungroup(k *ir.Kernel, r ir.Range) (*ir.Kernel, ir.Range) {
	local := r.Local
	if r.Local = [3]int64{}; local == r.Local {
		return k, r
	}
	return remap(k, r, func(b *ssa.Builder, now [3]*ir.Value) pass.IDs { return pass.Ungrouped(b, now, local) }), r
}

// flatten makes one dimension of several, if the kernel only ever uses them together. Rows of any
// length then have aligned accesses.
func flatten(k *ir.Kernel, r ir.Range) (*ir.Kernel, ir.Range) {
	line := ir.Linear(r.Items())
	if r.Global == line.Global {
		return k, line
	}
	flat := remap(k, line, func(b *ssa.Builder, now [3]*ir.Value) pass.IDs {
		return pass.IDs{Global: pass.Unflatten(b, now[0], r.Global)}
	})
	if flat.Any(func(v *ir.Value) bool { return v.Op == ir.OpDivU || v.Op == ir.OpRemU || v.Op == ir.OpShrU }) {
		return k, r
	}
	return flat, line
}

// factor returns how many neighbours fill a wide access of the narrowest type that they stream through.
func factor(a *access.Analysis) int64 {
	narrowest, widest := int64(wideBytes), int64(1)
	for _, x := range a.Accesses() {
		if terms := a.Global[0].Terms; x.Mem.Space == ir.Global && terms != nil {
			if step := max(x.Offset.Coefficient(terms[0].Atom), -x.Offset.Coefficient(terms[0].Atom)); step > 0 && step <= wideBytes {
				step &= -step
				narrowest, widest = min(narrowest, step), max(widest, step)
			}
		}
	}
	return min(wideBytes/narrowest, 2*wideBytes/widest)
}

func coarsen(k *ir.Kernel, r ir.Range, ctx *pass.Context) (*ir.Kernel, ir.Range, bool) {
	lanes, varying := factor(ctx.Analyze(k, r)), findVarying(k)
	whole, tail := r, r
	whole.Global[0], tail.Global[0] = r.Global[0]/lanes, r.Global[0]%lanes
	awkward := func(v *ir.Value) bool {
		return v.Op == ir.OpAtomic || v.Mem != nil && v.Mem.Space == ir.Private || v.Op == ir.OpLoop && varying[v]
	}
	if lanes == 1 || whole.Items() < max(ctx.Target.ComputeUnits*itemsPerUnit, 1) ||
		int64(ssa.Size(k.Body))*lanes > codeLimit || k.Any(awkward) {
		return nil, r, false
	}
	wide := internalize.Forward(simplify.Kernel(interleave(k, lanes, varying), whole), whole, ctx)
	wide = widen(wide, ctx.Analyze(wide, whole))
	if accesses(wide)*4 > accesses(k)*lanes*3 {
		return nil, r, false
	}
	if tail.Items() == 0 {
		return wide, whole, true
	}
	// The items that are left over get a work-item each, after the others.
	b, count := ssa.New(), whole.Global[0]
	ids := pass.Launched(b)
	isWhole := b.Below(ids.Global[0], count)
	ids.Rewriter(b, isWhole).Body(wide.Body)
	ids.Global[0] = b.With(ir.OpAdd, ids.Global[0], count*(lanes-1))
	ids.Rewriter(b, b.Not(isWhole)).Body(k.Body)
	r.Global[0] = count + tail.Global[0]
	return ssa.WithBody(k, b.Finish()), r, true
}

func accesses(k *ir.Kernel) (n int64) {
	for v := range ir.Walk(k.Body) {
		if v.Op.IsAccess() {
			n++
		}
	}
	return n
}

// findVarying returns the values that may differ between neighbours; for a loop, whether its trips may.
// Every load counts if its memory is written, since each neighbour must see its own stores.
func findVarying(k *ir.Kernel) map[*ir.Value]bool {
	varying, written := map[*ir.Value]bool{}, map[*ir.Memory]bool{}
	for v := range ir.Walk(k.Body) {
		written[v.Mem] = written[v.Mem] || v.Op == ir.OpStore
	}
	for changed := true; changed; {
		changed = false
		for v := range ir.Walk(k.Body) {
			source := v.Op == ir.OpGlobalID && v.Int == 0 || written[v.Mem]
			if !varying[v] && (source || varying[v.Guard] || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return varying[a] })) {
				varying[v], changed = true, true
			}
		}
	}
	return varying
}

// interleave returns a kernel in which each work-item does, step by step, what lanes neighbours did.
func interleave(k *ir.Kernel, lanes int64, varying map[*ir.Value]bool) *ir.Kernel {
	b := ssa.New()
	copies := make([]*ssa.Rewriter, lanes)
	for i := range copies {
		ids := pass.Launched(b)
		ids.Global[0] = b.With(ir.OpAdd, b.With(ir.OpMul, ids.Global[0], lanes), int64(i))
		copies[i] = ids.Rewriter(b, nil)
	}
	var emit func(body []*ir.Value)
	emit = func(body []*ir.Value) {
		for i, v := range body {
			if v.Op == ir.OpLoop {
				copies[0].Set(v, copies[0].CopyLoop(v, func() {
					emit(v.Body)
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
	emit(k.Body)
	return ssa.WithBody(k, b.Finish())
}

package fuse

import (
	"slices"

	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// Placing rewrites a kernel in terms of the ids of the launch that it joins. Legality is then proved of
// the placed kernels, the very code that will run, so a poor layout can cost a fusion but not a result.

type placement struct {
	kernel   *ir.Kernel
	geometry geometry
	layout   layout
}

func (f *fuser) place(m *member, l layout) *ir.Kernel {
	key := placement{m.node.Kernel, m.geometry, l}
	return pass.Once(f.Context, key, key.rewrite)
}

type placer struct {
	*ssa.Rewriter
	ids ssa.IDs
	// Where several of the kernel's work-groups share one of the launch's, each has a slot of their
	// number, and a copy of local memory.
	slot   *ir.Value
	slots  int64
	copies map[*ir.Memory]*ir.Memory
}

func (p placement) rewrite() *ir.Kernel {
	g, l := p.geometry, p.layout
	if own := g.extent; own.Global == l.extent.Global && !l.spreads(g) && !l.folds(g) && (!g.cooperative() || own.Local == l.extent.Local) {
		return p.kernel
	}
	b := ssa.New()
	r := &placer{Rewriter: ssa.NewRewriter(b), ids: ssa.LaunchIDs(b), slots: 1, copies: map[*ir.Memory]*ir.Memory{}}
	r.Visit = r.visit
	switch {
	case l.folds(g):
		r.deal(g.extent, l.fold, func() { r.Body(p.kernel.Body) })
		return simplify.Kernel(ssa.WithBody(p.kernel, b.Finish()), l.extent)
	case l.flat && g.cooperative():
		r.pack(g.extent, l.extent.GroupSize())
	case l.flat:
		r.unflatten(r.ids.Global[0], g.extent)
	case l.spreads(g):
		at := r.ids.Global
		r.Guard = ssa.Inside(b, at, l.box)
		row := b.Binary(ir.OpAdd, at[1], b.With(ir.OpMul, at[2], l.box[1]))
		r.unflatten(b.Binary(ir.OpAdd, at[0], b.With(ir.OpMul, row, l.box[0])), g.extent)
	default:
		for d, shift := range l.shift(g) {
			r.ids.Global[d] = b.With(ir.OpSub, r.ids.Global[d], shift)
			r.ids.Group[d] = b.With(ir.OpSub, r.ids.Group[d], shift/max(g.extent.Local[d], 1))
		}
		r.Guard = ssa.Inside(b, r.ids.Global, g.extent.Global)
	}
	r.Body(p.kernel.Body)
	return simplify.Kernel(ssa.WithBody(p.kernel, b.Finish()), l.extent)
}

func (r *placer) unflatten(index *ir.Value, own ir.Range) {
	r.Guard, r.ids.Global = r.And(r.Guard, r.Below(index, own.Items())), ssa.Unflatten(r.Builder, index, own.Global)
}

// pack puts as many of the kernel's work-groups as fit into each of the launch's.
func (r *placer) pack(own ir.Range, groupSize int64) {
	size, item := own.GroupSize(), r.ids.Local[0]
	r.slot, r.slots = r.With(ir.OpDivU, item, size), groupSize/size
	group := r.Binary(ir.OpAdd, r.With(ir.OpMul, r.ids.Group[0], r.slots), r.slot)
	r.Guard = r.And(r.Below(r.slot, r.slots), r.Below(group, own.Items()/size))
	var groups [3]int64
	for d := range groups {
		groups[d] = own.Global[d] / own.Local[d]
	}
	r.ids.Local, r.ids.Group = ssa.Unflatten(r.Builder, r.With(ir.OpRemU, item, size), own.Local), ssa.Unflatten(r.Builder, group, groups)
	for d := range groups {
		r.ids.Global[d] = r.Binary(ir.OpAdd, r.With(ir.OpMul, r.ids.Group[d], own.Local[d]), r.ids.Local[d])
	}
}

func (r *placer) visit(v *ir.Value) *ir.Value {
	switch id := r.ids.Of(v); {
	case id != nil:
		return id
	case traits.IsBarrier(v):
		// Here every work-item comes by, so all may wait, whether or not they are the kernel's.
		return r.Emit(ir.Value{Op: v.Op, Int: v.Int, Name: v.Name})
	case v.Op == ir.OpLoop && holdsBarrier(v) && fixedTrips(v):
		return r.Loop(nil, v.Int, func() *ir.Value {
			r.Body(v.Body)
			r.CloseLoop(v)
			return r.New(v.Args[0])
		})
	case v.Op == ir.OpLoop:
		// Only the kernel's own work-groups enter, so barriers inside keep their guards.
		outer := r.Visit
		defer func() { r.Visit = outer }()
		r.Visit = func(inner *ir.Value) *ir.Value {
			if traits.IsBarrier(inner) || inner.Op == ir.OpLoop {
				return r.Copy(inner)
			}
			return r.visit(inner)
		}
	case r.slots > 1 && v.Mem != nil && v.Mem.Space == ir.Local:
		stride := omega.RoundUp(v.Mem.Size, v.Mem.Align)
		if r.copies[v.Mem] == nil {
			r.copies[v.Mem] = &ir.Memory{Name: v.Mem.Name, Space: ir.Local, Size: stride * r.slots, Align: v.Mem.Align}
		}
		return r.Move(v, r.copies[v.Mem], r.With(ir.OpMul, r.slot, stride))
	}
	return r.Copy(v)
}

func holdsBarrier(loop *ir.Value) bool { return (&ir.Kernel{Body: loop.Body}).Any(traits.IsBarrier) }

// fixedTrips reports whether a loop runs the same iterations for any work-item, even one that is not the kernel's.
func fixedTrips(loop *ir.Value) bool {
	seen := map[*ir.Value]bool{}
	var varies func(v *ir.Value) bool
	varies = func(v *ir.Value) bool {
		if seen[v] {
			return false
		}
		seen[v] = true
		plain := v.Op == ir.OpPhi || v.Op.Pure() && !v.Op.IsID() && (!v.Op.Guarded() || ssa.SafeDivisor(v.Args[1]))
		return !plain || slices.ContainsFunc(v.Args, varies)
	}
	return loop.Guard == nil && !varies(loop.Args[0])
}

// resizable reports whether work-items that are not of a kernel's group can go through its barriers with it.
func resizable(k *ir.Kernel) bool {
	return !k.Any(func(v *ir.Value) bool {
		return traits.Rigid(v) || v.Op == ir.OpLoop && holdsBarrier(v) && !fixedTrips(v)
	})
}

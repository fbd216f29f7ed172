package recompute

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/forward"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A stencil that its author has tiled copies a tile into local memory, waits at a barrier, and reads its neighbours there. Nothing
// can be streamed or computed again through that. So each load of local memory first becomes the code of what was stored
// there (unstage.go), which leaves the plain stencil:
//
//	tile[l+1] = a[x]; if (l == 0) tile[0] = a[max(x-1, 0)]; barrier; b[x] = tile[l] + tile[l+1]
//	⇒  b[x] = a[max(x-1, 0)] + a[x]
//
// Where tiles overlap, the work-items at their rims only load. Those are left out, so that the ids are again the cell's.
// The later passes tile the result in their own way. If none gains on it, it runs from its source.

const (
	// maxPhases bounds the barriers of a stencil. A tree of sums has more.
	maxPhases = 3
	// fewestActive is the part of its work-items that must store something. In a sum, few do.
	fewestActive = 0.25
)

// Untile takes local memory and barriers out of stencils.
func Untile(g *ir.Graph, ctx *pass.Context) error {
	pass.Rewrite(g, func(n *ir.Node) bool {
		name := n.Kernel.Name
		if ctx.ChoiceOf(n).Depth < 0 || !staged(n.Kernel) || !ctx.Budget.MaySearch(name) {
			return false
		}
		defer ctx.Budget.Searched(name, ctx.Budget.Used)
		plain := *n
		plain.Kernel, plain.Range = untiled(n.Kernel, n.Range, ctx)
		if plain.Kernel != nil && cost.UntilePays(ctx.Estimate(&plain), ctx.Estimate(n), ctx.Always) {
			n.Kernel, n.Range = plain.Kernel, plain.Range
			abi.DropUnused(n)
		}
		return false
	})
	return nil
}

func isLocal(v *ir.Value) bool { return v.Mem != nil && v.Mem.Space == ir.Local }

// staged reports whether a kernel works together only through plain loads and stores of local memory, with a few barriers that
// every work-item meets once. No store is in a loop.
func staged(k *ir.Kernel) bool {
	top, barriers := lo.Keyify(k.Body), lo.CountBy(k.Body, traits.IsBarrier)
	unfit := func(v *ir.Value) bool {
		switch {
		case traits.IsBarrier(v):
			return v.Guard != nil || !lo.HasKey(top, v)
		case isLocal(v):
			return v.Op != ir.OpLoad && (v.Op != ir.OpStore || !lo.HasKey(top, v))
		}
		return false
	}
	return barriers > 0 && barriers <= maxPhases && !k.Any(unfit) && !k.Any(traits.Rigid) && k.Any(isLocal)
}

// untiled returns a staged kernel as one whose work-items are free, or nil.
func untiled(k *ir.Kernel, r ir.Range, ctx *pass.Context) (*ir.Kernel, ir.Range) {
	if !racesOnlyAtBarriers(k, r, ctx) {
		return nil, r
	}
	for phase := 0; k.Any(isLocal); phase++ {
		k = unstage(k, r, ctx)
		if k == nil || phase == maxPhases {
			return nil, r
		}
	}
	k, cells := overCells(ssa.Without(k, traits.IsBarrier), r, ctx)
	if fewestActive*float64(r.Items()) > float64(cells.Items()) || !traits.SharesLoads(ctx.Analyze(k, cells)) {
		return nil, r
	}
	return forward.Kernel(k, cells, ctx), cells
}

// racesOnlyAtBarriers reports whether the barriers order nothing but local memory, and order all that work-items hand each other there.
func racesOnlyAtBarriers(k *ir.Kernel, r ir.Range, ctx *pass.Context) bool {
	phase, passed := map[*ir.Value]int{}, 0
	for v := range ir.Walk(k.Body) {
		phase[v] = passed
		if traits.IsBarrier(v) {
			passed++
		}
	}
	accesses := ctx.Analyze(k, r).Accesses()
	return !slices.ContainsFunc(accesses, func(x *access.Access) bool {
		return x.Writes() && slices.ContainsFunc(accesses, func(y *access.Access) bool {
			together := phase[x.Value] == phase[y.Value]
			matters := x.Space() == ir.Global && !together || x.Space() == ir.Local && together && y.Reads()
			return matters && x.Mem == y.Mem && ctx.Prover.Meet(x, y) > access.Item
		})
	})
}

// overCells launches a kernel that needs no work-groups over just the work-items that have an effect.
func overCells(k *ir.Kernel, r ir.Range, ctx *pass.Context) (*ir.Kernel, ir.Range) {
	b, cells := ssa.New(), ir.Range{Dims: r.Dims}
	var ids ssa.IDs
	for d, active := range activeItems(k, ctx.Analyze(k, r)) {
		count, cell := active.Hi-active.Lo+1, b.ID(ir.OpGlobalID, d)
		cells.Global[d] = r.Global[d] / r.Local[d] * count
		ids.Local[d], ids.Group[d] = b.With(ir.OpAdd, b.With(ir.OpRemU, cell, count), active.Lo), b.With(ir.OpDivU, cell, count)
		ids.Global[d] = b.Binary(ir.OpAdd, b.With(ir.OpMul, ids.Group[d], r.Local[d]), ids.Local[d])
	}
	ids.Rewriter(b, nil).Body(k.Body)
	k = ssa.WithBody(k, b.Finish())
	a := ctx.Analyze(k, cells)
	k = ssa.Rewrite(k, func(w *ssa.Rewriter, v *ir.Value) *ir.Value { // the tile's quotients and remainders cancel
		if v.Op.IsArithmetic() && v.Type.IsInt() && a.Form(v).Depth() == 0 {
			if plain := simplify.Materialize(w.Builder, a.Form(v)); plain != nil {
				return w.Resize(v.Type, plain, true)
			}
		}
		return w.Copy(v)
	})
	cells.Global = traits.ActiveBox(ctx.Analyze(k, cells), k)
	if cells.Items() == 0 {
		return k, cells
	}
	return simplify.Kernel(k, cells), cells
}

// activeItems returns the local ids between which are all the work-items that have an effect.
func activeItems(k *ir.Kernel, a *access.Analysis) (active [3]affine.Interval) {
	first := true
	for v := range ir.Walk(k.Body) {
		if v.Op == ir.OpLoop || !v.HasEffect() {
			continue
		}
		for d, id := range a.Local {
			in := a.When(v).Bounds(id)
			if in.Lo > in.Hi { // it never happens
				in = affine.Interval{}
			}
			active[d] = lo.Ternary(first, in, active[d].Join(in))
		}
		first = false
	}
	return active
}

package recompute

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/forward"
	"github.com/fusec/fusec/internal/pass"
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
// Its ids then become those of the cells (cells.go).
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
		if ctx.ChoiceOf(n).Depth < 0 || !staged(n.Kernel) || pass.Scoped(n) || !ctx.Budget.MaySearch(name) {
			return false
		}
		defer ctx.Budget.Searched(name, ctx.Budget.Used)
		plain := *n
		plain.Kernel, plain.Range = untiled(n.Kernel, n.Range, ctx)
		if plain.Kernel != nil && cost.PlainPays(ctx.Estimate(&plain), ctx.Estimate(n), ctx.Always) {
			n.Kernel, n.Range = plain.Kernel, plain.Range
			abi.DropUnused(n)
		}
		return false
	})
	return nil
}

func isLocal(v *ir.Value) bool { return v.Mem != nil && v.Mem.Space == ir.Local }

// staged reports whether a kernel works together only through plain loads and stores of local memory, with a few barriers that
// every work-item meets once. No store is in a loop, and a work-item reads several elements of some tile.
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
	read := map[*ir.Memory]bool{}
	again := func(v *ir.Value) bool {
		if !isLocal(v) || v.Op != ir.OpLoad {
			return false
		}
		before := read[v.Mem]
		read[v.Mem] = true
		return before || !lo.HasKey(top, v)
	}
	return barriers > 0 && barriers <= maxPhases && !k.Any(unfit) && !k.Any(traits.Rigid) && k.Any(again)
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
	if fewestActive*float64(r.Items()) > float64(cells.Items()) || !ctx.IsStencil(k, cells) {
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

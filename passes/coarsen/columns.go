package coarsen

import (
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A stencil that was folded into a sum cannot be tiled, since the sum gives each work-group its cells: part of a row. The
// work-groups that load the same words are then a whole row's number apart. Numbered down the columns they are neighbours,
// which a GPU serves together. On an H200 that saves conjugate gradients 3%.
//
//	0  1  2  3            0  3  6  9
//	4  5  6  7      ⇒     1  4  7 10
//	8  9 10 11            2  5  8 11

// Columns numbers the work-groups of such launches anew.
func Columns(g *ir.Graph, ctx *pass.Context) error {
	pass.Rewrite(g, func(n *ir.Node) bool {
		if row := groupsInARow(n.Kernel, n.Range, ctx); row > 0 {
			n.Kernel = byColumns(n.Kernel, n.Range, row)
		}
		return false
	})
	return nil
}

// groupsInARow returns how far apart the work-groups of a line are that load the same words, or 0. It is 0 too if they do not all
// run at once: those of a row would then no longer run together.
func groupsInARow(k *ir.Kernel, r ir.Range, ctx *pass.Context) int64 {
	size := r.GroupSize()
	atomic := func(v *ir.Value) bool { return v.Op == ir.OpAtomic }
	// Without a loop the launch is short, and was measured to lose.
	if !ctx.Target.GPU || r.Dims > 1 || size == 0 || !traits.Cooperative(k) || !k.Any(traits.IsLoop) || k.Any(atomic) {
		return 0
	}
	a, groups := ctx.Analyze(k, r), r.Items()/size
	if groups <= max(ctx.Target.ComputeUnits, 1) || groups > cost.ResidentGroups(size, ctx.Target) {
		return 0
	}
	first := map[*ir.Memory]*access.Access{}
	for _, x := range a.Accesses() {
		if x.Op != ir.OpLoad || x.Space() != ir.Global {
			continue
		}
		if first[x.Mem] == nil {
			first[x.Mem] = x
		}
		step := x.Offset.Coefficient(a.Group[0].Terms[0].Atom)
		bytes, fixed := access.Distance(first[x.Mem], x)
		if each, _ := a.Step(x.Offset); !fixed || step <= 0 || step != each*size || bytes%step != 0 {
			continue
		}
		if row := omega.Abs(bytes) / step; row > 1 && row < groups && groups%row == 0 {
			return row
		}
	}
	return 0
}

// byColumns returns a kernel whose work-groups do each other's work, in rows of some length.
func byColumns(k *ir.Kernel, r ir.Range, row int64) *ir.Kernel {
	b, rows := ssa.New(), r.Items()/r.GroupSize()/row
	ids := ssa.LaunchIDs(b)
	own := ids.Group[0]
	ids.Group[0] = b.Binary(ir.OpAdd, b.With(ir.OpMul, b.With(ir.OpRemU, own, rows), row), b.With(ir.OpDivU, own, rows))
	ids.Global[0] = b.Binary(ir.OpAdd, b.With(ir.OpMul, ids.Group[0], r.GroupSize()), ids.Local[0])
	ids.Rewriter(b, nil).Body(k.Body)
	return ssa.WithBody(k, b.Finish())
}

package coarsen

import (
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// A CPU vectorizes a kernel better without a guard. With a constant size, a local size that divides it does away with that. With
// a symbol, each work-item runs along a part of the line, in a loop that ends where the line does:
//
//	if (id < n) y[id] = x[id];      →      for (i = 1024*id; i < min(1024*id + 1024, n); i++) y[i] = x[i];

// Runs does that for each free launch whose lines end at a symbol. A stencil gains enough to leave its own source.
func Runs(g *ir.Graph, ctx *pass.Context) error {
	if !ctx.Target.CPU {
		return nil
	}
	pass.Rewrite(g, func(n *ir.Node) bool {
		if traits.Cooperative(n.Kernel) || n.Kernel.Any(traits.IsLoop) || cost.NeedsItems(n.Kernel, ctx.Target) {
			return false
		}
		k, r := ungroup(n.Kernel, n.Range)
		a := ctx.Analyze(k, r)
		each, lines := int64(cost.Run), int64(1)
		if traits.Transposes(a) { // a block fills lines of the cache both ways
			each, lines = cost.SquareSide/2, omega.GCD(r.Global[1], min(cost.SquareSide, ctx.Target.MaxLocal[1], ctx.Target.MaxGroup))
		}
		k = findInside(k, a).runs(r.Global[0], each)
		if k == nil {
			return false
		}
		r.Global[0], r.Local = omega.RoundUp(r.Global[0], each)/each, [3]int64{1, lines, 1}
		n.Kernel, n.Range = k, r
		return traits.SharesLoads(a)
	})
	return nil
}

// runs returns the kernel with a work-item for each run of so many cells in a line of some length, or nil.
func (in inside) runs(length, each int64) *ir.Kernel {
	if in.margins == nil {
		return nil
	}
	b, s, id := ssa.New(), in.analysis.Space, in.analysis.Global[0]
	last := traits.LastActive(in.analysis, in.kernel, id)
	if len(last) == 0 || !last.Finite() {
		return nil
	}
	ids := ssa.LaunchIDs(b)
	start := b.With(ir.OpMul, ids.Global[0], each)
	stop := b.Binary(ir.OpMinS, b.With(ir.OpAdd, start, each), b.With(ir.OpAdd, simplify.MaterializeCeiling(b, last), 1))
	if last.Highest() >= length {
		stop = b.With(ir.OpMinS, stop, length)
	}
	// The inside is from one cell up to another, in the lines that have any.
	from, to := start, stop
	var line *ir.Value
	for _, margin := range in.margins {
		step := margin.Coefficient(id.Terms[0].Atom)
		switch rest := margin.AddTimes(-step, id); {
		case step == 0:
			line = b.And(line, notNegative(b, margin))
		case step > 0:
			from = b.With(ir.OpMaxS, from, -rest.Const)
		case len(last) > 1 || len(last[0]) > 1 || !s.Div(rest, -step).Equal(last[0][0]):
			end := simplify.Materialize(b, s.Div(rest, -step).Plus(1))
			if end == nil {
				return nil
			}
			to = b.Binary(ir.OpMinS, to, end)
		}
	}
	along := func(k *ir.Kernel, guard, from, to *ir.Value) {
		b.Loop(b.And(guard, b.Op(ir.OpLtS, ir.Bool, from, to)), 0, func() *ir.Value {
			i := b.Phi(from)
			ids.Global[0] = i
			ids.Rewriter(b, nil).Body(k.Body)
			i.Args[1] = b.With(ir.OpAdd, i, 1)
			return b.Op(ir.OpLtS, ir.Bool, i.Args[1], to)
		})
	}
	if from != start {
		along(in.kernel, line, start, b.Binary(ir.OpMinS, from, stop))
	}
	along(in.code(), line, from, to)
	if to != stop {
		along(in.kernel, line, b.Binary(ir.OpMaxS, from, to), stop)
	}
	if line != nil {
		along(in.kernel, b.Not(line), start, stop)
	}
	return ssa.WithBody(in.kernel, b.Finish())
}

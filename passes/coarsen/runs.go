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

// Runs does that for each free launch whose lines end at a symbol.
func Runs(g *ir.Graph, ctx *pass.Context) error {
	if !ctx.Target.CPU {
		return nil
	}
	pass.Rewrite(g, func(n *ir.Node) bool {
		if traits.Cooperative(n.Kernel) || n.Kernel.Any(traits.IsLoop) || cost.NeedsItems(n.Kernel, ctx.Target) {
			return false
		}
		k, r := ungroup(n.Kernel, n.Range)
		k = findEnd(k, ctx.Analyze(k, r)).runs(r.Global[0])
		if k != nil {
			r.Global[0], r.Local = omega.RoundUp(r.Global[0], cost.Run)/cost.Run, [3]int64{1, 1, 1}
			n.Kernel, n.Range = k, r
		}
		return false
	})
	return nil
}

// runs returns the kernel with a work-item for each run of a line of some length, or nil.
func (e end) runs(length int64) *ir.Kernel {
	if e.margins == nil {
		return nil
	}
	b, id := ssa.New(), e.analysis.Global[0]
	last := traits.LastActive(e.analysis, e.kernel, id)
	if len(last) == 0 || !last.Finite() {
		return nil
	}
	ids := ssa.LaunchIDs(b)
	start := b.With(ir.OpMul, ids.Global[0], cost.Run)
	stop := b.Binary(ir.OpMinS, b.With(ir.OpAdd, start, cost.Run), b.With(ir.OpAdd, simplify.MaterializeCeiling(b, last), 1))
	if last.Highest() >= length {
		stop = b.With(ir.OpMinS, stop, length)
	}
	middle := stop
	for _, margin := range e.margins {
		step := -margin.Coefficient(id.Terms[0].Atom)
		count := e.analysis.Space.Div(margin.AddTimes(step, id), step).Plus(1)
		if len(last) == 1 && len(last[0]) == 1 && count.Equal(last[0][0].Plus(1)) {
			continue
		}
		early := simplify.Materialize(b, count)
		if early == nil {
			return nil
		}
		middle = b.Binary(ir.OpMinS, middle, early)
	}
	along := func(k *ir.Kernel, from, to *ir.Value) {
		b.Loop(b.Op(ir.OpLtS, ir.Bool, from, to), 0, func() *ir.Value {
			i := b.Phi(from)
			ids.Global[0] = i
			ids.Rewriter(b, nil).Body(k.Body)
			i.Args[1] = b.With(ir.OpAdd, i, 1)
			return b.Op(ir.OpLtS, ir.Bool, i.Args[1], to)
		})
	}
	along(e.before(), start, middle)
	if middle != stop {
		along(e.kernel, b.Binary(ir.OpMaxS, start, middle), stop)
	}
	return ssa.WithBody(e.kernel, b.Finish())
}

package coarsen

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Where a size is a symbol, a row may end at any lane, so the lanes' guards differ and their accesses do not join. But a guard
// that holds in the last lane holds in those before it:
//
//	if (i < n) y[i] = x[i];      →      if (4*id + 3 < n) y4[id] = x4[id];
//	                                    else for (i = 4*id; i < 4*id + 4; i++) if (i < n) y[i] = x[i];

// An end is the comparisons of a kernel that change once along a row, at a place that depends on a symbol.
type end struct {
	kernel   *ir.Kernel
	analysis *access.Analysis
	// early is what each is before that place, which is where all the margins are at least 0.
	early   map[*ir.Value]bool
	margins []affine.Form
}

func findEnd(k *ir.Kernel, a *access.Analysis) end {
	e := end{kernel: k, analysis: a, early: map[*ir.Value]bool{}}
	if len(a.Global[0].Terms) != 1 || !k.Any(ssa.IsSymbol) {
		return e
	}
	id := a.Global[0].Terms[0].Atom
	for _, v := range k.Body {
		if v.Op != ir.OpLtS && v.Op != ir.OpLtU {
			continue
		}
		c := a.Cond(v)
		margin, step := c.Form, c.Form.Coefficient(id)
		rest := new(affine.Walker).Forms(margin.AddTimes(-step, id.Form()))
		if step == 0 || !rest.HasSymbol() || slices.Contains(rest.Leaves, id) || simplify.Materialize(ssa.New(), margin) == nil {
			continue
		}
		if step > 0 {
			margin = margin.Times(-1).Plus(-1)
		}
		e.early[v], e.margins = step < 0, append(e.margins, margin)
	}
	return e
}

// before returns the kernel as it is before the end.
func (e end) before() *ir.Kernel {
	if e.margins == nil {
		return e.kernel
	}
	return ssa.Rewrite(e.kernel, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		if truth, changes := e.early[v]; changes {
			return r.Bool(truth)
		}
		return r.Copy(v)
	})
}

// around returns a kernel that does the work of some lanes: as wide does if all are before the end, and else one by one.
func (e end) around(wide *ir.Kernel, count int64) *ir.Kernel {
	if e.margins == nil {
		return wide
	}
	b, id := ssa.New(), e.analysis.Global[0].Terms[0].Atom
	var early *ir.Value
	for _, margin := range e.margins {
		step := margin.Coefficient(id)
		atLast := margin.AddTimes(step*(count-1), id.Form().Plus(1))
		early = b.And(early, b.Not(b.Op(ir.OpLtS, ir.Bool, simplify.Materialize(b, atLast), b.Index(0))))
	}
	ids := ssa.LaunchIDs(b)
	ids.Rewriter(b, early).Body(wide.Body)
	first := b.With(ir.OpMul, ids.Global[0], count)
	b.Count(b.Not(early), b.Index(0), b.Index(1), b.Index(count), func(lane, guard *ir.Value) {
		ids.Global[0] = b.Binary(ir.OpAdd, first, lane)
		ids.Rewriter(b, guard).Body(e.kernel.Body)
	})
	return ssa.WithBody(e.kernel, b.Finish())
}

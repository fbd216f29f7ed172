package coarsen

import (
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Work-items that do not work together may be launched over any range with as many: a line, or rows.

// remap returns k as it is over another range, where the function gives the ids that it had.
func remap(k *ir.Kernel, r ir.Range, ids func(b *ssa.Builder, now [3]*ir.Value) ssa.IDs) *ir.Kernel {
	b := ssa.New()
	ids(b, ssa.LaunchIDs(b).Global).Rewriter(b, nil).Body(k.Body)
	return simplify.Kernel(ssa.WithBody(k, b.Finish()), r)
}

// ungroup drops a local size that the kernel no longer needs.
func ungroup(k *ir.Kernel, r ir.Range) (*ir.Kernel, ir.Range) {
	local := r.Local
	r.Local = [3]int64{}
	if local == r.Local {
		return k, r
	}
	return remap(k, r, func(b *ssa.Builder, now [3]*ir.Value) ssa.IDs { return ssa.UngroupedIDs(b, now, local) }), r
}

// flatten makes one dimension of several, if the kernel only ever uses them together. Rows of any
// length then have aligned accesses.
func flatten(k *ir.Kernel, r ir.Range) (*ir.Kernel, ir.Range) {
	line := ir.Linear(r.Items())
	if r.Global == line.Global {
		return k, line
	}
	flat := remap(k, line, func(b *ssa.Builder, now [3]*ir.Value) ssa.IDs {
		return ssa.IDs{Global: ssa.Unflatten(b, now[0], r.Global)}
	})
	if flat.Any(func(v *ir.Value) bool { return v.Op == ir.OpDivU || v.Op == ir.OpRemU || v.Op == ir.OpShrU }) {
		return k, r
	}
	return flat, line
}

// unflatten makes a dimension of each row length by which a kernel divides its first id.
func unflatten(k *ir.Kernel, r ir.Range, ctx *pass.Context) (*ir.Kernel, ir.Range) {
	for r.Global[2] == 1 {
		a, row := ctx.Analyze(k, r), int64(0)
		for v := range ir.Walk(k.Body) {
			if !v.Type.IsInt() {
				continue
			}
			for _, t := range a.Form(v).Terms {
				if q := t.Atom; q.Kind == affine.Quotient && q.Of.Equal(a.Global[0]) && r.Global[0]%q.Divisor == 0 {
					row = max(row, q.Divisor)
				}
			}
		}
		if row < cost.ShortestRow {
			break
		}
		r.Dims, r.Global = 3, [3]int64{row, r.Global[0] / row, r.Global[1]}
		k = remap(k, r, func(b *ssa.Builder, now [3]*ir.Value) ssa.IDs {
			return ssa.IDs{Global: [3]*ir.Value{b.Binary(ir.OpAdd, now[0], b.With(ir.OpMul, now[1], row)), now[2], b.Index(0)}}
		})
	}
	return k, r
}

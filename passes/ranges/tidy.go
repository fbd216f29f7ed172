package ranges

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// With constant sizes, bounds alone settle most guards. With symbols it takes the solver, which knows that items, which is
// (n + 255) / 256 * 256, is at least n:
//
//	if (id < items && id < n) …                       →      if (id < n) …
//	for (i = id; i < n; i += items) …                 →      if (id < n) …

func tidy(k *ir.Kernel, r ir.Range) *ir.Kernel {
	if !k.Any(ssa.IsSymbol) {
		return k
	}
	k = unrollStrides(decide(k, access.Analyze(k, r), affine.True), r)
	if !traits.Cooperative(k) { // where all has the guard of its group, which is best left in one piece
		k = shortenGuards(k, access.Analyze(k, r))
	}
	return simplify.Kernel(k, r)
}

// decision returns the truth of a comparison, if an assumption settles that. It asks the solver only about symbols.
func decision(v *ir.Value, a *access.Analysis, given *affine.Cond) (truth, settled bool) {
	if v.Op != ir.OpLtS && v.Op != ir.OpLtU && v.Op != ir.OpEq {
		return false, false
	}
	s, c := a.Space, a.Cond(v)
	if !new(affine.Walker).Cond(c).HasSymbol() {
		return c == affine.True, c == affine.True || c == affine.False
	}
	truth = a.Never(s.And(s.Not(c), given))
	return truth, truth || a.Never(s.And(c, given))
}

// decide returns a kernel that does what k does where a condition holds.
func decide(k *ir.Kernel, a *access.Analysis, given *affine.Cond) *ir.Kernel {
	return ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		if truth, settled := decision(v, a, given); settled {
			return r.Bool(truth)
		}
		return r.Copy(v)
	})
}

// unrollStrides returns k without its loops that step by a symbol, if none gets past the test after its first trip.
func unrollStrides(k *ir.Kernel, r ir.Range) *ir.Kernel {
	const trips = 2
	a := access.Analyze(k, r)
	strides := func(phi *ir.Value) bool {
		if phi.Op != ir.OpPhi || !phi.Type.IsInt() {
			return false
		}
		step := a.Form(phi.Args[1]).Sub(a.Form(phi))
		return step.Symbolic() && !step.IsConst()
	}
	// The mark stands where a further trip would start.
	mark, marked := ir.Value{Op: ir.OpPrint, Type: ir.I32, Name: `printf("a further stride")`}, false
	trial := ssa.Rewrite(k, func(w *ssa.Rewriter, v *ir.Value) *ir.Value {
		if !slices.ContainsFunc(v.Body, strides) || !slices.Contains(k.Body, v) {
			return w.Copy(v)
		}
		mark.Guard, marked = w.And(w.GuardOf(v), w.Unroll(v, trips)), true
		w.Emit(mark)
		return nil
	})
	if !marked {
		return k
	}
	trial = decide(trial, access.Analyze(trial, r), affine.True)
	if trial.Any(func(v *ir.Value) bool { return v.Name == mark.Name }) {
		return k
	}
	return trial
}

// shortenGuards drops from each guard the parts that its others imply.
func shortenGuards(k *ir.Kernel, a *access.Analysis) *ir.Kernel {
	s := a.Space
	all := func(parts []ssa.Literal) *affine.Cond {
		c := affine.True
		for _, l := range parts {
			part := a.Cond(l.Value)
			if l.Negated {
				part = s.Not(part)
			}
			c = s.And(c, part)
		}
		return c
	}
	shortened := map[*ir.Value]*ir.Value{}
	return ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		if v.Guard == nil || r.Visible(shortened[v.Guard]) {
			return r.Copy(v)
		}
		parts := ssa.Literals(v.Guard)
		for i := len(parts) - 1; i >= 0 && len(parts) > 1; i-- {
			part, others := all(parts[i:i+1]), slices.Delete(slices.Clone(parts), i, i+1)
			if new(affine.Walker).Cond(part).HasSymbol() && a.Never(s.And(s.Not(part), all(others))) {
				parts = others
			}
		}
		for i := range parts {
			parts[i].Value = r.New(parts[i].Value)
		}
		shortened[v.Guard] = r.Condition(r.All(parts))
		r.Set(v.Guard, shortened[v.Guard])
		return r.Copy(v)
	})
}

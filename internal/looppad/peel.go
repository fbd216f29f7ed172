package looppad

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// In a padded loop over a length that is a symbol, only one trip needs the guard. With ids from 0 to 255,
//
//	for (t = 0; t < 4096; t++) if (id + 256*t < n) …      →      for (t = 0; t < n / 256; t++) …
//	                                                             if (id + 256*(n / 256) < n) …

// An end is a comparison that holds in all the work-items for some trips, after which at most one does anything.
type end struct {
	guard *affine.Cond
	whole affine.Form
	trips int64
}

// PeelEnds does that to those loops at the top level of k that the function wants. They must count from 0 to a constant.
func PeelEnds(k *ir.Kernel, a *access.Analysis, wanted func(loop *ir.Value) bool) *ir.Kernel {
	ends := map[*ir.Value]*end{}
	for i := 0; i < len(k.Body) && k.Any(ssa.IsSymbol); i++ {
		if loop := k.Body[i]; loop.Op == ir.OpLoop && wanted(loop) {
			if e := findEnd(k, loop, a); e != nil {
				ends[loop] = e
			}
		}
	}
	if len(ends) == 0 {
		return k
	}
	return ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		switch {
		case ends[v] != nil:
			ends[v].peel(r, v, a)
			return nil
		case v.Op == ir.OpResult && ends[v.Args[0]] != nil:
			return r.New(v.Args[1])
		}
		return r.Copy(v)
	})
}

func findEnd(k *ir.Kernel, loop *ir.Value, a *access.Analysis) *end {
	s, trip := a.Space, a.Trip(loop)
	most, bounded := a.Last(loop)
	ofPhi := func(v *ir.Value) bool { return v.Op == ir.OpResult && v.Args[0] == loop && v.Args[1].Op == ir.OpPhi }
	if !bounded || trip.IsConst() || k.Any(ofPhi) {
		return nil
	}
	for _, v := range loop.Body {
		if v.Op != ir.OpLtS || !a.Cond(v).Known() {
			continue
		}
		c := a.Cond(v)
		step, length := -c.Form.Coefficient(trip.Terms[0].Atom), c.Form.Only(func(t affine.Term) bool { return t.Atom.Form().Symbolic() })
		ids := c.Form.Sub(length).AddTimes(step, trip)
		if step <= 0 || length.IsConst() || !ids.Bounds().Finite() || slices.Contains(new(affine.Walker).Forms(ids).Leaves, trip.Terms[0].Atom) {
			continue
		}
		whole := s.Div(length.Plus(ids.Bounds().Lo), step).Plus(1)
		last := lastBusy(k, loop, a)
		if whole.Bounds().Within(affine.Interval{Hi: most + 1}) && last != nil && a.Never(s.And(s.Less(whole, trip), s.Under(trip, last))) {
			return &end{c, whole, most + 1}
		}
	}
	return nil
}

// peel adds the whole trips and then the next, for whose values those of the body then stand.
func (e *end) peel(r *ssa.Rewriter, loop *ir.Value, a *access.Analysis) {
	whole, guard := simplify.Materialize(r.Builder, e.whole), r.GuardOf(loop)
	some, visit := r.Op(ir.OpLtS, ir.Bool, r.Index(0), whole), r.Visit
	r.Visit = func(v *ir.Value) *ir.Value {
		if v.Op == ir.OpLtS && a.Cond(v) == e.guard {
			return r.Bool(true)
		}
		return r.Copy(v)
	}
	made := r.Loop(r.And(guard, some), loop.Int, func() *ir.Value {
		count := r.Phi(r.Index(0))
		count.Args[1] = r.With(ir.OpAdd, count, 1)
		r.Body(loop.Body)
		for _, v := range loop.Body {
			if v.Op == ir.OpPhi && r.New(v) != r.New(v.Args[0]) {
				r.New(v).Args[1] = r.New(v.Args[1])
			}
		}
		return r.Op(ir.OpLtS, ir.Bool, count.Args[1], whole)
	})
	starts := map[*ir.Value]*ir.Value{}
	for _, v := range loop.Body {
		if v.Op == ir.OpPhi && access.IsCounter(v) {
			starts[v] = CounterAt(r, v, whole)
		} else if v.Op == ir.OpPhi {
			starts[v] = r.Select(some, r.Result(made, r.New(v.Args[1])), r.New(v.Args[0]))
		}
	}
	more := r.Op(ir.OpLtS, ir.Bool, whole, r.Index(e.trips))
	r.Visit, r.Guard = r.Copy, r.And(guard, more)
	for i, v := range loop.Body {
		if v.Op == ir.OpPhi {
			r.Set(v, starts[v])
		} else {
			r.Body(loop.Body[i : i+1])
		}
	}
	r.Visit, r.Guard = visit, nil
	for _, v := range loop.Body {
		if v.Op == ir.OpPhi && slices.Contains(loop.Body, v.Args[1]) {
			r.Set(v.Args[1], r.Select(more, r.New(v.Args[1]), starts[v]))
		}
	}
}

// Package looppad gives a loop the same number of trips in every work-item.
//
// A padded loop has the most trips that any work-item had, and does nothing in those that were added. It can then be
// merged with another loop, or run for several work-items at once. With ids from 0 to 255,
//
//	for (i = id; i < 1000; i += 256) sum += x[i];
//
// has four trips in some work-items and three in others, and becomes
//
//	for (t = 0; t < 4; t++) { i = id + 256*t; if (i < 1000) sum += x[i]; }
package looppad

import (
	"slices"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// CanPad reports whether a loop at the top level of k can be padded at little cost, and returns its trips if so.
func CanPad(k *ir.Kernel, loop *ir.Value, a *access.Analysis) (trips int64, ok bool) {
	trips, ok = a.Last(loop)
	logic := ssa.NewLogic()
	early := func(v *ir.Value) bool { // it also happens in the iteration that ends the loop
		acts := v.Op.Guarded() && (!v.Op.Pure() || !ssa.SafeDivisor(v.Args[1]))
		return acts && !logic.Implies(logic.Of(v.Guard), logic.Of(loop.Args[0]))
	}
	moves := func(v *ir.Value) bool { // it would change in the added iterations
		return v.Op == ir.OpResult && v.Args[0] == loop && (v.Args[1].Op != ir.OpPhi || access.IsCounter(v.Args[1]))
	}
	if !ok || !a.StaysEnded(loop) || slices.ContainsFunc(loop.Body, early) || slices.ContainsFunc(k.Body, moves) {
		return 0, false
	}
	t := trials{a, loop}
	trips = t.fewest(trips)
	return trips, trips > 0 && !t.lopsided(trips)
}

// Pad adds one loop that runs, in each of its trips, an iteration of each of some loops. They have one guard,
// and CanPad gave at most that many trips for each. It returns a function that gives their results.
func Pad(r *ssa.Rewriter, trips int64, loops ...*ir.Value) (result func(old *ir.Value) *ir.Value) {
	next := map[*ir.Value]*ir.Value{}
	guard, outer := r.GuardOf(loops[0]), r.Guard
	r.Guard = nil
	made := r.Loop(guard, 0, func() *ir.Value {
		count := r.Phi(r.Index(0))
		count.Args[1] = r.With(ir.OpAdd, count, 1)
		for _, loop := range loops {
			for i, v := range loop.Body {
				switch {
				case v.Op != ir.OpPhi:
					r.Body(loop.Body[i : i+1])
				case access.IsCounter(v):
					r.Set(v, CounterAt(r, v, count))
				default:
					r.Set(v, r.Phi(r.New(v.Args[0])))
				}
			}
			for _, v := range loop.Body {
				if phi := r.New(v); v.Op == ir.OpPhi && !access.IsCounter(v) {
					phi.Args[1] = r.Select(r.New(loop.Args[0]), r.New(v.Args[1]), phi)
					next[v] = phi.Args[1]
				}
			}
		}
		return r.Below(count.Args[1], trips)
	})
	r.Guard = outer
	return func(old *ir.Value) *ir.Value { return r.Result(made, next[old.Args[1]]) }
}

// CounterAt returns the value that a counter has in a trip, which is counted from 0.
func CounterAt(r *ssa.Rewriter, counter, trip *ir.Value) *ir.Value {
	steps := r.With(ir.OpMul, r.Resize(counter.Type, trip, true), counter.Args[1].Args[1].Int)
	return r.Binary(ir.OpAdd, r.New(counter.Args[0]), steps)
}

// PadAll returns k with those loops at its top level padded that can be, and that the function wants.
func PadAll(k *ir.Kernel, a *access.Analysis, wanted func(loop *ir.Value) bool) *ir.Kernel {
	trips := map[*ir.Value]int64{}
	for _, v := range k.Body {
		if v.Op == ir.OpLoop && wanted(v) {
			if n, ok := CanPad(k, v, a); ok {
				trips[v] = n
			}
		}
	}
	if len(trips) == 0 {
		return k
	}
	results := map[*ir.Value]func(*ir.Value) *ir.Value{}
	return ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		switch {
		case trips[v] > 0:
			results[v] = Pad(r, trips[v], v)
			return nil
		case v.Op == ir.OpResult && results[v.Args[0]] != nil:
			return results[v.Args[0]](v)
		}
		return r.Copy(v)
	})
}

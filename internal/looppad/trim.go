package looppad

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Where a length is a symbol, a loop is padded for the longest that it can be. It can end once no work-item does anything more:
//
//	for (t = 0; t < 4096; t++) if (id + 256*t < n) …      →      for (t = 0; t < 4096 && t <= (n - 1)/256; t++) …

// fewTrips is as many as are not worth another test.
const fewTrips = 8

// Trim returns k with its loops ended after the last trip that does something.
func Trim(k *ir.Kernel, a *access.Analysis) *ir.Kernel {
	if !k.Any(ssa.IsSymbol) {
		return k
	}
	lasts := map[*ir.Value]affine.Ceiling{}
	for v := range ir.Walk(k.Body) {
		if v.Op != ir.OpLoop || new(affine.Walker).Cond(a.Cond(v.Args[0])).HasSymbol() {
			continue
		}
		if most, ok := a.Last(v); ok && most > fewTrips {
			if last := lastBusy(k, v, a); len(last) > 0 && last.Finite() && last.Fixed() < last.Highest() {
				lasts[v] = last
			}
		}
	}
	if len(lasts) == 0 {
		return k
	}
	return ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		if lasts[v] == nil {
			return r.Copy(v)
		}
		again := v.Args[0]
		var own *ir.Value
		made := r.CopyLoop(v, func() {
			trip := r.Phi(r.Index(0))
			trip.Args[1] = r.With(ir.OpAdd, trip, 1)
			r.Body(v.Body)
			own = r.New(again)
			r.Set(again, r.And(own, r.Op(ir.OpLtS, ir.Bool, trip, simplify.MaterializeCeiling(r.Builder, lasts[v]))))
		})
		if made != nil {
			r.Set(again, own)
		}
		return made
	})
}

// lastBusy returns a trip of a loop after which it has no effect, and its results stay as they are; or nil.
func lastBusy(k *ir.Kernel, loop *ir.Value, a *access.Analysis) (last affine.Ceiling) {
	s, trip := a.Space, a.Trip(loop)
	for v := range ir.Walk(loop.Body) {
		if traits.IsBarrier(v) || traits.Rigid(v) {
			return nil
		}
		if v.Op != ir.OpLoop && v.HasEffect() {
			last = s.Higher(last, s.Ceiling(trip, a.When(v)))
		}
	}
	for result := range ir.Walk(k.Body) {
		if result.Op != ir.OpResult || result.Args[0] != loop {
			continue
		}
		v := result.Args[1]
		i := slices.IndexFunc(loop.Body, func(phi *ir.Value) bool { return phi.Op == ir.OpPhi && (phi == v || phi.Args[1] == v) })
		if i < 0 {
			return nil
		}
		phi, shown := loop.Body[i], trip
		if phi == v { // a change shows only in the next trip
			shown = trip.Plus(1)
		}
		last = s.Higher(last, s.Ceiling(shown, s.And(changes(phi.Args[1], phi, a), a.When(phi))))
	}
	return last
}

// changes returns a condition without which the next value of a phi is the phi.
func changes(next, phi *ir.Value, a *access.Analysis) *affine.Cond {
	switch s := a.Space; {
	case next == phi:
		return affine.False
	case next.Op == ir.OpSelect:
		c := a.Cond(next.Args[0])
		return s.Or(s.And(c, changes(next.Args[1], phi, a)), s.And(s.Not(c), changes(next.Args[2], phi, a)))
	}
	return affine.True
}

package access

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A counter numbers the iterations of a loop from 0. A phi that grows by a constant is affine in it.
type counter struct {
	form affine.Form
	last int64 // no later iteration runs; affine.Inf if that is not known
}

// induction returns the form of a phi.
func (a *Analysis) induction(phi *ir.Value) (affine.Form, bool) {
	if !IsCounter(phi) {
		return affine.Form{}, false
	}
	return a.Form(phi.Args[0]).AddTimes(phi.Args[1].Args[1].Int, a.counter(a.loopOf[phi]).form), true
}

// counter bounds a loop. Whether its condition wraps depends on the bound, and the bound on its
// condition; so it guesses from the first iterations, and then checks that the loop must end there.
func (a *Analysis) counter(loop *ir.Value) *counter {
	if a.counters[loop] != nil {
		return a.counters[loop]
	}
	last := affine.Inf
	a.suppose(loop, 1, func(k *affine.Atom) { last = guessLast(k, a.comparisons(loop)) })
	if last < affine.Inf {
		a.suppose(loop, max(last, 1), func(k *affine.Atom) {
			atLast := a.Space.Substitute(map[*affine.Atom]affine.Form{k: affine.Number(last)}).Cond(a.Cond(loop.Args[0]))
			a.Space.Account.Assure()
			if a.Space.Possible(atLast) != omega.No {
				last = affine.Inf
			}
		})
	}
	a.counters[loop] = a.newCounter(loop, last)
	return a.counters[loop]
}

func (a *Analysis) newCounter(loop *ir.Value, last int64) *counter {
	return &counter{a.Space.New(affine.Variable, affine.Interval{Hi: last}, loop), last}
}

// suppose calls f while the loop's counter k is taken to end at last, and then forgets what followed from that.
func (a *Analysis) suppose(loop *ir.Value, last int64, f func(k *affine.Atom)) {
	c, mark := a.newCounter(loop, last), len(a.trail)
	a.counters[loop] = c
	a.guesses++
	f(c.form.Terms[0].Atom)
	a.guesses--
	for _, q := range a.trail[mark:] {
		delete(a.facts, q)
	}
	a.trail = a.trail[:mark]
	delete(a.counters, loop)
}

// guessLast returns the first iteration in which a comparison of the condition must fail.
func guessLast(k *affine.Atom, comparisons []affine.Form) int64 {
	last := affine.Inf
	for i := 0; i < len(comparisons); i++ {
		f := comparisons[i]
		// What is below a minimum is below both its sides.
		for _, t := range f.Terms {
			if a := t.Atom; a.Kind == affine.Choice && a.Extreme*t.Times < 0 && len(comparisons) < 16 {
				rest := f.AddTimes(-t.Times, a.Form())
				comparisons = append(comparisons, rest.AddTimes(t.Times, a.Of), rest.AddTimes(t.Times, a.Else))
			}
		}
		if step := f.Coefficient(k); step < 0 {
			if start := f.AddTimes(-step, k.Form()).Bounds().Hi; start < affine.Inf {
				last = min(last, max(omega.Floor(start, -step)+1, 0))
			}
		}
	}
	return last
}

// comparisons returns forms that are at least 0 for as long as the loop goes on, if nothing wraps.
func (a *Analysis) comparisons(loop *ir.Value) (forms []affine.Form) {
	for _, l := range ssa.Literals(loop.Args[0]) {
		op := l.Value.Op
		if op != ir.OpLtS && op != ir.OpLtU && (op != ir.OpEq || !l.Negated) {
			continue
		}
		gap := a.Signed(l.Value.Args[1]).Sub(a.Signed(l.Value.Args[0]))
		if !l.Negated || op == ir.OpEq {
			forms = append(forms, gap.Plus(-1))
		}
		if op == ir.OpEq {
			forms = append(forms, gap.Times(-1).Plus(-1))
		} else if l.Negated {
			forms = append(forms, gap.Times(-1))
		}
	}
	return forms
}

// reached returns the condition, given that the loop starts, that the iteration of its counter runs.
func (a *Analysis) reached(loop *ir.Value) *affine.Cond {
	s, c := a.Space, a.counter(loop)
	if c.form.IsConst() {
		return affine.True
	}
	k := c.form.Terms[0].Atom
	first := s.Substitute(map[*affine.Atom]affine.Form{k: {}})
	previous := s.Substitute(map[*affine.Atom]affine.Form{k: c.form.Plus(-1)})
	var wentOn []*affine.Cond
	for _, part := range a.Cond(loop.Args[0]).Conjuncts() {
		// A linear condition that held first and last held in between.
		if part.Known() && part.Relation == affine.NonNegative && linearIn(part.Form, k) {
			wentOn = append(wentOn, first.Cond(part), previous.Cond(part))
		} else {
			wentOn = append(wentOn, s.Flag(nil))
		}
	}
	return s.Or(s.And(wentOn...), s.AtMost(c.form, affine.Form{}))
}

func linearIn(f affine.Form, k *affine.Atom) bool {
	rest := f.Only(func(t affine.Term) bool { return t.Atom != k })
	return !slices.Contains(new(affine.Walker).Forms(rest).Leaves, k)
}

// Last returns an iteration of the loop, counted from 0, after which no other runs.
func (a *Analysis) Last(loop *ir.Value) (int64, bool) {
	last := a.counter(loop).last
	return last, last < affine.Inf
}

// Trip returns the form that counts the iterations of a loop from 0.
func (a *Analysis) Trip(loop *ir.Value) affine.Form { return a.counter(loop).form }

// IsCounter reports whether a phi grows by a constant.
func IsCounter(phi *ir.Value) bool {
	next := phi.Args[1]
	return next.Op == ir.OpAdd && next.Args[0] == phi && next.Args[1].Op == ir.OpConst
}

// StaysEnded reports whether the loop's condition, once false, would be false in each iteration up to the
// Last, were its counters to go on.
func (a *Analysis) StaysEnded(loop *ir.Value) bool {
	c, again := a.counter(loop), a.Cond(loop.Args[0])
	if c.last == affine.Inf || c.form.IsConst() || !again.Known() {
		return false
	}
	k := c.form.Terms[0].Atom
	return !slices.ContainsFunc(again.Conjuncts(), func(part *affine.Cond) bool {
		return part.Relation != affine.NonNegative || !linearIn(part.Form, k) || part.Form.Coefficient(k) > 0
	})
}

// Overtakes reports whether y, in an iteration of the second loop, may touch a byte that x touches in a
// later iteration of the first, in the same work-item. The two loops may be one.
func Overtakes(x *Access, first *ir.Value, y *Access, second *ir.Value) bool {
	a, s := x.analysis, x.analysis.Space
	if first == second && !disjoint(x, y) { // each iteration then needs a counter, and unknowns, of its own
		p, trip := newPair(x, y), a.Trip(first)
		return p.possible(p.space.And(p.same(a.Global, a.Global), p.space.Less(p.right.Form(trip), p.left.Form(trip)))) != omega.No
	}
	later := s.Less(a.counter(second).form, a.counter(first).form)
	return !disjoint(x, y) && !a.Never(s.And(later, overlap(s, x.Offset, x.Size, y.Offset, y.Size), x.When, y.When))
}

// Trips returns a number of times that the body of the loop never runs more than, if it is at most limit.
func (a *Analysis) Trips(loop *ir.Value, limit int64) (int64, bool) {
	if last := a.counter(loop).last; last < limit {
		return last + 1, true
	}
	return simulate(loop, limit)
}

// simulate runs the part of a loop that depends on constants alone, as one that halves a step does.
func simulate(loop *ir.Value, limit int64) (int64, bool) {
	var before map[*ir.Value]int64
	valueIn := func(known map[*ir.Value]int64, v *ir.Value) (int64, bool) {
		if v.Op == ir.OpConst {
			return v.Int, true
		}
		n, ok := known[v]
		return n, ok
	}
	for trip := range limit {
		now := map[*ir.Value]int64{}
		for _, v := range loop.Body {
			var n int64
			var ok bool
			switch {
			case v.Op == ir.OpPhi:
				n, ok = valueIn(before, v.Args[min(trip, 1)])
			case v.Op.Pure() && len(v.Args) > 0:
				x, xOK := valueIn(now, v.Args[0])
				y, yOK := valueIn(now, v.Args[len(v.Args)-1])
				ok = v.Op == ir.OpAnd && (xOK && x == 0 || yOK && y == 0)
				if !ok && xOK && yOK {
					n, ok = ssa.Eval(v, x, y)
				}
			}
			if ok {
				now[v] = n
			}
		}
		if again, ok := valueIn(now, loop.Args[0]); ok && again == 0 {
			return trip + 1, true
		}
		before = now
	}
	return 0, false
}

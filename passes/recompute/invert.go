package recompute

import (
	"cmp"
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/ir/access"
)

// To know which work-item stored a byte, its offset is read as a number whose digits are the ids, or their
// quotients and remainders. That is exact if each digit's weight is more than all the lower ones can add up to.

// A digit counts from 0 to below count.
type digit struct {
	weight, count int64
	// slack is the gap between what the lower digits reach and the weight.
	slack int64
	atom  *affine.Atom
	// The atom is from + step*digit.
	from, step int64
}

// An inverse finds the work-item in which a store writes an offset.
type inverse struct {
	store  *access.Access
	lowest int64   // offset
	digits []digit // heaviest first
	// ids gives the ids in the digits' atoms, and when the condition under which the store happens.
	ids  [3]affine.Form
	when *affine.Cond
	// limits are for numbers that were split unevenly, whose digits can spell more than any work-item has.
	limits []limit
}

// A limit says that a form in the digits' atoms is below count.
type limit struct {
	form  affine.Form
	count int64
}

// maxSplits bounds how often ids are split into quotient and remainder.
const maxSplits = 6

// invert returns nil if the store's offset is not such a number.
func invert(x *access.Access, a *access.Analysis) *inverse { return invertOver(x, a.Global, a) }

// invertOver is invert for other ids than the global ones.
func invertOver(x *access.Access, ids [3]affine.Form, a *access.Analysis) *inverse {
	s, offset := a.Space, x.Offset
	inv := &inverse{store: x, ids: ids, when: x.When}
	for range maxSplits {
		q := quotientIn(offset)
		if q == nil {
			break
		}
		whole := q.Of.Terms[0].Atom
		part := func(high int64) affine.Form { return s.New(affine.Variable, affine.Interval{Hi: high}, whole.Tag) }
		split := part(q.Divisor-1).AddTimes(q.Divisor, part(whole.Hi/q.Divisor))
		m := s.Substitute(map[*affine.Atom]affine.Form{whole: split})
		offset, inv.when = m.Form(offset), m.Cond(inv.when)
		for d, id := range inv.ids {
			inv.ids[d] = m.Form(id)
		}
		for i, l := range inv.limits {
			inv.limits[i].form = m.Form(l.form)
		}
		if count := whole.Hi + 1; count%q.Divisor != 0 {
			inv.limits = append(inv.limits, limit{split, count})
		}
	}
	if !offset.Valid() || offset.Const%x.Size != 0 || offset.Stride()%x.Size != 0 {
		return nil
	}
	variables := new(affine.Walker).Forms(inv.ids[:]...).Leaves
	if slices.ContainsFunc(offset.Terms, func(t affine.Term) bool { return !slices.Contains(variables, t.Atom) }) {
		return nil
	}
	inv.lowest = offset.Const
	for _, atom := range variables {
		in, times := inv.when.Narrow(atom), offset.Coefficient(atom)
		d := digit{weight: omega.Abs(times), count: in.Hi - in.Lo + 1, atom: atom, from: in.Lo, step: 1}
		if times < 0 {
			d.from, d.step = in.Hi, -1
		}
		inv.digits, inv.lowest = append(inv.digits, d), inv.lowest+times*d.from
	}
	slices.SortStableFunc(inv.digits, func(d, e digit) int { return cmp.Compare(e.weight, d.weight) })
	reach := x.Size
	for i, d := range slices.Backward(inv.digits) {
		if d.count > 1 && d.weight < reach || d.count < 1 {
			return nil
		}
		inv.digits[i].slack, reach = d.weight-reach, reach+d.weight*(d.count-1)
	}
	return inv
}

// quotientIn returns a quotient of one id that is part of a form.
func quotientIn(f affine.Form) *affine.Atom {
	for _, t := range f.Terms {
		if q := t.Atom; q.Kind == affine.Quotient {
			if of := q.Of; len(of.Terms) == 1 && of.Const == 0 && of.Terms[0].Times == 1 && of.Terms[0].Atom.Kind == affine.Variable {
				return q
			}
			if inner := quotientIn(q.Of); inner != nil {
				return inner
			}
		}
	}
	return nil
}

// A reading is a load's offset in the digits of a store. Where they are in range and the rest is 0, the
// work-item that they give would store just what the load reads; elsewhere, none would.
type reading struct {
	*inverse
	values []affine.Form
	rest   affine.Form
	// hit is the condition that the store did write there.
	hit *affine.Cond
}

// read returns false if the load might straddle what two work-items stored.
func (inv *inverse) read(load *access.Access, a *access.Analysis) (reading, bool) {
	s, size := a.Space, inv.store.Size
	r := reading{inverse: inv, rest: load.Offset.Plus(-inv.lowest), hit: affine.True}
	if !r.rest.Valid() || load.Size != size || r.rest.Const%size != 0 || r.rest.Stride()%size != 0 {
		return r, false
	}
	with := map[*affine.Atom]affine.Form{}
	for _, d := range inv.digits {
		var value affine.Form
		if d.count > 1 {
			value = d.of(r.rest, load.When, a)
		}
		r.values, r.rest = append(r.values, value), r.rest.AddTimes(-d.weight, value)
		r.hit, with[d.atom] = s.And(r.hit, s.Inside(value, affine.Interval{Hi: d.count - 1})), value.Times(d.step).Plus(d.from)
	}
	there := s.ImportWith(with)
	for _, l := range inv.limits {
		r.hit = s.And(r.hit, s.Less(there.Form(l.form), affine.Number(l.count)))
	}
	r.hit = s.And(r.hit, s.Equal(r.rest, affine.Form{}), there.Cond(inv.when))
	return r, r.rest.Valid()
}

// of returns the digit of a number. That is a quotient; but x-1 borrows from its row only where x is 0, and
// if the load's guard rules that out, or the borrow would fall into the slack, it needs none.
func (d digit) of(number affine.Form, when *affine.Cond, a *access.Analysis) affine.Form {
	s := a.Space
	whole := number.Only(func(t affine.Term) bool { return t.Times%d.weight == 0 })
	low := number.Sub(whole)
	carry := s.Div(low, d.weight).Bounds()
	for i := range whole.Terms {
		whole.Terms[i].Times /= d.weight
	}
	for c := carry.Lo; carry.Finite() && carry.Hi-carry.Lo <= 2 && c <= carry.Hi; c++ {
		if a.Never(s.And(s.Not(s.Inside(low.Plus(-c*d.weight), affine.Interval{Lo: -d.slack, Hi: d.weight - 1})), when)) {
			return whole.Plus(c)
		}
	}
	return s.Div(number, d.weight)
}

package access

import (
	"cmp"
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/ir"
)

// Covered reports whether each byte that read touches is certainly written by one of the stores.
// The stores are of the same kernel, and no loop holds both one of them and read.
func Covered(read *Access, stores []*Access) bool {
	if rough := read.roughly(); rough != nil && Covered(rough, stores) {
		return true
	}
	a := read.analysis
	s := a.Space
	at := read.Offset.Add(s.New(affine.Variable, affine.Interval{Hi: read.Size - 1}, nil))
	missed := affine.True
	for _, store := range stores {
		if disjoint(read, store) {
			continue
		}
		if spent(read, store) {
			return false
		}
		s.Account.Spend(pairSteps)
		missed = s.And(missed, s.Not(store.writes(at, true)), s.Not(store.writes(at, false)))
	}
	return a.Never(s.And(missed, read.When))
}

// writes returns a condition that implies that x touches a byte: in this work-item, or else in any.
func (x *Access) writes(at affine.Form, thisItem bool) *affine.Cond {
	s := x.analysis.Space
	if !thisItem {
		x = x.withoutQuotients()
	}
	var free []*affine.Atom
	for _, leaf := range new(affine.Walker).Forms(x.Offset).Cond(x.When).Leaves {
		_, isID := leaf.Tag.(ID)
		v, _ := leaf.Tag.(*ir.Value)
		switch {
		case leaf.Kind == affine.Symbol: // the writer has no choice of it
		case leaf.Kind == affine.Unknown:
			// An unknown is the same for reader and writer only in one work-item, outside loops.
			if !thisItem || v == nil || x.analysis.loopOf[v] != nil {
				return affine.False
			}
		case !isID || !thisItem:
			free = append(free, leaf)
		}
	}
	with, valid := x.Invert(at, free)
	there := s.Substitute(with)
	return s.And(valid, there.Cond(x.When), s.Inside(at.Sub(there.Form(x.Offset)), affine.Interval{Hi: x.Size - 1}))
}

// withoutQuotients returns an access to the same bytes in which each variable that is divided evenly, as an id is to find a row
// and a column of a tile, is two.
func (x *Access) withoutQuotients() *Access {
	s := x.analysis.Space
	for _, t := range x.Offset.Terms {
		q := t.Atom
		if q.Kind != affine.Quotient || len(q.Of.Terms) != 1 || q.Of.Const != 0 || q.Of.Terms[0].Times != 1 {
			continue
		}
		if whole := q.Of.Terms[0].Atom; whole.Kind == affine.Variable && whole.Lo == 0 && whole.Finite() && (whole.Hi+1)%q.Divisor == 0 {
			part := func(high int64) affine.Form { return s.New(affine.Variable, affine.Interval{Hi: high}, nil) }
			m := s.Substitute(map[*affine.Atom]affine.Form{whole: part(q.Divisor-1).AddTimes(q.Divisor, part(whole.Hi/q.Divisor))})
			split := *x
			split.Offset, split.When = m.Form(x.Offset), m.Cond(x.When)
			if split.Offset.Valid() {
				return split.withoutQuotients()
			}
		}
	}
	return x
}

// Invert guesses the values of some variables for which x touches a byte, by reading the offset as digits,
// and returns them with the condition that they are in range. The caller checks the guess.
func (x *Access) Invert(at affine.Form, variables []*affine.Atom) (map[*affine.Atom]affine.Form, *affine.Cond) {
	s := x.analysis.Space
	with, ranges := map[*affine.Atom]affine.Form{}, map[*affine.Atom]affine.Interval{}
	for _, v := range variables {
		// Start from the end of its range at which the variable gives the lowest offset.
		ranges[v] = x.When.Narrow(v)
		with[v] = affine.Number(ranges[v].Lo)
		if x.Offset.Coefficient(v) < 0 {
			with[v] = affine.Number(ranges[v].Hi)
		}
	}
	rest, valid := at.Sub(s.Substitute(with).Form(x.Offset)), affine.True
	digits := x.Offset.Only(func(t affine.Term) bool { return slices.Contains(variables, t.Atom) }).Terms
	slices.SortStableFunc(digits, func(t, u affine.Term) int { return cmp.Compare(omega.Abs(u.Times), omega.Abs(t.Times)) })
	for _, t := range digits {
		weight := omega.Abs(t.Times)
		digit := s.Div(rest, weight)
		with[t.Atom], rest = with[t.Atom].AddTimes(t.Times/weight, digit), rest.AddTimes(-weight, digit)
	}
	for _, v := range variables {
		valid = s.And(valid, s.Inside(with[v], v.Interval))
	}
	return with, valid
}

// Fills reports whether a store certainly writes every byte of an interval.
func (x *Access) Fills(bytes affine.Interval) bool {
	s := x.analysis.Space
	return bytes.Finite() && x.analysis.Never(s.Not(x.writes(s.New(affine.Variable, bytes, nil), false)))
}

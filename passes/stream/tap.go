package stream

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/ir/access"
)

// A load becomes a choice among taps: words of a field at a constant distance from the cell at hand. What is left
// of its offset, once the cell's own is taken off, is split into cases until each is a constant:
//
//	u[y*w + max(x-1, 0)]    is the tap at -1 where x > 0, and the one at 0 elsewhere
//	u[v[i] > 0 ? i-1 : i]   is the same two, chosen by data
//	u[y*w + (x+1) % w]      is the tap at +1 in both its cases, since the grid's sides are joined

// A tap is a field's word at a distance from the cell at hand.
type tap struct {
	field *field
	at    [3]int64
	// keeps marks the word that a cell keeps if the stage does not write it. That is the field's latest, where
	// any other tap sees the field as it was when the stage's launch started.
	keeps bool
}

// remote reports whether the word may be another work-item's.
func (t tap) remote() bool { return t.at[0] != 0 || t.at[1] != 0 }

// A reading is one of the taps that a load may be.
type reading struct {
	tap
	// chosen tells it from the others, and when holds wherever it is loaded.
	chosen, when *affine.Cond
}

// A branch is one case of a split: where cond holds, the rest of the search goes on with next.
type branch struct {
	cond *affine.Cond
	next func(chosen, when *affine.Cond) bool
}

const (
	// widestSplit bounds the values into which one atom is split, and splitLimit the cases of one load.
	widestSplit, splitLimit = 2*farthest + 1, 256
	readingLimit            = 16
)

type splitter struct {
	*array
	analysis *access.Analysis
	readings []reading
	cases    int
}

// readings returns the taps that a load of a stage may be. It reports false if it may be anything else.
func (a *array) readings(x *access.Access, an *access.Analysis) ([]reading, bool) {
	s := &splitter{array: a, analysis: an}
	ok := x.Size == a.word.Size() && s.split(x.Offset.Sub(a.offset(an.Global)), affine.True, x.When)
	return s.readings, ok && len(s.readings) <= readingLimit
}

// follow takes each branch that is possible. If only one is, its condition need not be tested when the code runs.
func (s *splitter) follow(branches []branch, chosen, when *affine.Cond) bool {
	space := s.analysis.Space
	s.cases += len(branches)
	branches = slices.DeleteFunc(branches, func(b branch) bool { return s.analysis.Never(space.And(b.cond, when)) })
	for _, b := range branches {
		here := chosen
		if len(branches) > 1 {
			here = space.And(chosen, b.cond)
		}
		if s.cases > splitLimit || !b.next(here, space.And(when, b.cond)) {
			return false
		}
	}
	return true
}

// split finds the taps for a load that is some bytes past the cell's own offset.
func (s *splitter) split(bytes affine.Form, chosen, when *affine.Cond) bool {
	if !bytes.Valid() {
		return false
	}
	if bytes.IsConst() {
		cells := omega.Floor(bytes.Const, s.cellBytes)
		return s.carry(0, cells, bytes.Const-cells*s.cellBytes, [3]int64{}, chosen, when)
	}
	// The newest atom is made of older ones, which it may cancel.
	space, term := s.analysis.Space, bytes.Terms[len(bytes.Terms)-1]
	var branches []branch
	add := func(cond *affine.Cond, value affine.Form) {
		rest := bytes.AddTimes(term.Times, value.Sub(term.Atom.Form()))
		branches = append(branches, branch{cond, func(chosen, when *affine.Cond) bool { return s.split(rest, chosen, when) }})
	}
	switch atom, in := term.Atom, when.Narrow(term.Atom); {
	case atom.Kind == affine.Choice:
		add(atom.If, atom.Of)
		add(space.Not(atom.If), atom.Else)
	case in.Finite() && in.Hi-in.Lo < widestSplit:
		for n := in.Lo; n <= in.Hi; n++ {
			add(space.Equal(atom.Form(), affine.Number(n)), affine.Number(n))
		}
	default:
		constant, ok := s.constant(bytes, when)
		return ok && s.split(constant, chosen, when)
	}
	return s.follow(branches, chosen, when)
}

// constant returns the one value that a form has wherever a condition holds, if it can find one in the middle of the grid.
func (s *splitter) constant(bytes affine.Form, when *affine.Cond) (affine.Form, bool) {
	space := s.analysis.Space
	for corner := range int64(8) {
		with := map[*affine.Atom]affine.Form{}
		for axis, id := range s.analysis.Global {
			if !id.IsConst() {
				with[id.Terms[0].Atom] = affine.Number(s.size[axis]/2 - corner>>axis&1)
			}
		}
		there := space.Substitute(with)
		if value := there.Form(bytes); value.IsConst() && there.Cond(when) != affine.False {
			return value, s.analysis.Never(space.And(space.Not(space.Equal(bytes, value)), when))
		}
	}
	return bytes, false
}

// carry reads a number of cells as a distance along each axis from one on. A step past the end of a row lands in the next.
func (s *splitter) carry(axis int, cells, within int64, at [3]int64, chosen, when *affine.Cond) bool {
	if axis > slow {
		f := s.fieldAt(cells, within)
		if f != nil {
			s.add(reading{tap{field: f, at: at}, chosen, when})
		}
		return f != nil
	}
	size, period := s.size[axis], s.grid.size[axis]
	var branches []branch
	rows := omega.Floor(cells, size)
	for distance := cells - rows*size; distance > -period; distance, rows = distance-size, rows+1 {
		next, rest := at, rows
		next[axis] = distance - omega.Floor(distance+period/2, period)*period
		inside := s.analysis.Space.Inside(s.analysis.Global[axis].Plus(distance), affine.Interval{Hi: size - 1})
		branches = append(branches, branch{inside, func(chosen, when *affine.Cond) bool {
			return omega.Abs(next[axis]) <= farthest && s.carry(axis+1, rest, within, next, chosen, when)
		}})
	}
	return s.follow(branches, chosen, when)
}

func (s *splitter) add(r reading) {
	i := slices.IndexFunc(s.readings, func(other reading) bool { return other.tap == r.tap })
	if i < 0 {
		s.readings = append(s.readings, r)
		return
	}
	space, old := s.analysis.Space, &s.readings[i]
	old.chosen, old.when = space.Or(old.chosen, r.chosen), space.Or(old.when, r.when)
}

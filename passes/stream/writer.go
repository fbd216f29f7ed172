package stream

import (
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/ir/access"
)

// A store is turned round: from "this work-item writes that cell" to "this cell is written by that work-item, if
// by any". A halo kernel's u[(i+1)*w] = … becomes i = y-1, and a periodic push to (i+1) % w becomes i = (x-1) mod w.
//
// The inverse is guessed from a sample, and then proved to find every work-item that stores. It may also name one
// for a cell that none writes, as i = y-1 does off the first column; so a stage checks that the offsets agree.

// A writer gives, for the cells of a field, the ids of the only work-item in which a store can write each.
type writer struct {
	field *field
	inverse
}

// An inverse is equal for stores that a work-item does to one cell.
type inverse struct {
	ids [3]rule
	// fixed has the cell's coordinates along the axes that no id moves it on.
	fixed [3]int64
}

// A rule gives one id: (weights·cell + plus) / divisor, and that modulo period unless that is 0.
type rule struct {
	weights               [3]int64
	plus, divisor, period int64
}

func (r rule) of(s *affine.Space, cell [3]affine.Form) affine.Form {
	sum := affine.Number(r.plus)
	for axis, weight := range r.weights {
		sum = sum.AddTimes(weight, cell[axis])
	}
	id := s.Div(sum, r.divisor)
	if r.period > 0 {
		return s.Mod(id, r.period)
	}
	return id
}

// newRule returns the rule for an id that moves a position by step, and that is id where the position is at.
func newRule(weights [3]int64, at, step, id int64) rule {
	r := rule{weights: weights, plus: id*step - at, divisor: omega.Abs(step)}
	if step < 0 {
		r.plus = -r.plus
		for axis := range r.weights {
			r.weights[axis] = -r.weights[axis]
		}
	}
	return r
}

// writers returns one for each field in which a store may land, or nil if they cannot be found.
func (a *array) writers(x *access.Access, an *access.Analysis) []writer {
	if !a.isWord(x) {
		return nil
	}
	if w := a.writer(x, x.When, an); w.field != nil {
		return []writer{w}
	}
	return a.flatWriters(x, an)
}

// isWord reports whether an access is of one whole word, at a place that depends on no data.
func (a *array) isWord(x *access.Access) bool {
	word := a.word.Size()
	return x.Size == word && x.Offset.Known() && x.Offset.Const%word == 0 && x.Offset.Stride()%word == 0
}

// writer returns that of a word's access in the work-items where a condition holds. It has no field if there is none.
func (a *array) writer(x *access.Access, when *affine.Cond, an *access.Analysis) writer {
	s := takeSample(x, an)
	for _, way := range []overrun{stops, runsOn, wraps} {
		w := a.guessWriter(s, way)
		if w.field == nil {
			break
		}
		if w.findsAll(x.Offset, when, an) {
			return w
		}
		// On a chessboard, the sample may be the second of the two cells that share an id.
		w.ids[0].plus++
		if w.ids[0].divisor == 2 && w.findsAll(x.Offset, when, an) {
			return w
		}
	}
	return writer{}
}

// An overrun is what a store may do at the end of a row: stop, run on into the next row, or start the same one again.
type overrun int

const (
	stops overrun = iota
	runsOn
	wraps
)

// guessWriter takes each id for the position along the slowest axis whose stride divides its step.
func (a *array) guessWriter(s sample, way overrun) writer {
	w := writer{field: a.fieldAt(omega.Floor(s.offset, a.stride(3)), s.offset%a.cellBytes)}
	for axis := range w.fixed {
		w.fixed[axis] = s.offset % a.stride(axis+1) / a.stride(axis)
	}
	for d, step := range s.steps {
		w.ids[d] = rule{plus: s.ids[d], divisor: 1}
		if step == 0 {
			continue
		}
		if step%a.cellBytes != 0 {
			return writer{}
		}
		first := slow
		for step%a.stride(first) != 0 {
			first--
		}
		last := first
		for way == runsOn && last < slow && omega.Abs(step)*(s.counts[d]-1) >= a.stride(last+1) {
			last++
		}
		var weights [3]int64
		for axis := first; axis <= last; axis++ {
			weights[axis], w.fixed[axis] = a.stride(axis)/a.stride(first), 0
		}
		w.ids[d] = newRule(weights, s.offset%a.stride(last+1)/a.stride(first), step/a.stride(first), s.ids[d])
		if way == wraps {
			w.ids[d].period = a.stride(last+1) / omega.Abs(step)
		}
	}
	return w
}

// findsAll reports whether each work-item that stores lands in the writer's field, in a cell that gives its ids.
func (w writer) findsAll(offset affine.Form, when *affine.Cond, an *access.Analysis) bool {
	s, f := an.Space, w.field
	within := offset.Plus(-f.start)
	if within.Const%f.cellBytes != 0 || within.Stride()%f.cellBytes != 0 {
		return false
	}
	if !an.Never(s.And(s.Not(s.Inside(within, affine.Interval{Hi: f.stride(3) - 1})), when)) {
		return false
	}
	cell, _ := f.cellAt(s, within)
	for d, r := range w.ids {
		if !an.Never(s.And(s.Not(s.Equal(r.of(s, cell), an.Global[d])), when)) {
			return false
		}
	}
	return true
}

// flatWriters is for a store that runs through several fields at a constant step, as a fill or a copy may.
func (a *array) flatWriters(x *access.Access, an *access.Analysis) (list []writer) {
	end := a.fields[len(a.fields)-1].start/a.stride(3)*a.stride(3) + a.stride(3)
	flat := an.Global[1].IsConst() && an.Global[2].IsConst() && len(x.Offset.Terms) == 1 && x.Offset.Terms[0].Atom.Form().Equal(an.Global[0])
	if !flat || !x.Bytes.Within(affine.Interval{Hi: end - 1}) {
		return nil
	}
	for _, f := range a.fields {
		if f.start <= x.Bytes.Hi && x.Bytes.Lo < f.start+a.stride(3) {
			id := newRule([3]int64{a.stride(0), a.stride(1), a.stride(2)}, x.Offset.Const-f.start, x.Offset.Terms[0].Times, 0)
			list = append(list, writer{f, inverse{ids: [3]rule{id, {divisor: 1}, {divisor: 1}}}})
		}
	}
	return list
}

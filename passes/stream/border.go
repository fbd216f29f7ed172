package stream

import (
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A stage's tests of its cell, such as x < 1 or y < h-1, have one answer in all cells away from the sides of the grid.
// On a CPU they cost more than a stencil's arithmetic does. So a sweep runs along its row as if all cells were
// inside, and then does those of the border again, with the tests.

// An interior is a box in which some tests have one answer.
type interior struct {
	cells   box
	answers map[*ir.Value]bool
}

// interiorOf finds the tests of one coordinate, in a stage's code, that change near a side of the grid.
func (g *grid) interiorOf(code *ir.Kernel, a *access.Analysis) interior {
	in := interior{g.box(affine.True), map[*ir.Value]bool{}}
	for _, v := range code.Body {
		if v.Op != ir.OpLtS && v.Op != ir.OpLtU && v.Op != ir.OpEq {
			continue
		}
		test := a.Cond(v)
		for axis, id := range a.Global {
			if id.IsConst() || !test.Known() || !dependsOnlyOn(test, id.Terms[0].Atom) {
				continue
			}
			border := min(widestBorder, g.size[axis]/4)
			for _, answer := range []bool{true, false} {
				cells, holds := whereAlways(a, test, answer, id, affine.Interval{Hi: g.size[axis] - 1}, border)
				if holds {
					in.cells[axis], in.answers[v] = in.cells[axis].Meet(cells), answer
				}
			}
		}
	}
	return in
}

func dependsOnlyOn(c *affine.Cond, coordinate *affine.Atom) bool {
	leaves := new(affine.Walker).Cond(c).Leaves
	return len(leaves) == 1 && leaves[0] == coordinate
}

// whereAlways returns an interval of a coordinate in which a test has an answer, if that leaves out no more than a border.
func whereAlways(a *access.Analysis, test *affine.Cond, answer bool, id affine.Form, all affine.Interval, border int64) (affine.Interval, bool) {
	s, other := a.Space, test
	if answer {
		other = s.Not(test)
	}
	cells := all
	if low := s.And(other, s.Less(id, affine.Number(border))); !a.Never(low) {
		cells.Lo = min(extent(low, id.Terms[0].Atom).Hi+1, border)
	}
	if high := s.And(other, s.Less(affine.Number(all.Hi-border), id)); !a.Never(high) {
		cells.Hi = max(extent(high, id.Terms[0].Atom).Lo-1, all.Hi-border)
	}
	return cells, a.Never(s.And(other, s.Inside(id, cells)))
}

// interior returns the cells in which a sweep needs no such test, and whether that is worth a loop of its own.
func (w *sweep) interior(g *grid) (cells box, worth bool) {
	cells = g.box(affine.True)
	for _, u := range w.units {
		for axis := range cells {
			cells[axis] = cells[axis].Meet(u.inner.cells[axis])
		}
		worth = worth || len(u.inner.answers) > 0
	}
	return cells, worth && !w.exact()
}

// hole returns the grid less a border, if some cells are all in that border.
func (g *grid) hole(cells *affine.Cond) (inside box, ok bool) {
	for border := int64(1); border <= widestBorder; border *= 2 {
		for axis, size := range g.size {
			inside[axis] = affine.Interval{Lo: min(border, size/4), Hi: size - 1 - min(border, size/4)}
		}
		if g.never(g.inBox(inside), cells) {
			return inside, true
		}
	}
	return inside, false
}

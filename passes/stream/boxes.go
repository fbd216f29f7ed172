package stream

import (
	"math/big"
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
)

// Most sets of cells are made of bounds on single coordinates, and need no solver. The bounds in
//
//	(x >= 2 and y < 9) or x >= 60
//
// cut a grid at x = 2, x = 60 and y = 9 into six boxes, each of which is in the set wholly or not at all. So a set is
// a bit for each box, and its ands and ors are those of the bits.

// mostBoxes bounds the boxes of one question.
const mostBoxes = 4096

// A partition is a grid cut into boxes.
type partition struct {
	// starts holds the first coordinate of each box along each axis.
	starts [3][]int64
	bits   map[*affine.Cond]*big.Int
}

// neverByBoxes reports whether a set is empty, if it is made of such bounds.
func (g *grid) neverByBoxes(set *affine.Cond) (empty, ok bool) {
	p := &partition{starts: [3][]int64{{0}, {0}, {0}}, bits: map[*affine.Cond]*big.Int{}}
	if !p.cut(set) || p.boxes() > mostBoxes {
		return false, false
	}
	return p.of(set).Sign() == 0, true
}

func (p *partition) boxes() int { return len(p.starts[0]) * len(p.starts[1]) * len(p.starts[slow]) }

// cut adds the places at which a set's bounds change, and reports whether it has nothing else.
func (p *partition) cut(set *affine.Cond) bool {
	if _, seen := p.bits[set]; seen {
		return true
	}
	p.bits[set] = nil
	if set.Relation != affine.NonNegative {
		return !slices.ContainsFunc(set.Parts, func(part *affine.Cond) bool { return !p.cut(part) })
	}
	t := set.Form.Terms[0]
	axis, isCoordinate := t.Atom.Tag.(int)
	if len(set.Form.Terms) > 1 || t.Atom.Kind != affine.Variable || !isCoordinate {
		return false
	}
	at := -omega.Floor(set.Form.Const, omega.Abs(t.Times))
	if t.Times < 0 {
		at = 1 - at
	}
	if t.Atom.Lo < at && at <= t.Atom.Hi && !slices.Contains(p.starts[axis], at) {
		p.starts[axis] = append(p.starts[axis], at)
	}
	return true
}

// of returns the boxes that are in a set.
func (p *partition) of(set *affine.Cond) *big.Int {
	if p.bits[set] != nil {
		return p.bits[set]
	}
	bits := new(big.Int)
	switch set.Relation {
	case affine.All:
		bits.Sub(bits.SetBit(bits, p.boxes(), 1), big.NewInt(1))
		for _, part := range set.Parts {
			bits.And(bits, p.of(part))
		}
	case affine.Some:
		for _, part := range set.Parts {
			bits.Or(bits, p.of(part))
		}
	default:
		t := set.Form.Terms[0]
		axis, stride := t.Atom.Tag.(int), 1
		for _, starts := range p.starts[:axis] {
			stride *= len(starts)
		}
		for i := range p.boxes() {
			if t.Times*p.starts[axis][i/stride%len(p.starts[axis])]+set.Form.Const >= 0 {
				bits.SetBit(bits, i, 1)
			}
		}
	}
	p.bits[set] = bits
	return bits
}

package access

import (
	"cmp"
	"slices"
	"unique"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
)

// What depends on data is most of the solver's work, and seldom matters beyond its bounds. So a question is
// first asked of a rough access, which may touch all that the true one does: t[30*i + hash(r) % 30] becomes
// t[30*i + u] with u below 30, and the guard of a late branch in a chain of else-ifs keeps only its range check.

const (
	// roughDepth is the nesting of divisions and choices from which the data in an offset is worth hiding.
	roughDepth = 2
	// roughParts is the length from which a condition is.
	roughParts = 12
)

// roughly returns the rough access for x, or nil if that is no simpler.
func (x *Access) roughly() *Access {
	if x.rough == nil {
		x.rough = x
		offset, simpler := x.roughOffset()
		if when := x.roughWhen(); simpler || when != x.When {
			x.rough = new(*x)
			x.rough.Offset, x.rough.When, x.rough.shape, x.rough.rough = offset, when, unique.Handle[string]{}, x.rough
		}
	}
	if x.rough == x {
		return nil
	}
	return x.rough
}

func (x *Access) roughOffset() (_ affine.Form, simpler bool) {
	if x.Offset.Known() || x.Offset.Depth() < roughDepth {
		return x.Offset, false
	}
	known := x.Offset.Only(func(t affine.Term) bool { return t.Atom.Form().Known() })
	data := x.Offset.Sub(known)
	in, step := data.Bounds(), data.Stride()
	if data.Depth() < roughDepth || !in.Finite() {
		return x.Offset, false
	}
	steps := affine.Interval{Lo: omega.Floor(in.Lo-data.Const, step), Hi: omega.Floor(in.Hi-data.Const, step)}
	return known.Plus(data.Const).AddTimes(step, x.analysis.Space.New(affine.Unknown, steps, nil)), true
}

func (x *Access) roughWhen() *affine.Cond {
	parts := x.When.Conjuncts()
	if len(parts) < roughParts || x.When.Known() {
		return x.When
	}
	return x.analysis.Space.And(slices.DeleteFunc(slices.Clone(parts), func(c *affine.Cond) bool { return !c.Known() })...)
}

// prove works out the scope in which two accesses meet.
func (p *Prover) prove(x, y *Access) Scope {
	roughX, roughY := x.roughly(), y.roughly()
	if roughX != nil || roughY != nil {
		if scope := p.Meet(cmp.Or(roughX, x), cmp.Or(roughY, y)); scope <= Item {
			return scope
		}
	}
	if spent(x, y) {
		return Unknown
	}
	return newPair(x, y).scope(x.analysis, y.analysis)
}

package recompute

import (
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Two values of one kernel agree under a condition if the solver says so, for integers and Bools; if they are the same operation on
// operands that agree; or if one is a select, each side of which agrees with the other value where it is taken:
//
//	x > 0 ? a[x-1] : 0    agrees with    a[16*g + l - 1]    where l > 0
//
// Loads count as operations, so nothing may write what they read.

// agreeSteps bounds the pairs of values that one proof looks at.
const agreeSteps = 2000

type agreement struct {
	*access.Analysis
	known map[comparison]bool
}

type comparison struct {
	v, w *ir.Value
	when *affine.Cond
}

// agree reports whether two values are certainly the same bits wherever a condition holds.
func agree(v, w *ir.Value, when *affine.Cond, a *access.Analysis) bool {
	return a.Never(when) || agreement{a, map[comparison]bool{}}.same(v, w, when)
}

// same takes nil for a guard that always holds.
func (a agreement) same(v, w *ir.Value, when *affine.Cond) bool {
	key := comparison{v, w, when}
	if answer, ok := a.known[key]; ok || v == w || len(a.known) > agreeSteps {
		return answer || v == w
	}
	a.known[key] = false
	a.known[key] = a.solved(v, w, when) || v != nil && w != nil && v.Type == w.Type && (a.alike(v, w, when) || a.split(v, w, when) || a.split(w, v, when))
	return a.known[key]
}

func (a agreement) solved(v, w *ir.Value, when *affine.Cond) bool {
	s := a.Space
	switch {
	case v == nil || w == nil || v.Type == ir.Bool:
		x, y := a.Cond(v), a.Cond(w)
		return a.Never(s.And(x, s.Not(y), when)) && a.Never(s.And(y, s.Not(x), when))
	case v.Type.IsInt() && v.Type == w.Type:
		x, y := a.Signed(v), a.Signed(w)
		return x.Known() && y.Known() && a.Never(s.And(s.Not(s.Equal(x, y)), when))
	}
	return false
}

// alike is not for an integer that the solver knows all about: if it finds no proof, there is none.
func (a agreement) alike(v, w *ir.Value, when *affine.Cond) bool {
	if v.Op != w.Op || v.Int != w.Int || v.Mem != w.Mem || v.Name != w.Name || v.Sight != w.Sight || len(v.Args) != len(w.Args) ||
		!v.Op.Pure() && v.Op != ir.OpLoad || v.Op.IsControl() || a.affine(v) && a.affine(w) || !a.same(v.Guard, w.Guard, when) {
		return false
	}
	when = a.Space.And(when, a.Cond(v.Guard))
	for i := range v.Args {
		if !a.same(v.Args[i], w.Args[i], when) {
			return false
		}
	}
	return true
}

func (a agreement) affine(v *ir.Value) bool { return v.Type.IsInt() && a.Signed(v).Known() }

func (a agreement) split(v, w *ir.Value, when *affine.Cond) bool {
	if v.Op != ir.OpSelect || v.Args[0].Type != ir.Bool || a.affine(v) {
		return false
	}
	s, c := a.Space, a.Cond(v.Args[0])
	side := func(value *ir.Value, taken *affine.Cond) bool { return a.Never(taken) || a.same(value, w, taken) }
	return side(v.Args[1], s.And(c, when)) && side(v.Args[2], s.And(s.Not(c), when))
}

package simplify

import (
	"math"
	"math/bits"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// An offset or a comparison that depends on the ids alone is computed afresh from its form. That leaves
// out the conversions and the divisions that cancel, which would hide its stride from the driver.

// Materialize returns an I64 with the given form, or nil if the form has more in it than ids.
func Materialize(b *ssa.Builder, form affine.Form) *ir.Value { return MaterializeWith(b, form, nil) }

// MaterializeWith is Materialize, given a function that returns an I64 for an atom that is no id, or nil.
func MaterializeWith(b *ssa.Builder, form affine.Form, known func(*affine.Atom) *ir.Value) *ir.Value {
	if !form.Valid() {
		return nil
	}
	sum, stride := b.Index(0), form.Stride()
	for _, t := range form.Terms {
		atom := materializeAtom(b, t.Atom, known)
		if atom == nil {
			return nil
		}
		sum = b.Binary(ir.OpAdd, sum, b.With(ir.OpMul, atom, t.Times/stride))
	}
	return b.With(ir.OpAdd, b.With(ir.OpMul, sum, stride), form.Const)
}

func materializeAtom(b *ssa.Builder, a *affine.Atom, known func(*affine.Atom) *ir.Value) *ir.Value {
	if id, ok := a.Tag.(access.ID); ok {
		return b.ID(id.Op, id.Dim)
	}
	if a.Kind != affine.Quotient && known != nil {
		return known(a)
	}
	if a.Kind != affine.Quotient || !a.Finite() {
		return nil
	}
	// Shifted to be positive, the dividend rounds the same way as in C.
	shift := min(a.Lo, 0)
	dividend := a.Of.AddTimes(-shift, affine.Number(a.Divisor))
	n := MaterializeWith(b, dividend, known)
	switch {
	case n == nil:
		return nil
	case a.Divisor&(a.Divisor-1) == 0:
		n = b.With(ir.OpShrU, n, int64(bits.TrailingZeros64(uint64(a.Divisor))))
	case dividend.Bounds().Hi <= math.MaxUint32 && a.Divisor <= math.MaxInt32:
		n = b.Resize(ir.I64, b.With(ir.OpDivU, b.Resize(ir.I32, n, false), a.Divisor), false)
	default:
		n = b.With(ir.OpDivU, n, a.Divisor)
	}
	return b.With(ir.OpAdd, n, shift)
}

// materializeCondition returns a Bool for an inequality on ids, or nil.
func materializeCondition(b *ssa.Builder, c *affine.Cond) *ir.Value {
	if c.Relation != affine.NonNegative || !c.Form.Bounds().Finite() {
		return nil
	}
	// A condition and its negation share one comparison: sum < limit.
	form, negated := c.Form, c.Form.Terms[0].Times > 0
	if !negated {
		form = form.Times(-1).Plus(-1)
	}
	terms, limit := form.Plus(-form.Const), -form.Const
	sum := Materialize(b, terms)
	if sum == nil {
		return nil
	}
	if in := terms.Bounds(); max(omega.Abs(in.Lo), omega.Abs(in.Hi)) < math.MaxInt32 {
		sum = b.Resize(ir.I32, sum, true)
	}
	less := b.Op(ir.OpLtS, ir.Bool, sum, b.Const(sum.Type, limit))
	if negated {
		return b.Not(less)
	}
	return less
}

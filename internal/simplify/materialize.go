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

// Materialize returns an I64 with the given form, or nil if the form has more in it than ids and symbols.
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
	if a.Kind == affine.Symbol {
		return b.Symbol(ssa.Symbol{Number: a.Number, Least: a.Lo, Most: a.Hi})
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
	terms := form.Only(func(t affine.Term) bool { return !t.Atom.Form().Symbolic() })
	sum, limit := Materialize(b, terms), terms.Sub(form)
	if sum == nil || !limit.Bounds().Finite() {
		return nil
	}
	narrow := func(f affine.Form) bool {
		return max(omega.Abs(f.Bounds().Lo), omega.Abs(f.Bounds().Hi)) < math.MaxInt32
	}
	if narrow(terms) && (limit.IsConst() || narrow(limit)) {
		sum = b.Resize(ir.I32, sum, true)
	}
	end := b.Const(sum.Type, limit.Const)
	if !limit.IsConst() {
		end = Materialize(b, limit)
	}
	if end == nil {
		return nil
	}
	less := b.Op(ir.OpLtS, ir.Bool, sum, b.Resize(sum.Type, end, true))
	if negated {
		return b.Not(less)
	}
	return less
}

// MaterializeCeiling returns an I64 for a finite ceiling that has some number.
func MaterializeCeiling(b *ssa.Builder, c affine.Ceiling) (greatest *ir.Value) {
	with := func(op ir.Op, x, y *ir.Value) *ir.Value {
		if x == nil {
			return y
		}
		return b.Binary(op, x, y)
	}
	for _, forms := range c {
		var least *ir.Value
		for _, f := range forms {
			least = with(ir.OpMinS, least, Materialize(b, f))
		}
		greatest = with(ir.OpMaxS, greatest, least)
	}
	return greatest
}

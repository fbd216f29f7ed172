package stream

import (
	"math"
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A materializer writes code for affine conditions.
type materializer struct {
	*ssa.Builder
	// leaf returns the value of a variable or an unknown: a Bool or an I64. It is nil if there is none.
	leaf func(*affine.Atom) *ir.Value
}

// cond returns nil if some leaf has no value.
func (m materializer) cond(c *affine.Cond) *ir.Value {
	if c.Relation == affine.NonNegative {
		return m.inequality(c.Form)
	}
	join, all := ir.OpAnd, m.Bool(c.Relation == affine.All)
	if c.Relation == affine.Some {
		join = ir.OpOr
	}
	for _, part := range c.Parts {
		v := m.cond(part)
		if v == nil {
			return nil
		}
		all = m.Reassociate(join, all, v)
	}
	return all
}

// inequality returns f >= 0, as a comparison that it shares with its negation.
func (m materializer) inequality(f affine.Form) *ir.Value {
	first := f.Terms[0]
	if first.Times > 0 {
		return m.not(m.inequality(f.Times(-1).Plus(-1)))
	}
	if tag, ok := first.Atom.Tag.(*ir.Value); ok && tag.Type == ir.Bool && len(f.Terms) == 1 {
		return m.not(m.leaf(first.Atom))
	}
	terms := f.Plus(-f.Const).Times(-1)
	sum := simplify.MaterializeWith(m.Builder, terms, m.atom)
	if sum == nil || !terms.Bounds().Finite() {
		return nil
	}
	if terms.Bounds().Within(affine.Interval{Lo: math.MinInt32 + 1, Hi: math.MaxInt32 - 1}) {
		sum = m.Resize(ir.I32, sum, true)
	}
	return m.Op(ir.OpLtS, ir.Bool, sum, m.Const(sum.Type, f.Const+1))
}

func (m materializer) not(c *ir.Value) *ir.Value {
	if c == nil {
		return nil
	}
	return m.Not(c)
}

func (m materializer) atom(a *affine.Atom) *ir.Value {
	if a.Kind != affine.Choice {
		v := m.leaf(a)
		if v != nil && v.Type == ir.Bool {
			return m.Op(ir.OpZExt, ir.I64, v)
		}
		return v
	}
	parts := []*ir.Value{m.cond(a.If), simplify.MaterializeWith(m.Builder, a.Of, m.atom), simplify.MaterializeWith(m.Builder, a.Else, m.atom)}
	if slices.Contains(parts, nil) {
		return nil
	}
	return m.Select(parts[0], parts[1], parts[2])
}

// atMost returns a condition that holds wherever c does, and that depends on no data.
func atMost(s *affine.Space, c *affine.Cond) *affine.Cond {
	if c.Known() {
		return c
	}
	parts := make([]*affine.Cond, len(c.Parts))
	for i, part := range c.Parts {
		parts[i] = atMost(s, part)
	}
	if c.Relation == affine.Some {
		return s.Or(parts...)
	}
	return s.And(parts...)
}

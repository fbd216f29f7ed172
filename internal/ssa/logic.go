package ssa

import (
	"slices"

	"github.com/fusec/fusec/internal/bdd"
	"github.com/fusec/fusec/ir"
)

// Logic reasons about conditions as Boolean functions of the comparisons in them.
type Logic struct {
	*bdd.Table
	functions map[*ir.Value]bdd.Ref
}

// NewLogic returns a Logic that has seen no condition yet.
func NewLogic() *Logic { return &Logic{bdd.New(), map[*ir.Value]bdd.Ref{}} }

// Of returns the function of a condition; nil is true.
func (l *Logic) Of(v *ir.Value) bdd.Ref {
	if v == nil {
		return bdd.True
	}
	f, ok := l.functions[v]
	if !ok {
		f = l.derive(v)
		l.functions[v] = f
	}
	return f
}

func (l *Logic) derive(v *ir.Value) bdd.Ref {
	switch v.Op {
	case ir.OpConst:
		return bdd.Ref(v.Int)
	case ir.OpNot:
		return l.Not(l.Of(v.Args[0]))
	case ir.OpAnd:
		return l.And(l.Of(v.Args[0]), l.Of(v.Args[1]))
	case ir.OpOr:
		return l.Or(l.Of(v.Args[0]), l.Of(v.Args[1]))
	}
	return l.Var()
}

// A Literal is a condition or its negation.
type Literal struct {
	Value   *ir.Value
	Negated bool
}

// Literals splits a condition into those that must all hold, outermost first.
func Literals(v *ir.Value) []Literal {
	var list []Literal
	seen := map[Literal]bool{}
	var split func(Literal)
	split = func(l Literal) {
		if seen[l] {
			return
		}
		seen[l] = true
		switch op := l.Value.Op; {
		case op == ir.OpNot:
			split(Literal{l.Value.Args[0], !l.Negated})
		case op == ir.OpAnd && !l.Negated, op == ir.OpOr && l.Negated:
			split(Literal{l.Value.Args[0], l.Negated})
			split(Literal{l.Value.Args[1], l.Negated})
		default:
			list = append(list, l)
		}
	}
	if v != nil {
		split(Literal{Value: v})
	}
	return list
}

// Condition returns c, or the constant true for nil.
func (b *Builder) Condition(c *ir.Value) *ir.Value {
	if c == nil {
		return b.Bool(true)
	}
	return c
}

// Not returns the negation of c.
func (b *Builder) Not(c *ir.Value) *ir.Value { return b.Op(ir.OpNot, ir.Bool, b.Condition(c)) }

// And returns the conjunction of x and y.
func (b *Builder) And(x, y *ir.Value) *ir.Value {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	return b.Binary(ir.OpAnd, x, y)
}

// Or returns the disjunction of x and y.
func (b *Builder) Or(x, y *ir.Value) *ir.Value {
	return b.Binary(ir.OpOr, b.Condition(x), b.Condition(y))
}

// Select returns x where c holds, and y elsewhere.
func (b *Builder) Select(c, x, y *ir.Value) *ir.Value {
	return b.Op(ir.OpSelect, x.Type, b.Condition(c), x, y)
}

// Never reports whether c is certainly false.
func (b *Builder) Never(c *ir.Value) bool { return b.Logic.Of(c) == bdd.False }

// connect makes a not, an and or an or, unless some value already has its function.
func (b *Builder) connect(v *ir.Value) *ir.Value {
	f := b.Logic.derive(v)
	if f == bdd.False || f == bdd.True {
		return b.Bool(f == bdd.True)
	}
	for _, a := range v.Args {
		for _, leaf := range append([]*ir.Value{a}, a.Args...) {
			if leaf.Type == ir.Bool && !b.Visible(b.holders[b.Logic.Of(leaf)]) && b.Visible(leaf) {
				b.holders[b.Logic.Of(leaf)] = leaf
			}
		}
	}
	if !b.Visible(b.holders[f]) {
		b.holders[f] = b.intern(*v)
		b.Logic.functions[b.holders[f]] = f
	}
	return b.holders[f]
}

// selectDepth bounds how far Given looks down a chain of selects.
const selectDepth = 24

// Given returns a value that equals v wherever the assumption holds, with the choices that it settles made.
func (b *Builder) Given(assumption bdd.Ref, v *ir.Value) *ir.Value {
	if assumption == bdd.True {
		return v
	}
	if v.Type == ir.Bool {
		return b.strip(assumption, v)
	}
	return b.given(assumption, v, selectDepth)
}

func (b *Builder) given(assumption bdd.Ref, v *ir.Value, depth int) *ir.Value {
	if v.Op != ir.OpSelect || depth == 0 {
		return v
	}
	l, c := b.Logic, b.Logic.Of(v.Args[0])
	yes, no := l.And(assumption, c), l.And(assumption, l.Not(c))
	switch {
	case no == bdd.False:
		return b.given(assumption, v.Args[1], depth-1)
	case yes == bdd.False:
		return b.given(assumption, v.Args[2], depth-1)
	}
	// Only one side is followed far, since chains of assignments grow on the side of the old value.
	x, y := b.given(yes, v.Args[1], min(depth-1, 2)), b.given(no, v.Args[2], depth-1)
	if x == v.Args[1] && y == v.Args[2] {
		return v
	}
	return b.Select(b.strip(assumption, v.Args[0]), x, y)
}

// strip drops the parts of a condition that the assumption implies.
func (b *Builder) strip(assumption bdd.Ref, c *ir.Value) *ir.Value {
	all := Literals(c)
	rest := slices.DeleteFunc(slices.Clone(all), func(l Literal) bool {
		return b.Logic.Implies(assumption, b.Logic.OfLiteral(l))
	})
	if len(rest) == len(all) {
		return c
	}
	return b.Condition(b.All(rest))
}

// OfLiteral returns the function of a literal.
func (l *Logic) OfLiteral(lit Literal) bdd.Ref {
	if lit.Negated {
		return l.Not(l.Of(lit.Value))
	}
	return l.Of(lit.Value)
}

// All returns the conjunction of the literals.
func (b *Builder) All(list []Literal) (c *ir.Value) {
	for _, l := range list {
		if l.Negated {
			c = b.And(c, b.Not(l.Value))
		} else {
			c = b.And(c, l.Value)
		}
	}
	return c
}

// Reassociate returns x and y, or x or y, as op says. Their parts that the current loop does not change come first,
// so that they leave it as one condition.
func (b *Builder) Reassociate(op ir.Op, x, y *ir.Value) *ir.Value {
	if op == ir.OpOr {
		return b.Not(b.Reassociate(ir.OpAnd, b.Not(x), b.Not(y)))
	}
	var outer, inner []Literal
	for _, l := range append(Literals(x), Literals(y)...) {
		if b.scopeOf[l.Value] == nil {
			outer = append(outer, l)
		} else {
			inner = append(inner, l)
		}
	}
	return b.Condition(b.And(b.All(outer), b.All(inner)))
}

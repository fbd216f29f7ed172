package ssa

import (
	"slices"

	"github.com/fusec/fusec/ir"
)

// Folding looks at one operation and its operands' own operations. What needs the bounds of a value is
// left to the simplify pass.

func isConst(v *ir.Value) bool { return v.Op == ir.OpConst }

func isExtension(v *ir.Value) bool { return v.Op == ir.OpZExt || v.Op == ir.OpSExt }

// fold returns a simpler equal of the pure value v, or nil. It may put v into its usual form.
func (b *Builder) fold(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpSelect:
		return b.foldSelect(v.Args[0], v.Args[1], v.Args[2])
	case ir.OpPart:
		return b.foldPart(v.Type, v.Args[0], v.Int)
	case ir.OpPack:
		return b.foldPack(v.Type, v.Args)
	}
	if len(v.Args) == 0 || v.Op == ir.OpCall {
		return nil
	}
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	if isConst(x) && isConst(y) {
		if n, ok := Eval(v, x.Int, y.Int); ok {
			return b.Const(v.Type, n)
		}
	}
	switch v.Op {
	case ir.OpNot:
		return b.connect(v)
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		return b.foldResize(v.Op, v.Type, x)
	}
	if v.Op.Commutative() {
		if x.Type == ir.Bool {
			return b.connect(v)
		}
		if isConst(x) {
			x, y = y, x
			v.Args = []*ir.Value{x, y}
		}
	}
	switch {
	case len(v.Args) != 2 || !x.Type.IsInt():
		return nil
	case x == y:
		return b.foldTwin(v.Op, x)
	case !isConst(y):
		return nil
	case SafeDivisor(y):
		v.Guard = nil
	}
	return b.foldWith(v.Op, x, y.Int)
}

func (b *Builder) foldTwin(op ir.Op, x *ir.Value) *ir.Value {
	switch op {
	case ir.OpSub, ir.OpXor:
		return b.Zero(x.Type)
	case ir.OpAnd, ir.OpOr, ir.OpMinS, ir.OpMaxS, ir.OpMinU, ir.OpMaxU:
		return x
	case ir.OpEq, ir.OpLtS, ir.OpLtU:
		return b.Bool(op == ir.OpEq)
	}
	return nil
}

// foldWith folds x op n.
func (b *Builder) foldWith(op ir.Op, x *ir.Value, n int64) *ir.Value {
	if x.Op == op && (op == ir.OpAdd || op == ir.OpMul || op == ir.OpAnd) && isConst(x.Args[1]) {
		return b.Binary(op, x.Args[0], b.With(op, x.Args[1], n))
	}
	switch op {
	case ir.OpSub:
		return b.With(ir.OpAdd, x, -n)
	case ir.OpAdd, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpShrU, ir.OpShrS:
		if n == 0 {
			return x
		}
	case ir.OpMul, ir.OpDivS, ir.OpDivU:
		if n == 1 {
			return x
		}
		if n == 0 && op == ir.OpMul {
			return b.Zero(x.Type)
		}
	case ir.OpRemS, ir.OpRemU:
		if n == 1 {
			return b.Zero(x.Type)
		}
	case ir.OpAnd:
		if n == -1 || n&1 == 1 && b.asCondition(x) != nil {
			return x
		}
		if n == 0 {
			return b.Zero(x.Type)
		}
	case ir.OpEq:
		if x.Op == ir.OpSelect && isConst(x.Args[1]) && isConst(x.Args[2]) {
			return b.Select(x.Args[0], b.Is(x.Args[1], n), b.Is(x.Args[2], n))
		}
		if c := b.asCondition(x); c != nil {
			return b.Select(c, b.Bool(n == 1), b.Bool(n == 0))
		}
	}
	return nil
}

// asCondition returns the condition of which x is the value as 0 or 1, if there is one.
func (b *Builder) asCondition(x *ir.Value) *ir.Value {
	switch {
	case x.Op == ir.OpZExt && x.Args[0].Type == ir.Bool:
		return x.Args[0]
	case isConst(x) && x.Type.IsInt() && x.Int>>1 == 0:
		return b.Bool(x.Int == 1)
	}
	return nil
}

func (b *Builder) foldResize(op ir.Op, t ir.Type, x *ir.Value) *ir.Value {
	switch {
	case op == ir.OpTrunc && (isExtension(x) || x.Op == ir.OpTrunc):
		return b.Resize(t, x.Args[0], x.Op == ir.OpSExt)
	case op == ir.OpTrunc && x.Op == ir.OpAdd && isExtension(x.Args[0]) && isConst(x.Args[1]):
		// A narrow loop counter, widened only to take its step.
		return b.With(ir.OpAdd, b.Op(op, t, x.Args[0]), x.Args[1].Int)
	case op != ir.OpTrunc && (x.Op == op || x.Op == ir.OpZExt):
		return b.Op(x.Op, t, x.Args[0])
	}
	return nil
}

func (b *Builder) foldSelect(c, x, y *ir.Value) *ir.Value {
	switch {
	case x == y || isConst(c) && c.Int == 1:
		return x
	case isConst(c):
		return y
	case x.Type == ir.Bool:
		return b.Or(b.And(c, x), b.And(b.Not(c), y))
	}
	if arm := b.given(b.Logic.Of(c), x, 1); arm != x {
		return b.Select(c, arm, y)
	}
	if y.Op == ir.OpSelect {
		if arm := b.given(b.Logic.Not(b.Logic.Of(c)), y, 1); arm != y {
			return b.Select(c, x, arm)
		}
	}
	// A flag kept in an integer becomes a condition again.
	if p, q := b.asCondition(x), b.asCondition(y); p != nil && q != nil && x.Type != ir.I64 {
		return b.Op(ir.OpZExt, x.Type, b.Select(c, p, q))
	}
	return nil
}

func (b *Builder) foldPart(t ir.Type, x *ir.Value, offset int64) *ir.Value {
	switch {
	case t == x.Type:
		return x
	case isConst(x):
		return b.Const(t, x.Int>>(8*offset))
	case x.Op == ir.OpPart && x.Args[0].Type.Lanes() == 1:
		return b.Part(t, x.Args[0], x.Int+offset)
	case x.Op == ir.OpPack:
		for _, piece := range x.Args {
			if offset >= 0 && offset+t.Size() <= piece.Type.Size() {
				return b.Part(t, piece, offset)
			}
			offset -= piece.Type.Size()
		}
	}
	return nil
}

func (b *Builder) foldPack(t ir.Type, pieces []*ir.Value) *ir.Value {
	first := pieces[0]
	if len(pieces) == 1 {
		return b.Part(t, first, 0)
	}
	if t.Lanes() == 1 && !slices.ContainsFunc(pieces, func(p *ir.Value) bool { return !isConst(p) }) {
		var n uint64
		for _, p := range slices.Backward(pieces) {
			n = n<<p.Type.Bits() | Unsigned(p.Type, p.Int)
		}
		return b.Const(t, int64(n))
	}
	next := first.Int
	for _, p := range pieces {
		if p.Op != ir.OpPart || p.Args[0] != first.Args[0] || p.Int != next {
			return nil
		}
		next += p.Type.Size()
	}
	if whole := first.Args[0]; whole.Type == t || whole.Type.Lanes() == 1 && t.Lanes() == 1 {
		return b.Part(t, whole, first.Int)
	}
	return nil
}

package ssa

import "github.com/fusec/fusec/ir"

// Wrap returns the low bits of n as a constant of type t holds them.
func Wrap(t ir.Type, n int64) int64 {
	if t == ir.Bool {
		return n & 1
	}
	shift := 64 - t.Bits()
	return n << shift >> shift
}

// Unsigned returns the low bits of n as an unsigned number of type t.
func Unsigned(t ir.Type, n int64) uint64 {
	shift := 64 - t.Bits()
	return uint64(n) << shift >> shift
}

// SafeDivisor reports whether dividing by v can never trap.
func SafeDivisor(v *ir.Value) bool { return v.Op == ir.OpConst && v.Int != 0 && v.Int != -1 }

// IsFactor reports whether v multiplies its operand i, a floating-point one, by its operand 1-i.
func IsFactor(v *ir.Value, i int) bool { return i < 2 && (v.Op == ir.OpFMul || v.Op == ir.OpMulAdd) }

// Eval computes an integer or Boolean operation on the values of its first two operands. It reports
// false for any other: floating-point arithmetic is the device's, and so is division by zero.
func Eval(v *ir.Value, x, y int64) (int64, bool) {
	if len(v.Args) == 0 {
		return v.Int, v.Op == ir.OpConst
	}
	t := v.Args[0].Type
	if !t.IsInt() && t != ir.Bool {
		return 0, false
	}
	ux, uy, count := Unsigned(t, x), Unsigned(t, y), uint(y)%uint(t.Bits())
	if v.Op.IsDivision() && y == 0 {
		return 0, false
	}
	var r int64
	switch v.Op {
	case ir.OpAdd:
		r = x + y
	case ir.OpSub:
		r = x - y
	case ir.OpMul:
		r = x * y
	case ir.OpAnd:
		r = x & y
	case ir.OpOr:
		r = x | y
	case ir.OpXor:
		r = x ^ y
	case ir.OpShl:
		r = x << count
	case ir.OpShrU:
		r = int64(ux >> count)
	case ir.OpShrS:
		r = x >> count
	case ir.OpMinS:
		r = min(x, y)
	case ir.OpMaxS:
		r = max(x, y)
	case ir.OpMinU:
		r = int64(min(ux, uy))
	case ir.OpMaxU:
		r = int64(max(ux, uy))
	case ir.OpDivS:
		r = x / y
	case ir.OpRemS:
		r = x % y
	case ir.OpDivU:
		r = int64(ux / uy)
	case ir.OpRemU:
		r = int64(ux % uy)
	case ir.OpEq:
		r = bit(x == y)
	case ir.OpLtS:
		r = bit(x < y)
	case ir.OpLtU:
		r = bit(ux < uy)
	case ir.OpNot:
		r = x ^ 1
	case ir.OpTrunc, ir.OpSExt:
		r = x
	case ir.OpZExt:
		r = int64(ux)
	default:
		return 0, false
	}
	return Wrap(v.Type, r), true
}

func bit(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}

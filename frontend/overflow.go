package frontend

import (
	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/fusec/fusec/ir"
)

// An operation overflows if its true result changes when it is cut to its type and extended again. The true
// result is worked out in 128 bits. For uchars 200 + 100, it is 300, which is cut to 44; so that overflows.
//
// Where the operands of __builtin_add_overflow and its kin differ in sign, clang takes a type with one more bit
// than they have, such as i33 or i65. The importer holds such a value as the two halves of a wide.

// A wide is an integer of 128 bits, as two I64.
type wide struct{ low, high *ir.Value }

// oddBits returns the width of an integer type that has one more bit than one of OpenCL's, and else 0.
func oddBits(t types.Type) int64 {
	if i, ok := t.(*types.IntType); ok && i.BitSize%8 == 1 && ir.Int(int64(i.BitSize/8)) != ir.Void {
		return int64(i.BitSize)
	}
	return 0
}

// widen returns an integer of any type as a wide.
func (f *frame) widen(v value.Value, signed bool) wide {
	if arg, ok := v.(*llvm.Arg); ok {
		v = arg.Value
	}
	if oddBits(v.Type()) == 0 {
		x := f.one(v)
		return f.cut(wide{low: f.Resize(ir.I64, x, false)}, int64(x.Type.Bits()), signed)
	}
	if c, ok := v.(*constant.Int); ok {
		return wide{f.Index(c.X.Int64()), f.Index(int64(min(c.X.Sign(), 0)))}
	}
	x := f.operand(v)
	return wide{x[0], x[1]}
}

// cut returns the low bits of x, extended.
func (f *frame) cut(x wide, bits int64, signed bool) wide {
	switch {
	case bits > 64:
		return wide{x.low, f.With(ir.OpShrS, f.With(ir.OpShl, x.high, 128-bits), 128-bits)}
	case !signed:
		return wide{f.With(ir.OpAnd, x.low, int64(^uint64(0)>>(64-bits))), f.Index(0)}
	}
	low := f.With(ir.OpShrS, f.With(ir.OpShl, x.low, 64-bits), 64-bits)
	return wide{low, f.With(ir.OpShrS, low, 63)}
}

func (f *frame) differ(x, y wide) *ir.Value {
	return f.Not(f.And(f.Op(ir.OpEq, ir.Bool, x.low, y.low), f.Op(ir.OpEq, ir.Bool, x.high, y.high)))
}

// exactly returns a sum, a difference or a product in 128 bits.
func (f *frame) exactly(operation string, x, y wide) wide {
	carry := func(a, b *ir.Value) *ir.Value { return f.Resize(ir.I64, f.Op(ir.OpLtU, ir.Bool, a, b), false) }
	switch operation {
	case "add":
		low := f.Binary(ir.OpAdd, x.low, y.low)
		return wide{low, f.Binary(ir.OpAdd, f.Binary(ir.OpAdd, x.high, y.high), carry(low, x.low))}
	case "sub":
		return wide{f.Binary(ir.OpSub, x.low, y.low), f.Binary(ir.OpSub, f.Binary(ir.OpSub, x.high, y.high), carry(x.low, y.low))}
	}
	across := f.Binary(ir.OpAdd, f.Binary(ir.OpMul, x.low, y.high), f.Binary(ir.OpMul, x.high, y.low))
	return wide{f.Binary(ir.OpMul, x.low, y.low), f.Binary(ir.OpAdd, f.integerCall("mul_hi", false, x.low, y.low), across)}
}

// overflow translates an operation such as "sadd" or "umul" that gives its result, and whether that overflowed.
func (f *frame) overflow(operation string, args []value.Value) []*ir.Value {
	t, ok := args[0].Type().(*types.IntType)
	if !ok {
		refuse("it tests a vector for overflow")
	}
	signed, bits := operation[0] == 's', int64(t.BitSize)
	exact := f.exactly(operation[1:], f.widen(args[0], signed), f.widen(args[1], signed))
	result := f.cut(exact, bits, signed)
	if bits <= 32 { // the low half tells all
		exact.high = result.high
	}
	if oddBits(t) != 0 {
		return []*ir.Value{result.low, result.high, f.differ(exact, result)}
	}
	return []*ir.Value{f.Resize(scalar(t), exact.low, false), f.differ(exact, result)}
}

// oddWidth translates the instructions that clang puts round such an operation on an odd type, and gives nil for others.
func (f *frame) oddWidth(inst llvm.Instruction) []*ir.Value {
	halves := func(x wide) []*ir.Value { return []*ir.Value{x.low, x.high} }
	switch i := inst.(type) {
	case *llvm.InstSExt:
		if oddBits(i.To) != 0 {
			return halves(f.widen(i.From, true))
		}
	case *llvm.InstZExt:
		if oddBits(i.To) != 0 {
			return halves(f.widen(i.From, false))
		}
	case *llvm.InstTrunc:
		if oddBits(i.From.Type()) != 0 {
			return []*ir.Value{f.Resize(scalar(i.To), f.widen(i.From, true).low, false)}
		}
	case *llvm.InstICmp:
		if oddBits(i.X.Type()) != 0 && i.Pred == enum.IPredNE {
			return []*ir.Value{f.differ(f.widen(i.X, true), f.widen(i.Y, true))}
		}
	case *llvm.InstExtractValue:
		if pair, ok := i.X.Type().(*types.StructType); ok && oddBits(pair.Fields[0]) != 0 {
			x := f.operand(i.X)
			return [][]*ir.Value{x[:2], x[2:]}[i.Indices[0]]
		}
	}
	return nil
}

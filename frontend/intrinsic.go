package frontend

import (
	"regexp"
	"strings"

	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/value"

	"github.com/fusec/fusec/ir"
)

// clang turns most of its __builtin_ functions into LLVM's intrinsics. Those on integers and on memory have one
// right result, and become plain operations. Those on floats are in math.go, and those that overflow in overflow.go.

// typeSuffix matches the types that end the name of an intrinsic, as in llvm.memcpy.p0i8.p1i8.i64.
var typeSuffix = regexp.MustCompile(`(?:\.[vifp]\d\w*)+$`)

func intrinsicName(symbol string) string {
	return typeSuffix.ReplaceAllString(strings.TrimPrefix(symbol, "llvm."), "")
}

var extremes = map[string]ir.Op{"smin": ir.OpMinS, "smax": ir.OpMaxS, "umin": ir.OpMinU, "umax": ir.OpMaxU}

var reductions = map[string]ir.Op{
	"add": ir.OpAdd, "mul": ir.OpMul, "and": ir.OpAnd, "or": ir.OpOr, "xor": ir.OpXor,
	"smin": ir.OpMinS, "smax": ir.OpMaxS, "umin": ir.OpMinU, "umax": ir.OpMaxU,
}

func (f *frame) intrinsic(name string, c *llvm.InstCall) []*ir.Value {
	args := c.Args
	switch name {
	case "lifetime.start", "lifetime.end", "assume", "prefetch", "experimental.noalias.scope.decl":
		return nil
	case "expect", "expect.with.probability":
		return f.operand(args[0])
	case "memcpy", "memcpy.inline", "memmove":
		volatile := f.one(args[3]).Int != 0
		to, from := f.pointer(args[0], 1, volatile), f.pointer(args[1], 1, volatile)
		if name == "memmove" {
			f.moveMemory(to, from, f.one(args[2]))
		} else {
			f.copyMemory(to, from, f.one(args[2]))
		}
		return nil
	case "memset", "memset.inline":
		f.setMemory(f.pointer(args[0], 1, f.one(args[3]).Int != 0), f.one(args[1]), f.one(args[2]))
		return nil
	case "fmuladd":
		return f.lanewise(args, func(x []*ir.Value) *ir.Value { return f.Op(ir.OpMulAdd, x[0].Type, x...) })
	case "is.fpclass":
		return f.lanewise(args, func(x []*ir.Value) *ir.Value { return f.isClass(x[0], x[1].Int) })
	}
	if operation, ok := strings.CutSuffix(name, ".with.overflow"); ok {
		return f.overflow(operation, args)
	}
	if op, ok := reductions[strings.TrimPrefix(name, "vector.reduce.")]; ok && strings.HasPrefix(name, "vector.") {
		return f.reduce(op, f.operand(args[0]))
	}
	if op := f.integerIntrinsic(name); op != nil {
		return f.lanewise(args, op)
	}
	return f.floatIntrinsic(name, c)
}

// lanewise applies an operation to each lane of the arguments; a scalar stands for every lane.
func (f *frame) lanewise(args []value.Value, op func(x []*ir.Value) *ir.Value) []*ir.Value {
	return each(f.operand(args[0]), func(l int, _ *ir.Value) *ir.Value {
		x := make([]*ir.Value, len(args))
		for i, a := range args {
			x[i] = lane(f.operand(a), l)
		}
		return op(x)
	})
}

func (f *frame) reduce(op ir.Op, lanes []*ir.Value) []*ir.Value {
	total := lanes[0]
	for _, x := range lanes[1:] {
		total = f.Binary(op, total, x)
	}
	return []*ir.Value{total}
}

// integerIntrinsic returns what an intrinsic does to one lane, or nil if it is not one on integers.
func (f *frame) integerIntrinsic(name string) func(x []*ir.Value) *ir.Value {
	if op, ok := extremes[name]; ok {
		return func(x []*ir.Value) *ir.Value { return f.Binary(op, x[0], x[1]) }
	}
	switch name {
	case "abs":
		return func(x []*ir.Value) *ir.Value {
			return f.Binary(ir.OpMaxS, x[0], f.Binary(ir.OpSub, f.Zero(x[0].Type), x[0]))
		}
	case "ctpop":
		return func(x []*ir.Value) *ir.Value { return f.integerCall("popcount", false, x[0]) }
	case "ctlz":
		return func(x []*ir.Value) *ir.Value { return f.integerCall("clz", false, x[0]) }
	case "cttz": // OpenCL C 1.2 has no ctz, so the zeros below the lowest one are made ones, and counted
		return func(x []*ir.Value) *ir.Value {
			return f.integerCall("popcount", false, f.Binary(ir.OpAnd, f.With(ir.OpXor, x[0], -1), f.With(ir.OpSub, x[0], 1)))
		}
	case "bswap":
		return func(x []*ir.Value) *ir.Value { return f.reverse(x[0], 8) }
	case "bitreverse":
		return func(x []*ir.Value) *ir.Value { return f.reverse(x[0], 1) }
	case "fshl":
		return func(x []*ir.Value) *ir.Value { return f.funnel(ir.OpShl, ir.OpShrU, x[0], x[1], x[2]) }
	case "fshr":
		return func(x []*ir.Value) *ir.Value { return f.funnel(ir.OpShrU, ir.OpShl, x[1], x[0], x[2]) }
	case "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat":
		return func(x []*ir.Value) *ir.Value { return f.integerCall(name[1:4]+"_sat", name[0] == 's', x...) }
	}
	return nil
}

// integerCall calls one of OpenCL's functions whose parameters and result have one type.
func (f *frame) integerCall(name string, signed bool, x ...*ir.Value) *ir.Value {
	word := x[0].Type.C()
	if !signed {
		word = "u" + word
	}
	signature := name + "(" + word + strings.Repeat(","+word, len(x)-1) + ")"
	return f.Emit(ir.Value{Op: ir.OpCall, Type: x[0].Type, Name: signature, Args: x})
}

// reverse turns round the units of x, each of some bits: it swaps neighbours, then pairs of them, and so on.
func (f *frame) reverse(x *ir.Value, unit int64) *ir.Value {
	for ; unit < int64(x.Type.Bits()); unit *= 2 {
		lower := int64(^uint64(0) / (1<<unit + 1)) // 0x5555…, 0x3333…, 0x0f0f…
		up := f.With(ir.OpShl, f.With(ir.OpAnd, x, lower), unit)
		x = f.Binary(ir.OpOr, up, f.With(ir.OpAnd, f.With(ir.OpShrU, x, unit), lower))
	}
	return x
}

// funnel shifts x, and fills the gap from another value. That is shifted back in two steps, so that a count of
// zero takes nothing of it.
func (f *frame) funnel(shift, back ir.Op, x, fill, count *ir.Value) *ir.Value {
	last := int64(x.Type.Bits() - 1)
	count = f.With(ir.OpAnd, count, last)
	return f.Binary(ir.OpOr, f.Binary(shift, x, count), f.Binary(back, f.With(back, fill, 1), f.With(ir.OpXor, count, last)))
}

// moveMemory copies between blocks that may overlap: a short one through a variable, and a long one in the
// direction in which no byte is overwritten before it is read.
func (f *frame) moveMemory(to, from pointer, size *ir.Value) {
	if to.space != from.space && to.space != ir.Generic && from.space != ir.Generic {
		f.copyMemory(to, from, size)
		return
	}
	if size.Op == ir.OpConst && size.Int >= 0 && size.Int <= inlineLimit {
		held := pointer{address: f.address(&ir.Memory{Name: "moved", Space: ir.Private, Size: max(size.Int, 1), Align: 8})[0], align: 8}
		f.copyMemory(held, from, size)
		f.copyMemory(to, held, size)
		return
	}
	outer, backward := f.guard, f.Op(ir.OpLtU, ir.Bool, from.address, to.address)
	f.guard = f.And(outer, f.Not(backward))
	f.copyMemory(to, from, size)
	f.guard, size = f.And(outer, backward), f.Resize(ir.I64, size, false)
	f.repeat(f.Index(0), f.Index(1), size, func(i *ir.Value) {
		at := f.Binary(ir.OpSub, f.With(ir.OpSub, size, 1), i)
		f.store(f.advance(to, at, 1), row(ir.I8, 1), f.load(f.advance(from, at, 1), row(ir.I8, 1)))
	})
	f.guard = outer
}

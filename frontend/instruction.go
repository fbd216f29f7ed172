package frontend

import (
	"slices"
	"strings"

	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/fusec/fusec/ir"
)

// each maps the lanes of x.
func each(x []*ir.Value, f func(lane int, v *ir.Value) *ir.Value) []*ir.Value {
	out := make([]*ir.Value, len(x))
	for i, v := range x {
		out[i] = f(i, v)
	}
	return out
}

// lane returns a lane of x; a scalar stands for every lane.
func lane(x []*ir.Value, i int) *ir.Value { return x[min(i, len(x)-1)] }

// instruction translates one instruction, and returns the leaves of its result.
func (f *frame) instruction(inst llvm.Instruction) []*ir.Value {
	if x := f.oddWidth(inst); x != nil {
		return x
	}
	if x := f.longLong(inst); x != nil {
		return x
	}
	switch i := inst.(type) {
	case *llvm.InstAlloca:
		if i.NElems != nil {
			refuse("it allocates private memory of a varying size")
		}
		return f.address(variable(i.ElemType, int64(i.Align)))
	case *llvm.InstLoad:
		return f.load(f.pointer(i.Src, int64(i.Align), i.Volatile), leaves(i.ElemType))
	case *llvm.InstStore:
		f.store(f.pointer(i.Dst, int64(i.Align), i.Volatile), leaves(i.Src.Type()), f.operand(i.Src))
		return nil
	case *llvm.InstGetElementPtr:
		return f.offset(i)
	case *llvm.InstCall:
		return f.call(i)
	case *llvm.InstPhi:
		return f.fetch(i, i.Typ)
	case *llvm.InstFreeze:
		return f.operand(i.X)
	case *llvm.InstSelect:
		leaves(i.Type()) // which refuses a type that has no arithmetic here
		c, y := f.operand(i.Cond), f.operand(i.ValueFalse)
		return each(f.operand(i.ValueTrue), func(l int, x *ir.Value) *ir.Value { return f.Select(lane(c, l), x, y[l]) })
	case *llvm.InstICmp:
		return f.pairwise(i.X, i.Y, func(x, y *ir.Value) *ir.Value { return f.compareInts(i.Pred, x, y) })
	case *llvm.InstFCmp:
		return f.pairwise(i.X, i.Y, func(x, y *ir.Value) *ir.Value { return f.compareFloats(i.Pred, x, y) })
	case *llvm.InstFNeg:
		return f.convert(ir.OpFNeg, i.X, i.X.Type())
	}
	for _, family := range []func(llvm.Instruction) []*ir.Value{f.arithmetic, f.conversion, f.rearrangement} {
		if x := family(inst); x != nil {
			return x
		}
	}
	text, _, _ := strings.Cut(inst.LLString(), ", !")
	refuse("it uses %s", text)
	return nil
}

func (f *frame) pairwise(a, b value.Value, op func(x, y *ir.Value) *ir.Value) []*ir.Value {
	scalar(a.Type()) // which refuses a type that has no arithmetic here
	y := f.operand(b)
	return each(f.operand(a), func(l int, x *ir.Value) *ir.Value { return op(x, y[l]) })
}

func (f *frame) binary(op ir.Op, a, b value.Value) []*ir.Value {
	return f.pairwise(a, b, func(x, y *ir.Value) *ir.Value {
		v := ir.Value{Op: op, Type: x.Type, Args: []*ir.Value{x, y}}
		if op.Guarded() {
			v.Guard = f.guard
		}
		if op == ir.OpXor && x.Type == ir.Bool {
			return f.Select(x, f.Not(y), y)
		}
		return f.Emit(v)
	})
}

func (f *frame) arithmetic(inst llvm.Instruction) []*ir.Value {
	switch i := inst.(type) {
	case *llvm.InstAdd:
		return f.binary(ir.OpAdd, i.X, i.Y)
	case *llvm.InstSub:
		return f.binary(ir.OpSub, i.X, i.Y)
	case *llvm.InstMul:
		return f.binary(ir.OpMul, i.X, i.Y)
	case *llvm.InstSDiv:
		return f.binary(ir.OpDivS, i.X, i.Y)
	case *llvm.InstUDiv:
		return f.binary(ir.OpDivU, i.X, i.Y)
	case *llvm.InstSRem:
		return f.binary(ir.OpRemS, i.X, i.Y)
	case *llvm.InstURem:
		return f.binary(ir.OpRemU, i.X, i.Y)
	case *llvm.InstShl:
		return f.binary(ir.OpShl, i.X, i.Y)
	case *llvm.InstLShr:
		return f.binary(ir.OpShrU, i.X, i.Y)
	case *llvm.InstAShr:
		return f.binary(ir.OpShrS, i.X, i.Y)
	case *llvm.InstAnd:
		return f.binary(ir.OpAnd, i.X, i.Y)
	case *llvm.InstOr:
		return f.binary(ir.OpOr, i.X, i.Y)
	case *llvm.InstXor:
		return f.binary(ir.OpXor, i.X, i.Y)
	case *llvm.InstFAdd:
		return f.sum(ir.OpFAdd, i.X, i.Y, i.FastMathFlags)
	case *llvm.InstFSub:
		return f.sum(ir.OpFSub, i.X, i.Y, i.FastMathFlags)
	case *llvm.InstFMul:
		return f.binary(ir.OpFMul, i.X, i.Y)
	case *llvm.InstFDiv:
		return f.binary(ir.OpFDiv, i.X, i.Y)
	case *llvm.InstFRem:
		return f.math("fmod", i.Type(), []value.Value{i.X, i.Y})
	}
	return nil
}

func (f *frame) convert(op ir.Op, from value.Value, to types.Type) []*ir.Value {
	t := scalar(to)
	scalar(from.Type()) // which refuses a type that has no arithmetic here
	return each(f.operand(from), func(_ int, x *ir.Value) *ir.Value {
		switch {
		case t == ir.Bool && op == ir.OpTrunc:
			return f.Not(f.Is(f.With(ir.OpAnd, x, 1), 0))
		case x.Type == ir.Bool && op == ir.OpSExt:
			return f.Select(x, f.Const(t, -1), f.Zero(t))
		case op == ir.OpTrunc || op == ir.OpZExt:
			return f.Resize(t, x, false)
		case x.Type == ir.Bool && op == ir.OpUToF:
			x = f.Resize(ir.I32, x, false)
		}
		return f.Op(op, t, x)
	})
}

func (f *frame) conversion(inst llvm.Instruction) []*ir.Value {
	switch i := inst.(type) {
	case *llvm.InstTrunc:
		return f.convert(ir.OpTrunc, i.From, i.To)
	case *llvm.InstZExt:
		return f.convert(ir.OpZExt, i.From, i.To)
	case *llvm.InstSExt:
		return f.convert(ir.OpSExt, i.From, i.To)
	case *llvm.InstPtrToInt:
		return f.convert(ir.OpZExt, i.From, i.To)
	case *llvm.InstIntToPtr:
		return f.convert(ir.OpZExt, i.From, i.To)
	case *llvm.InstFPTrunc:
		return f.convert(ir.OpFConv, i.From, i.To)
	case *llvm.InstFPExt:
		return f.convert(ir.OpFConv, i.From, i.To)
	case *llvm.InstSIToFP:
		return f.convert(ir.OpSToF, i.From, i.To)
	case *llvm.InstUIToFP:
		return f.convert(ir.OpUToF, i.From, i.To)
	case *llvm.InstFPToSI:
		return f.convert(ir.OpFToS, i.From, i.To)
	case *llvm.InstFPToUI:
		return f.convert(ir.OpFToU, i.From, i.To)
	case *llvm.InstBitCast:
		return f.reinterpret(f.operand(i.From), i.To)
	case *llvm.InstAddrSpaceCast:
		return f.operand(i.From)
	}
	return nil
}

// reinterpret takes the bytes of x as another type of the same size.
func (f *frame) reinterpret(x []*ir.Value, to types.Type) (out []*ir.Value) {
	size := x[0].Type.Size()
	for _, l := range leaves(to) {
		if first := l.offset / size; l.typ.Size() <= size {
			out = append(out, f.Part(l.typ, x[first], l.offset%size))
		} else {
			out = append(out, f.Op(ir.OpPack, l.typ, slices.Clone(x[first:first+l.typ.Size()/size])...))
		}
	}
	return out
}

// pick returns the lane of x at an index that may vary.
func (f *frame) pick(x []*ir.Value, index *ir.Value) *ir.Value {
	picked := x[0]
	for i, v := range x {
		picked = f.Select(f.Is(index, int64(i)), v, picked)
	}
	return picked
}

// span returns where the leaves of a member start and end among those of an aggregate.
func span(t types.Type, path []uint64) (start, end int) {
	for _, index := range path {
		for i := range int64(index) {
			sibling, _ := member(t, i)
			start += len(leaves(sibling))
		}
		t, _ = member(t, int64(index))
	}
	return start, start + len(leaves(t))
}

func (f *frame) rearrangement(inst llvm.Instruction) []*ir.Value {
	switch i := inst.(type) {
	case *llvm.InstExtractElement:
		return []*ir.Value{f.pick(f.operand(i.X), f.one(i.Index))}
	case *llvm.InstInsertElement:
		return each(f.operand(i.X), func(l int, old *ir.Value) *ir.Value {
			return f.Select(f.Is(f.one(i.Index), int64(l)), f.one(i.Elem), old)
		})
	case *llvm.InstShuffleVector:
		both := slices.Concat(f.operand(i.X), f.operand(i.Y))
		return each(f.operand(i.Mask), func(_ int, index *ir.Value) *ir.Value { return both[index.Int] })
	case *llvm.InstExtractValue:
		start, end := span(i.X.Type(), i.Indices)
		return f.operand(i.X)[start:end]
	case *llvm.InstInsertValue:
		start, end := span(i.X.Type(), i.Indices)
		return slices.Replace(slices.Clone(f.operand(i.X)), start, end, f.operand(i.Elem)...)
	}
	return nil
}

func (f *frame) compareInts(p enum.IPred, x, y *ir.Value) *ir.Value {
	if x.Type == ir.Bool {
		x, y = f.Resize(ir.I8, x, false), f.Resize(ir.I8, y, false)
	}
	name := p.String() // eq, ne, or s or u with one of lt, le, gt, ge
	op := map[byte]ir.Op{'e': ir.OpEq, 'n': ir.OpEq, 's': ir.OpLtS, 'u': ir.OpLtU}[name[0]]
	if name[1:] == "gt" || name[1:] == "le" {
		x, y = y, x
	}
	if strings.HasSuffix(name, "e") {
		return f.Not(f.Op(op, ir.Bool, x, y))
	}
	return f.Op(op, ir.Bool, x, y)
}

func (f *frame) compareFloats(p enum.FPred, x, y *ir.Value) *ir.Value {
	test := func(op ir.Op, x, y *ir.Value) *ir.Value { return f.Op(op, ir.Bool, x, y) }
	switch p {
	case enum.FPredOEQ:
		return test(ir.OpFEq, x, y)
	case enum.FPredOLT:
		return test(ir.OpFLt, x, y)
	case enum.FPredOLE:
		return test(ir.OpFLe, x, y)
	case enum.FPredOGT:
		return test(ir.OpFLt, y, x)
	case enum.FPredOGE:
		return test(ir.OpFLe, y, x)
	case enum.FPredONE:
		return f.Or(test(ir.OpFLt, x, y), test(ir.OpFLt, y, x))
	case enum.FPredORD:
		return f.And(test(ir.OpFEq, x, x), test(ir.OpFEq, y, y))
	case enum.FPredFalse:
		return f.Bool(false)
	}
	// Each of the others is the negation of one above.
	return f.Not(f.compareFloats(map[enum.FPred]enum.FPred{
		enum.FPredUNE: enum.FPredOEQ, enum.FPredUGE: enum.FPredOLT, enum.FPredUGT: enum.FPredOLE, enum.FPredULE: enum.FPredOGT,
		enum.FPredULT: enum.FPredOGE, enum.FPredUEQ: enum.FPredONE, enum.FPredUNO: enum.FPredORD, enum.FPredTrue: enum.FPredFalse,
	}[p], x, y))
}

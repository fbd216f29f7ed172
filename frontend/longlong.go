package frontend

import (
	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/fusec/fusec/ir"
)

// OpenCL C reserves long long, and clang gives it 128 bits. It turns up in __builtin_popcountll and its kin, as
// an extension of the argument, the intrinsic, and a truncation. The importer holds such a value as the narrow
// one that it came from, and generated code calls the same built-in, since its width is the driver's to choose.

var longLongFunctions = map[string]string{"ctpop": "__builtin_popcountll", "ctlz": "__builtin_clzll", "cttz": "__builtin_ctzll"}

func isLongLong(t types.Type) bool { return t.Equal(types.I128) }

// longLong translates those three instructions, and gives nil for others.
func (f *frame) longLong(inst llvm.Instruction) []*ir.Value {
	switch i := inst.(type) {
	case *llvm.InstSExt:
		if isLongLong(i.To) {
			return []*ir.Value{f.Resize(ir.I64, f.one(i.From), true)}
		}
	case *llvm.InstZExt:
		if isLongLong(i.To) {
			return []*ir.Value{f.Resize(ir.I64, f.one(i.From), false)}
		}
	case *llvm.InstTrunc:
		if isLongLong(i.From.Type()) {
			return []*ir.Value{f.Resize(scalar(i.To), f.one(i.From), false)}
		}
	case *llvm.InstCall:
		if isLongLong(i.Type()) {
			return f.countBits(i)
		}
	}
	return nil
}

func (f *frame) countBits(c *llvm.InstCall) []*ir.Value {
	name, word := longLongFunctions[intrinsicName(c.Callee.Ident()[1:])], ""
	var x value.Value
	if name != "" {
		x = c.Args[0]
	}
	switch x.(type) {
	case *llvm.InstSExt:
		word = "long"
	case *llvm.InstZExt:
		word = "ulong"
	default:
		refuse("it computes with a long long")
	}
	count := f.Emit(ir.Value{Op: ir.OpCall, Type: ir.I32, Name: name + "(" + word + ")", Args: f.operand(x)})
	return []*ir.Value{f.Resize(ir.I64, count, false)}
}

package frontend

import (
	"slices"
	"strings"

	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/value"

	"github.com/fusec/fusec/ir"
)

// What only a SPIR-V module brings: fast-math flags, and OpenCL C 2.0's spelling of atomics that 1.2 has too.

// mayContract reports whether an operation's flags let it be rounded together with another. The other flags allow
// results that the exact one is among.
func mayContract(flags []enum.FastMathFlag) bool {
	return slices.Contains(flags, enum.FastMathFlagFast) || slices.Contains(flags, enum.FastMathFlagContract)
}

// sum translates a + b or a - b. If the flags allow it, and one is a product, the two may be rounded once.
func (f *frame) sum(op ir.Op, a, b value.Value, flags []enum.FastMathFlag) []*ir.Value {
	for i, v := range []value.Value{a, b} {
		product, ok := v.(*llvm.InstFMul)
		if !ok || !f.optimized || !mayContract(flags) || !mayContract(product.FastMathFlags) {
			continue
		}
		return f.lanewise([]value.Value{product.X, product.Y, []value.Value{b, a}[i]}, func(x []*ir.Value) *ir.Value {
			if negated := 2 - 2*i; op == ir.OpFSub {
				x[negated] = f.Op(ir.OpFNeg, x[0].Type, x[negated])
			}
			return f.Op(ir.OpMulAdd, x[0].Type, x...)
		})
	}
	return f.binary(op, a, b)
}

var olderAtomics = map[string]string{
	"fetch_add": "add", "fetch_sub": "sub", "fetch_min": "min", "fetch_max": "max", "fetch_and": "and", "fetch_or": "or", "fetch_xor": "xor",
	"exchange": "xchg", "compare_exchange_strong": "cmpxchg", "compare_exchange_weak": "cmpxchg",
}

// olderAtomic translates a relaxed operation within one device as OpenCL C 1.2 has it, which every driver takes.
// It returns nil for any other call.
func (f *frame) olderAtomic(b builtin) []*ir.Value {
	const relaxed, allDevices = 0, 3
	name := olderAtomics[strings.TrimSuffix(strings.TrimPrefix(b.name, "atomic_"), "_explicit")]
	if name == "" || !f.optimized || !strings.HasSuffix(b.name, "_explicit") {
		return nil
	}
	for i, p := range b.params {
		x := f.one(b.args[i])
		if enumerators[p.name] != nil && (x.Op != ir.OpConst || p.name == "memory_order" && x.Int != relaxed || x.Int == allDevices) {
			return nil
		}
	}
	word, t := strings.TrimPrefix(b.params[0].name, "atomic_"), b.params[0].typ()
	if t != ir.I32 && t != ir.I64 && (t != ir.F32 || name != "xchg") {
		return nil
	}
	operands := f.operand(b.args[1])
	if name == "cmpxchg" {
		operands = append(f.load(f.pointer(b.args[1], t.Size(), false), row(t, 1)), f.one(b.args[2]))
	}
	v := f.access(ir.OpAtomic, t, f.target(b, 0), 0, operands...)
	v.Name = map[int64]string{4: "atomic_", 8: "atom_"}[t.Size()] + name + "(" + word + strings.Repeat(","+word, len(operands)) + ")"
	old := f.results(v)
	if name != "cmpxchg" {
		return old
	}
	f.store(f.pointer(b.args[1], t.Size(), false), row(t, 1), old)
	return []*ir.Value{f.Op(ir.OpEq, ir.Bool, old[0], operands[0])}
}

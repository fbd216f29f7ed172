package numerics

import (
	"slices"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Intel's CPU runtime takes the negation of a float to be the same in all work-items. If that, or anything made of it alone, is
// needed after a barrier, they all get the value of the last:
//
//	y = -a[i]; barrier(…); b[i] = y;
//
// Fusing adds barriers, so a kernel that has one must show that driver no negation, and nothing that its optimizer makes one of. The
// sign is flipped in the bits, by a constant behind an optimization barrier; and -1, -0 and a lone sign bit go behind one too.

// HideNegations returns a kernel that [InsertOptBarriers] gave, for that driver. It shares the parameter that must be zero, or adds it.
func HideNegations(k *ir.Kernel, zeroAt int) *ir.Kernel {
	hides := false
	hidden := ssa.Rewrite(k, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
		if old.Op != ir.OpFNeg && !mayNegate(old) {
			return r.Copy(old)
		}
		hides = true
		v, zero := r.Draft(old), r.Emit(ir.Value{Op: ir.OpParam, Type: ir.I32, Int: int64(zeroAt)})
		opaque := func(t ir.Type, n int64) *ir.Value {
			bits := ir.Int(t.Size())
			return r.Binary(ir.OpAdd, r.Resize(bits, zero, true), r.Const(bits, n))
		}
		if old.Op == ir.OpFNeg {
			return r.Part(v.Type, r.Binary(ir.OpXor, r.Part(ir.Int(v.Type.Size()), v.Args[0], 0), opaque(v.Type, signBit(v.Type))), 0)
		}
		for i, x := range v.Args {
			if negating(x) {
				v.Args[i] = r.Part(x.Type, opaque(x.Type, x.Int), 0)
			}
		}
		return r.Emit(v)
	})
	if !hides {
		return k
	}
	hidden.Params = append(slices.Clip(k.Params[:zeroAt]), ir.Param{Name: "zero", Type: ir.I32})
	return hidden
}

func signBit(t ir.Type) int64 { return -1 << (8*t.Size() - 1) }

// ones has the bits of 1.
var ones = map[ir.Type]int64{ir.F16: 0x3c00, ir.F32: 0x3f800000, ir.F64: 0x3ff << 52}

// negating reports whether a value is a constant that has only the sign bit, or is -1 as a float.
func negating(x *ir.Value) bool {
	if x.Op != ir.OpConst || x.Type.Size() < 2 {
		return false
	}
	bits := ssa.Wrap(ir.Int(x.Type.Size()), x.Int)
	return bits == signBit(x.Type) || bits == signBit(x.Type)|ones[x.Type]
}

func mayNegate(v *ir.Value) bool {
	switch v.Op {
	case ir.OpFMul, ir.OpFDiv, ir.OpFSub, ir.OpMulAdd, ir.OpCall, ir.OpXor, ir.OpOr, ir.OpAdd, ir.OpSub:
		return slices.ContainsFunc(v.Args, negating)
	}
	return false
}

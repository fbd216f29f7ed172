package numerics

import (
	"math"
	"slices"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A division or a built-in may end in a multiplication that the code does not show. Even with contraction off,
// NVIDIA's driver merges that with a sum, or with a factor that is a power of two, and then rounds only once.
// So the Sight of a sum or a product says, of each operand, whether it is to be hidden should that become possible.
const (
	apart = 'a'
	asIs  = '-'
)

func mayMerge(v *ir.Value) bool {
	return v.Op == ir.OpFAdd || v.Op == ir.OpFSub || v.Op == ir.OpFMul || v.Op == ir.OpMulAdd
}

// merges reports whether a driver may compute a sum or a product together with the last step of one operand.
func (l *levels) merges(v *ir.Value, i int) bool {
	return mayBeProduct(v.Args[i]) && (!ssa.IsFactor(v, i) || l.mayBePowerOfTwo(v.Args[1-i]))
}

// mayBePowerOfTwo counts 1 and -1 too, by which a driver does not multiply at all.
func (l *levels) mayBePowerOfTwo(v *ir.Value) bool {
	if x, ok := literal(v); ok {
		fraction, _ := math.Frexp(x)
		return math.Abs(fraction) == 0.5
	}
	return l.of(v) <= sometimes
}

// mayBeProduct reports whether the driver may compute v by a multiplication that the code does not show.
func mayBeProduct(v *ir.Value) bool {
	for next := passedOn(v); next != nil; next = passedOn(v) {
		v = next
	}
	direct := func(v *ir.Value) bool {
		return v.Op == ir.OpFDiv || v.Op == ir.OpCall && !slices.Contains(exact, v.Callee())
	}
	return direct(v) || v.Op == ir.OpSelect && slices.ContainsFunc(v.Args[1:], direct)
}

// passedOn returns the operand of which v changes the sign at most, or nil.
func passedOn(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpFNeg, ir.OpPart:
		return v.Args[0]
	case ir.OpFAdd, ir.OpFSub:
		for i, a := range v.Args {
			// Only -0 + x and x + -0 are x whatever its sign; x - 0 is the latter.
			if x, ok := literal(a); ok && x == 0 && math.Signbit(x) != (v.Op == ir.OpFSub && i == 1) {
				return v.Args[1-i]
			}
		}
	}
	return nil
}

func literal(v *ir.Value) (float64, bool) {
	if v.Type == ir.F32 {
		return float64(math.Float32frombits(uint32(v.Int))), v.Op == ir.OpConst
	}
	return math.Float64frombits(uint64(v.Int)), v.Op == ir.OpConst && v.Type == ir.F64
}

package numerics

import (
	"slices"
	"strings"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Division and the math built-ins are not exactly rounded, and a driver computes them another way when it sees a
// constant operand, or the square root under a division. Specializing and fusing would show it such things. So
// [MarkOperands] notes in each such operation's Sight how much could be seen of its operands, and [InsertOptBarriers]
// puts an optimization barrier before those that have since become plainer: the addition, to their bits, of a zero
// that only the host knows to be zero.
//
//	as written     y = x / d                         d is an argument: the driver sees nothing of it
//	specialized    y = x / 3                         it would multiply by a third, and round twice
//	launched       y = x / float(bits(3) + zero)     it divides, as it did

// What a driver can tell about a value, from most to least.
const (
	constant  = '0'
	sometimes = '1' // it is one of a few constants, or a constant on some path
	pattern   = '2' // it is the result of an operation that the driver might merge with its user
	nothing   = '3'
)

func hasLevels(v *ir.Value) bool { return v.Sight != "" && v.Sight[0] != apart && v.Sight[0] != asIs }

// exact lists the built-ins whose result is the same however it is computed.
var exact = []string{"fabs", "copysign", "floor", "ceil", "trunc", "rint", "round", "fma", "select", "vload_half"}

// sensitive reports whether the result of v may depend on what the driver knows of its operands.
func sensitive(v *ir.Value, relaxed bool) bool {
	isFloat := func(v *ir.Value) bool { return v.Type.Elem().IsFloat() }
	switch v.Op {
	case ir.OpFDiv, ir.OpFConv, ir.OpFToS, ir.OpFToU:
		return true
	case ir.OpCall:
		return (isFloat(v) || slices.ContainsFunc(v.Args, isFloat)) && (relaxed || !slices.Contains(exact, v.Callee()))
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpMulAdd, ir.OpFEq, ir.OpFLt, ir.OpFLe:
		return relaxed
	case ir.OpZExt, ir.OpSExt, ir.OpSToF, ir.OpUToF:
		// A driver that sees a float become a narrow integer may assume that it fitted, and not wrap it.
		return v.Args[0].Type == ir.I8 || v.Args[0].Type == ir.I16
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU:
		return v.Args[1].Op != ir.OpConst // a divisor seen to be zero makes the whole kernel undefined
	}
	return false
}

// needsHiding reports whether an operand of v that has become plainer could change v's result.
func (l *levels) needsHiding(k *ir.Kernel, v *ir.Value, i int) bool {
	switch x := v.Args[i]; {
	case v.Sight[i] == apart:
		return l.merges(v, i)
	case isExactQuotient(v, k): // but as a product it may be merged with a sum
		return i == 1 && l.mayBePowerOfTwo(x)
	case v.Op >= ir.OpDivS && v.Op <= ir.OpRemU:
		return i == 1 && x.Op == ir.OpConst && !ssa.SafeDivisor(x)
	case v.Op != ir.OpCall && x.Type.IsInt():
		return x.Op == ir.OpFToS || x.Op == ir.OpFToU || x.Op == ir.OpSelect
	}
	return v.Args[i].Type != ir.Bool
}

type levels struct {
	values map[*ir.Value]byte
	stored map[*ir.Memory]byte // the plainest thing in each private array
	marked func(*ir.Value) bool
}

// measure starts from "nothing" everywhere, and lowers levels until none changes.
func measure(k *ir.Kernel, marked func(*ir.Value) bool) *levels {
	l := &levels{map[*ir.Value]byte{}, map[*ir.Memory]byte{}, marked}
	for l.lower(k.Body, nil) {
	}
	return l
}

func (l *levels) of(v *ir.Value) byte {
	if level, ok := l.values[v]; ok {
		return level
	}
	return nothing
}

func (l *levels) lower(body []*ir.Value, loop *ir.Value) (changed bool) {
	for _, v := range body {
		if level := l.derive(v, loop); level < l.of(v) {
			l.values[v], changed = level, true
			if v.Op == ir.OpStore && (l.stored[v.Mem] == 0 || level < l.stored[v.Mem]) {
				l.stored[v.Mem] = level
			}
		}
		changed = l.lower(v.Body, v) || changed
	}
	return changed
}

func (l *levels) derive(v, loop *ir.Value) byte {
	// chosen is the level of a value that is one of several, depending on another.
	chosen := func(least byte, by *ir.Value) byte { return max(least, min(l.of(by), sometimes)) }
	switch {
	case v.Op == ir.OpConst:
		return constant
	case v.Op == ir.OpSelect:
		return chosen(min(l.of(v.Args[1]), l.of(v.Args[2])), v.Args[0])
	case v.Op == ir.OpPhi:
		return chosen(min(l.of(v.Args[0]), l.of(v.Args[1])), loop.Args[0])
	case v.Op == ir.OpResult:
		return l.of(v.Args[1])
	case v.Op == ir.OpStore && v.Space() == ir.Private:
		return l.of(v.Args[1])
	case v.Op == ir.OpLoad && v.Mem != nil && v.Mem.Init != nil:
		return chosen(constant, v.Args[0])
	case v.Op == ir.OpLoad && l.stored[v.Mem] != 0:
		return chosen(l.stored[v.Mem], v.Args[0])
	case !v.Op.Pure() || len(v.Args) == 0:
		return nothing
	}
	level := byte(constant)
	for _, a := range v.Args {
		level = max(level, l.of(a))
	}
	if l.marked(v) {
		return min(level, pattern)
	}
	return level
}

// MarkOperands returns k with a Sight on each sensitive operation. Under relaxed math, all arithmetic is sensitive.
func MarkOperands(k *ir.Kernel, relaxed bool) *ir.Kernel {
	marked := func(v *ir.Value) bool { return hasLevels(v) || sensitive(v, relaxed) }
	l := measure(k, marked)
	return ssa.Rewrite(k, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
		if old.Sight != "" || !marked(old) && !mayMerge(old) {
			return r.Copy(old)
		}
		v := r.Draft(old)
		for i, a := range old.Args {
			switch {
			case marked(old):
				v.Sight += string(l.of(a))
			case l.merges(old, i):
				v.Sight += string(asIs)
			default:
				v.Sight += string(apart)
			}
		}
		return r.Emit(v)
	})
}

// DriverDecides reports whether an operand of v is a constant only to a driver that unrolls the loop
// around it. Such a loop must reach the driver as a loop.
func DriverDecides(v *ir.Value) bool {
	for i, level := range []byte(v.Sight) {
		if x := v.Args[i]; level == constant && x.Op != ir.OpConst && (x.Type.IsFloat() || v.Op == ir.OpCall) {
			return true
		}
	}
	return false
}

// SeenAsConstant returns a function that reports whether an operand must stay as plain as it is, since the driver saw
// it, or something made from it, as a constant, or one of a few, in the kernel as written.
func SeenAsConstant(k *ir.Kernel) func(user *ir.Value, i int) bool {
	feeds := map[*ir.Value]bool{}
	var mark func(v *ir.Value)
	mark = func(v *ir.Value) {
		if feeds[v] || v.Op == ir.OpLoop || v.Type == ir.Bool || v.Op.IsAccess() && (v.Space() == ir.Global || v.Space() == ir.Local) {
			return
		}
		feeds[v] = true
		for _, a := range v.Args {
			mark(a)
		}
	}
	saw := func(v *ir.Value, i int) bool {
		if hasLevels(v) {
			return v.Sight[i] <= sometimes
		}
		return v.Sight != "" && ssa.IsFactor(v, i) && v.Sight[1-i] == asIs
	}
	for v := range ir.Walk(k.Body) {
		for i, a := range v.Args {
			if saw(v, i) {
				mark(a)
			}
		}
	}
	return func(user *ir.Value, i int) bool { return feeds[user] || saw(user, i) }
}

// InsertOptBarriers returns k with those operands behind a barrier that have become plainer than their Sight. If there are any,
// the kernel has one more parameter, an I32 that must be zero.
func InsertOptBarriers(k *ir.Kernel) *ir.Kernel {
	l, zeroParam := measure(k, hasLevels), false
	hidden := ssa.Rewrite(k, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
		if strings.Trim(old.Sight, string(constant)) == "" {
			return r.Copy(old)
		}
		v := r.Draft(old)
		for i, x := range v.Args {
			if l.of(old.Args[i]) < old.Sight[i] && l.needsHiding(k, old, i) {
				zero := r.Emit(ir.Value{Op: ir.OpParam, Type: ir.I32, Int: int64(len(k.Params))})
				bits := ir.Int(x.Type.Size())
				sum := r.Binary(ir.OpAdd, r.Part(bits, x, 0), r.Resize(bits, zero, true))
				v.Args[i], zeroParam = r.Part(x.Type, sum, 0), true
			}
		}
		return r.Emit(v)
	})
	if zeroParam {
		hidden.Params = append(slices.Clip(k.Params), ir.Param{Name: "zero", Type: ir.I32})
	}
	return hidden
}

package simplify

import (
	"slices"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// An optimizer may leave a loop whose trip decides, in a flag, whether there is another. DPC++ wraps such a loop around a
// kernel whose range it has rounded up, and each work-item then has at most one element:
//
//	for (i = id, more = i < n; more; more = i + size < n, i = more ? i + size : id) …     →     if (id < n) …
//
// No counter bounds it. So it is unrolled on trial, with a mark where a third trip would start. If the mark is then
// simplified away, there is no such trip.

const (
	flaggedTrips = 2 // the last only finds the flag clear
	trialLimit   = 3 // loops in one kernel
)

// settle returns k without the flagged loops that end so soon.
func settle(k *ir.Kernel, r ir.Range) *ir.Kernel {
	for tried, trials := 0, 0; trials < trialLimit; trials++ {
		loops := slices.DeleteFunc(slices.Clone(k.Body), func(v *ir.Value) bool { return !flagged(v) })
		if tried >= len(loops) {
			break
		}
		mark := ir.Value{Op: ir.OpPrint, Type: ir.I32, Name: `printf("a third trip")`}
		trial := fold(ssa.Rewrite(k, func(w *ssa.Rewriter, v *ir.Value) *ir.Value {
			if v != loops[tried] {
				return w.Copy(v)
			}
			mark.Guard = w.And(w.GuardOf(v), w.Unroll(v, flaggedTrips))
			w.Emit(mark)
			return nil
		}), r)
		if trial.Any(func(v *ir.Value) bool { return v.Name == mark.Name }) {
			tried++
		} else {
			k = trial
		}
	}
	return k
}

// flagged reports whether v is a loop that goes on by a flag alone.
func flagged(v *ir.Value) bool {
	if v.Op != ir.OpLoop {
		return false
	}
	x := v.Args[0]
	for x.Op == ir.OpNot || x.Op == ir.OpTrunc || (x.Op == ir.OpEq || x.Op == ir.OpAnd) && x.Args[1].Op == ir.OpConst {
		x = x.Args[0]
	}
	return x.Op == ir.OpPhi && x.Type.Size() <= 1
}

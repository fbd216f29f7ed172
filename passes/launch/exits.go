package launch

import (
	"math"
	"slices"

	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// NVIDIA's driver may keep i - 3 in place of a counter i, and then test i - 3 < n - 3 for i < n, without sign. That ends the
// loop at once if i is still below 3. It does so to no loop that steps by 1, and a test for equality survives it:
//
//	do { use(i - 3); i += 2; } while (i < 15);    ⇒    do { use(i - 3); i += 2; } while (i != 16);

// exitByEquality returns a kernel in which such loops end so.
func exitByEquality(k *ir.Kernel) *ir.Kernel {
	ends := map[*ir.Value]int64{}
	for loop := range ir.Walk(k.Body) {
		if loop.Op != ir.OpLoop {
			continue
		}
		for _, l := range ssa.Literals(loop.Args[0]) {
			if end, ok := firstFailure(l.Value, loop); ok && !l.Negated {
				ends[l.Value] = end
			}
		}
	}
	if len(ends) == 0 {
		return k
	}
	return ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		if end, ok := ends[v]; ok {
			return r.Not(r.Is(r.New(v.Args[0]), end))
		}
		return r.Copy(v)
	})
}

// firstFailure returns what a test's left side is when it first fails, if it bounds a counter of the loop that is at risk.
func firstFailure(test, loop *ir.Value) (int64, bool) {
	if test.Op != ir.OpLtU && test.Op != ir.OpLtS || test.Args[1].Op != ir.OpConst {
		return 0, false
	}
	phi, ahead := withoutOffset(test.Args[0])
	if phi.Op != ir.OpPhi || !slices.Contains(loop.Body, phi) || !access.IsCounter(phi) || phi.Args[0].Op != ir.OpConst || phi.Type.Size() < 4 {
		return 0, false
	}
	start, step, bound := phi.Args[0].Int, phi.Args[1].Args[1].Int, test.Args[1].Int
	small := func(n int64) bool { return 0 <= n && n < math.MaxInt32/4 }
	if step < 2 || !small(start) || !small(ahead) || !small(step) || !small(bound) {
		return 0, false
	}
	behind := (&ir.Kernel{Body: loop.Body}).Any(func(v *ir.Value) bool {
		of, by := withoutOffset(v)
		return of == phi && start+step+by < 0
	})
	return start + ahead + omega.RoundUp(max(bound-start-ahead, 0), step), behind
}

func withoutOffset(v *ir.Value) (*ir.Value, int64) {
	if v.Op == ir.OpAdd && v.Args[1].Op == ir.OpConst {
		return v.Args[0], v.Args[1].Int
	}
	return v, 0
}

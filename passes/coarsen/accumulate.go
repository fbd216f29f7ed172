package coarsen

import (
	"slices"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Scalar promotion. In for (j…) y[i] += a[i*n + j] * x[j], the word y[i] is loaded once before the loop, kept in a
// register, and stored once after it. Every trip stores there, so another work-item that touched it would race.

// An accumulator is a word of device memory that a loop stores to in each trip.
type accumulator struct {
	store    *ir.Value
	variable *ir.Memory
}

// withAccumulators returns k with those of its counted loops in registers.
func withAccumulators(k *ir.Kernel, r ir.Range, ctx *pass.Context) *ir.Kernel {
	a := ctx.Analyze(k, r)
	ofLoop, ofAccess := map[*ir.Value][]accumulator{}, map[*ir.Value]*ir.Memory{}
	for _, loop := range k.Body {
		if loop.Op != ir.OpLoop || !counted(loop) {
			continue
		}
		for _, v := range loop.Body {
			if ofAccess[v] != nil {
				continue
			}
			same := sameWord(v, loop, a)
			if same == nil {
				continue
			}
			size := v.Accessed().Size()
			variable := &ir.Memory{Name: v.Mem.Name, Space: ir.Private, Size: size, Align: size}
			ofLoop[loop] = append(ofLoop[loop], accumulator{v, variable})
			for _, w := range same {
				ofAccess[w] = variable
			}
		}
	}
	if len(ofLoop) == 0 {
		return k
	}
	return simplify.Kernel(ssa.Rewrite(k, func(w *ssa.Rewriter, v *ir.Value) *ir.Value {
		if variable := ofAccess[v]; variable != nil {
			moved := w.Draft(v)
			moved.Mem, moved.Args[0] = variable, w.Index(0)
			return w.Emit(moved)
		}
		for _, sum := range ofLoop[v] {
			w.Store(sum.variable, w.Index(0), w.Load(sum.store.Accessed(), sum.store.Mem, w.New(sum.store.Args[0]), w.GuardOf(v)), nil)
		}
		made := w.Copy(v)
		for _, sum := range ofLoop[v] {
			w.Store(sum.store.Mem, w.New(sum.store.Args[0]), w.Load(sum.store.Accessed(), sum.variable, w.Index(0), nil), w.GuardOf(v))
		}
		return made
	}), r)
}

// sameWord returns a loop's accesses to the word of a store, if that is an accumulator and no other may touch it.
func sameWord(store, loop *ir.Value, a *access.Analysis) (same []*ir.Value) {
	inside := slices.Collect(ir.Walk(loop.Body))
	if store.Op != ir.OpStore || store.Guard != nil || store.Space() != ir.Global || store.Accessed().Lanes() > 1 || slices.Contains(inside, store.Args[0]) {
		return nil
	}
	x := a.Access(store)
	for _, v := range inside {
		switch {
		case v.Mem != store.Mem:
		case !v.Op.IsAccess() || v.Op == ir.OpAtomic || v.Volatile:
			return nil
		case v.Args[0] == store.Args[0] && v.Accessed().Size() == x.Size:
			same = append(same, v)
		case !access.Apart(x, a.Access(v)):
			return nil
		}
	}
	return same
}

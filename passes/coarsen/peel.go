package coarsen

import (
	"github.com/fusec/fusec/internal/looppad"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// In a loop over a length that the work-items do not divide, only the last trip needs its guards. With that trip
// peeled off, neighbours' accesses can join, and a GPU's driver starts the loads of several trips at once.

// peeled returns k with the last trip of its loops peeled off, if fewer of their accesses are then guarded.
func peeled(k *ir.Kernel, r ir.Range, ctx *pass.Context) *ir.Kernel {
	if !ctx.Target.GPU || guardedInLoops(k) == 0 {
		return k
	}
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	return pass.Once(ctx, question{k, r}, func() *ir.Kernel {
		padded := simplify.Kernel(looppad.PadAll(k, ctx.Analyze(k, r), worthPeeling), r)
		if split := looppad.PeelEnds(padded, ctx.Analyze(padded, r), func(v *ir.Value) bool { return worthPeeling(v) && counted(v) }); split != padded {
			return simplify.Kernel(split, r)
		}
		top := map[*ir.Value]bool{}
		for _, v := range padded.Body {
			top[v] = v.Op == ir.OpLoop && worthPeeling(v) && counted(v)
		}
		split := simplify.Kernel(ssa.Rewrite(padded, func(w *ssa.Rewriter, v *ir.Value) *ir.Value {
			switch {
			case top[v]:
				peel(w, v)
				return nil
			case v.Op == ir.OpResult && top[v.Args[0]]:
				return w.New(v.Args[1])
			}
			return w.Copy(v)
		}), r)
		if guardedInLoops(split) < guardedInLoops(k) {
			return split
		}
		return k
	})
}

func guardedInLoops(k *ir.Kernel) (n int) {
	for _, loop := range k.Body {
		for _, v := range loop.Body {
			if v.Guard != nil && v.Op.IsAccess() && v.Space() == ir.Global {
				n++
			}
		}
	}
	return n
}

func worthPeeling(loop *ir.Value) bool {
	k := &ir.Kernel{Body: []*ir.Value{loop}}
	return guardedInLoops(k) > 0 && !k.Any(numerics.DriverDecides) && !k.Any(traits.IsBarrier) && !k.Any(traits.Rigid)
}

// counted reports whether a loop counts from 0 to a constant above 1, as a padded one does.
func counted(loop *ir.Value) bool {
	again := loop.Args[0]
	if again.Op != ir.OpLtU || again.Args[1].Op != ir.OpConst || again.Args[1].Int < 2 || again.Args[0].Op != ir.OpAdd {
		return false
	}
	next := again.Args[0]
	count := next.Args[0]
	return count.Op == ir.OpPhi && count.Args[1] == next && access.IsCounter(count) && next.Args[1].Int == 1 &&
		count.Args[0].Op == ir.OpConst && count.Args[0].Int == 0
}

// peel adds a loop with one trip less, and then that trip, for whose values those of the body then stand.
func peel(w *ssa.Rewriter, loop *ir.Value) {
	next, last := loop.Args[0].Args[0], loop.Args[0].Args[1].Int-1
	made := w.CopyLoop(loop, func() {
		w.Body(loop.Body)
		w.Set(loop.Args[0], w.Below(w.New(next), last))
	})
	starts := map[*ir.Value]*ir.Value{next.Args[0]: w.Const(next.Type, last)}
	for _, v := range loop.Body {
		if v.Op == ir.OpPhi && starts[v] == nil {
			starts[v] = w.Result(made, w.New(v.Args[1]))
		}
	}
	w.Guard = w.GuardOf(loop)
	for i, v := range loop.Body {
		if v.Op == ir.OpPhi {
			w.Set(v, starts[v])
		} else {
			w.Body(loop.Body[i : i+1])
		}
	}
	w.Guard = nil
}

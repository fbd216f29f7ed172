package specialize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/looppad"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A grid-stride loop whose trips are independent is an element-wise kernel in disguise. Over 256 work-items,
//
//	for (i = id; i < 1000; i += 256) y[i] = f(x[i]);
//
// becomes a launch of 4 × 256, whose work-item j does trip j / 256 of work-item j % 256. That simplifies to
//
//	if (j < 1000) y[j] = f(x[j]);
//
// which every later pass knows. The trips are independent if no two work-items of the new launch conflict.

// mostFlatItems keeps a flat launch within what every driver takes.
const mostFlatItems = 1<<31 - 1

// flatten returns the simplified kernel and the range of a launch with a work-item for each trip, or nil.
func (s *specializer) flatten(n *ir.Node) (*ir.Kernel, ir.Range) {
	loop, items := soleLoop(n.Kernel), n.Range.Items()
	if loop == nil || pass.Scoped(n) || items != n.Range.Global[0] || !strides(loop, items) {
		return nil, n.Range
	}
	trips, ok := looppad.CanPad(n.Kernel, loop, s.Analyze(n.Kernel, n.Range))
	if !ok || trips > mostFlatItems/items {
		return nil, n.Range
	}
	r := ir.Linear(items * trips)
	k := simplify.Kernel(oneTrip(n.Kernel, loop, n.Range), r)
	if !independent(k, r, s.Context) {
		return nil, n.Range
	}
	return k, r
}

// soleLoop returns the loop that holds all the effects of a kernel and carries nothing but counters, or nil.
func soleLoop(k *ir.Kernel) *ir.Value {
	loops := lo.Filter(k.Body, func(v *ir.Value, _ int) bool { return traits.IsLoop(v) })
	if len(loops) != 1 || traits.Cooperative(k) || traits.MayAccessUnknownMemory(k) {
		return nil
	}
	outside := func(v *ir.Value) bool { return v.Op == ir.OpResult || v != loops[0] && v.HasEffect() }
	carries := func(v *ir.Value) bool { return v.Op == ir.OpPhi && !access.IsCounter(v) }
	if slices.ContainsFunc(k.Body, outside) || slices.ContainsFunc(loops[0].Body, carries) {
		return nil
	}
	return loops[0]
}

// strides reports whether a counter of the loop steps by the size of the launch.
func strides(loop *ir.Value, items int64) bool {
	return items > 1 && slices.ContainsFunc(loop.Body, func(v *ir.Value) bool { return v.Op == ir.OpPhi && v.Args[1].Args[1].Int == items })
}

// oneTrip returns k for a launch in which each work-item does one trip of the loop.
func oneTrip(k *ir.Kernel, loop *ir.Value, old ir.Range) *ir.Kernel {
	b := ssa.New()
	id := b.ID(ir.OpGlobalID, 0)
	item, trip := b.With(ir.OpRemU, id, old.Items()), b.With(ir.OpDivU, id, old.Items())
	r := ssa.UngroupedIDs(b, [3]*ir.Value{item, b.Index(0), b.Index(0)}, old.Local).Rewriter(b, nil)
	r.Body(k.Body[:slices.Index(k.Body, loop)])
	r.Guard = r.GuardOf(loop)
	for i, v := range loop.Body {
		if v.Op == ir.OpPhi {
			r.Set(v, looppad.CounterAt(r, v, trip))
		} else {
			r.Body(loop.Body[i : i+1])
		}
	}
	return ssa.WithBody(k, b.Finish())
}

// independent reports whether the work-items of a launch may run in any order, and share nothing private.
func independent(k *ir.Kernel, r ir.Range, ctx *pass.Context) bool {
	all := ctx.Analyze(k, r).Accesses()
	return !slices.ContainsFunc(all, func(x *access.Access) bool {
		return x.Ordered() || x.Writes() && (x.Space() != ir.Global || slices.ContainsFunc(all, func(y *access.Access) bool {
			return x.Mem == y.Mem && ctx.Prover.Meet(x, y) > access.Item
		}))
	})
}

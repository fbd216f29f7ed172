package recompute

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A source is a store of a producer whose value can be computed again, anywhere.
type source struct {
	*inverse
	// slice holds the values at the top level of the producer that its value and its guard need, in order.
	slice []*ir.Value
}

// A producer is what is known of the stores of one kernel over one range.
type producer struct {
	extent ir.Range
	// large is set if it is past the limits, and then only its loads and stores are known.
	large bool
	// loads and stores are those of global memory. An atomic is among both.
	loads, stores map[*ir.Memory][]*access.Access
	// sources has no entry for a store that cannot be computed again.
	sources map[*access.Access]*source
	// reread holds the stores that the kernel itself may go on to read.
	reread map[*access.Access]bool
	order  map[*ir.Value]int
}

func producerOf(n *ir.Node, ctx *pass.Context) *producer {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	return pass.Once(ctx, question{n.Kernel, n.Range}, func() *producer {
		a, order := ctx.Analyze(n.Kernel, n.Range), traits.TopLevel(n.Kernel)
		p := &producer{
			extent: n.Range, order: order, sources: map[*access.Access]*source{}, reread: map[*access.Access]bool{},
			loads: map[*ir.Memory][]*access.Access{}, stores: map[*ir.Memory][]*access.Access{},
		}
		for _, x := range a.Accesses() {
			if x.Writes() && x.Space() == ir.Global {
				p.stores[x.Mem] = append(p.stores[x.Mem], x)
			}
			if x.Reads() && x.Space() == ir.Global {
				p.loads[x.Mem] = append(p.loads[x.Mem], x)
			}
		}
		p.large = cost.Code(n.Kernel.Body) > cost.RecomputedCode || len(slices.Concat(lo.Values(p.stores)...)) > storeLimit
		if p.large {
			return p
		}
		// Its inputs must be as they were before the launch.
		movable := map[*ir.Value]bool{}
		for _, x := range a.Accesses() {
			movable[x.Value] = !x.Writes() && !x.Volatile && (x.Space() == ir.Global || x.Space() == ir.Constant)
			for i, y := range p.stores[x.Mem] {
				if x.Reads() && follows(x, p.stores[x.Mem][i:i+1], order, ctx) {
					movable[x.Value], p.reread[y] = false, true
				}
			}
		}
		for _, x := range a.Accesses() {
			// Two work-items can store to one place without a race only across a barrier, and then the later one counts.
			contested := func(y *access.Access) bool {
				return x != y && traits.Cooperative(n.Kernel) && ctx.Prover.Meet(x, y) > access.Item
			}
			if x.Op != ir.OpStore || x.Space() != ir.Global || x.Volatile || x.Accessed().Lanes() > 1 ||
				n.Kernel.Body[order[x.Value]] != x.Value || slices.ContainsFunc(p.stores[x.Mem], contested) {
				continue
			}
			if slice, ok := sliceOf(n.Kernel, x.Value, order, movable); ok {
				if inv := invert(x, a); inv != nil {
					p.sources[x] = &source{inv, slice}
				}
			}
		}
		return p
	})
}

// follows reports whether a load may see one of some stores of its own kernel.
func follows(load *access.Access, stores []*access.Access, order map[*ir.Value]int, ctx *pass.Context) bool {
	return slices.ContainsFunc(stores, func(y *access.Access) bool {
		return order[y.Value] <= order[load.Value] && ctx.Prover.Meet(load, y) != access.None
	})
}

// sliceOf fails if the store needs anything but arithmetic, loops and movable loads.
func sliceOf(k *ir.Kernel, store *ir.Value, order map[*ir.Value]int, movable map[*ir.Value]bool) (slice []*ir.Value, ok bool) {
	needed := make([]bool, len(k.Body))
	need := func(values ...*ir.Value) {
		for _, v := range values {
			if v != nil {
				needed[order[v]] = true
			}
		}
	}
	need(store.Args[1], store.Guard)
	for i := order[store]; i >= 0; i-- {
		if !needed[i] {
			continue
		}
		for v := range ir.Walk(k.Body[i : i+1]) {
			if v.Op == ir.OpAddr || !v.Op.Pure() && !v.Op.IsControl() && !movable[v] {
				return nil, false
			}
			need(v.Args...)
			need(v.Guard)
		}
		slice = append(slice, k.Body[i])
	}
	slices.Reverse(slice)
	return slice, true
}

// mayTrap reports whether a value may fault, or never end, for a work-item that its author did not mean it for.
func mayTrap(v *ir.Value) bool {
	return v.Op == ir.OpLoop || v.Op.Pure() && v.Op.Guarded() && !ssa.SafeDivisor(v.Args[1])
}

package codegen

import (
	"slices"

	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Some drivers vectorize a loop that adds up floats by keeping a sum for each lane, which changes the result. They do
// so even where the sum is in memory:
//
//	for (trip...)               // accumulates: the address of its store is the same in each trip
//	  for (item...)             // does not: each trip has an element of its own
//	    kept[item] += a[16 * trip + item];
//
// Only a loop that accumulates is kept from the vectorizer, so the loops over work-items stay as fast as they were.

// accumulates reports whether a loop may hand the result of floating-point arithmetic from one trip to the next.
func accumulates(loop *ir.Value) bool {
	body := &ir.Kernel{Body: loop.Body}
	if !body.Any(isArithmetic) {
		return false
	}
	if slices.ContainsFunc(phis(loop), func(phi *ir.Value) bool { return !access.IsCounter(phi) }) {
		return true
	}
	moves, loaded := map[*ir.Value]bool{}, map[*ir.Value]bool{}
	for _, phi := range phis(loop) {
		moves[phi] = true
	}
	for v := range ir.Walk(loop.Body) {
		loaded[v] = v.Op.IsAccess()
		for _, a := range v.Args {
			moves[v], loaded[v] = moves[v] || moves[a], loaded[v] || loaded[a]
		}
	}
	return body.Any(func(v *ir.Value) bool { return v.Op == ir.OpStore && (!moves[v.Args[0]] || loaded[v.Args[0]]) })
}

func isArithmetic(v *ir.Value) bool {
	return slices.Contains([]ir.Op{ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpMulAdd, ir.OpCall}, v.Op) && v.Type.Elem().IsFloat()
}

// start returns a loop variable's first value. A driver that splits loops leaves alone one whose counter may differ
// between work-items. So in a work-group of one, where it has nothing to gain, the counter starts from the local id.
func (g *generator) start(phi *ir.Value) string {
	first := g.bare(phi.Args[0])
	if quirk.SplitsLoops.Of(g.opts.Target) && g.opts.Local == [3]int64{1, 1, 1} && access.IsCounter(phi) && !g.kernel.Any(traits.IsBarrier) {
		return "(" + first + ") + get_local_id(0)"
	}
	return first
}

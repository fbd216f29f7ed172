package reorder

import (
	"slices"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// Where a row ends at a symbol, each unrolled trip along it has a guard. A GPU's driver moves no load out of an if, so each trip
// would wait for memory by itself; and it would compute what a trip keeps for later even if that does not run:
//
//	if (c1) { x1 = x[i]; m = max(m, x1); }                  if (c1) x1 = x[i];
//	if (c2) { x2 = x[j]; m = max(m, x2); }         →        if (c2) x2 = x[j];
//	…                                                       …
//	e2 = exp(x2 - m);                                       e2 = c2 ? exp(x2 - m) : 0;

// GuardedTrips starts such loads together, and keeps costly functions of them under their guards. It comes once the guards
// that the range of the launch settles are gone.
func GuardedTrips(g *ir.Graph, ctx *pass.Context) error {
	pass.Rewrite(g, func(n *ir.Node) bool {
		if ctx.Target.GPU && traits.Cooperative(n.Kernel) {
			n.Kernel = guardCalls(startTogether(n.Kernel))
		}
		return false
	})
	return nil
}

func startTogether(k *ir.Kernel) *ir.Kernel {
	written, index := traits.Written(k), map[*ir.Value]bool{nil: true}
	// A batch goes just before a load that has no guard. That ends its ifs, which their loads' users would otherwise join.
	batches := map[*ir.Value][]*ir.Value{}
	var anchor *ir.Value
	for _, v := range k.Body {
		ready := index[v.Guard] && !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !index[a] })
		index[v] = ready && (v.Op.Speculatable() || v.Op == ir.OpLoad && v.Space() == ir.Constant)
		switch {
		case v.Op == ir.OpLoop || traits.IsBarrier(v) || traits.Rigid(v) || v.Op == ir.OpAtomic:
			anchor = nil
		case v.Op != ir.OpLoad || v.Space() != ir.Global:
		case v.Guard == nil:
			anchor = v
		case anchor != nil && ready && !written[v.Mem] && len(batches[anchor]) < cost.LoadsTogether:
			batches[anchor] = append(batches[anchor], v)
		}
	}
	return ssa.Hoisted(k, batches)
}

// guardCalls rests on the result of a load being unspecified where its guard is false, and so all arithmetic on it.
func guardCalls(k *ir.Kernel) *ir.Kernel {
	guards := map[*ir.Value]*ir.Value{}
	for _, v := range k.Body {
		switch {
		case v.Op == ir.OpLoad && v.Space() == ir.Global:
			guards[v] = v.Guard
		case v.Op == ir.OpPart, v.Op == ir.OpFAdd, v.Op == ir.OpFSub, v.Op == ir.OpFMul, v.Op == ir.OpMulAdd, v.Op == ir.OpFNeg:
			guards[v] = firstGuard(v, guards)
		}
	}
	return ssa.Rewrite(k, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		made := r.Copy(v)
		if v.Op != ir.OpCall || len(v.Args) != 1 || !v.Type.IsFloat() || !cost.WorthBranch(v) || guards[v.Args[0]] == nil {
			return made
		}
		return r.Select(r.New(guards[v.Args[0]]), made, r.Zero(v.Type))
	})
}

func firstGuard(v *ir.Value, guards map[*ir.Value]*ir.Value) *ir.Value {
	for _, a := range v.Args {
		if guards[a] != nil {
			return guards[a]
		}
	}
	return nil
}

package traits

import (
	"slices"

	"github.com/fusec/fusec/ir"
)

// AffectsAddresses reports whether a parameter that is passed by value bears, through integers alone, on which bytes a
// kernel touches. A proof may rest on such a value; any other can change with no new proof.
func AffectsAddresses(k *ir.Kernel, param int) bool {
	m, tainted := k.Params[param].Mem, map[*ir.Value]bool{}
	if m != nil && m.Space != ir.Private {
		return false
	}
	for changed := true; changed; {
		changed = false
		for v := range ir.Walk(k.Body) {
			source := v.Op == ir.OpParam && v.Int == int64(param) || m != nil && v.Mem == m
			derived := !v.Op.IsAccess() && slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return tainted[a] })
			if !tainted[v] && (source || derived) && !v.Type.Elem().IsFloat() {
				tainted[v], changed = true, true
			}
		}
	}
	return k.Any(func(v *ir.Value) bool {
		return (v.Op == ir.OpLoop || v.Op.IsAccess()) && tainted[v.Args[0]] || !v.Op.Pure() && tainted[v.Guard]
	})
}

package traits

import (
	"slices"

	"github.com/fusec/fusec/ir"
)

// Varying returns the values that may differ between work-items in which just some ids differ; for a loop,
// whether its trips may. Every access counts if its memory is written, since each item must see its own stores.
func Varying(k *ir.Kernel, differs func(id *ir.Value) bool) map[*ir.Value]bool {
	varying, written := map[*ir.Value]bool{}, Written(k)
	for changed := true; changed; {
		changed = false
		for v := range ir.Walk(k.Body) {
			source := (v.Op == ir.OpGlobalID || v.Op == ir.OpLocalID) && differs(v) || written[v.Mem] || v.Volatile
			if !varying[v] && (source || varying[v.Guard] || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return varying[a] })) {
				varying[v], changed = true, true
			}
		}
	}
	return varying
}

package traits

import (
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// ActiveBox returns the size of the least box, from the origin, outside which no work-item has any effect.
func ActiveBox(a *access.Analysis, k *ir.Kernel) (box [3]int64) {
	for v := range ir.Walk(k.Body) {
		if v.Op == ir.OpLoop || !v.HasEffect() || IsBarrier(v) {
			continue
		}
		when := a.When(v)
		for d := 0; d < 3 && when != affine.False; d++ {
			box[d] = max(box[d], affine.Highest(a.Global[d], when)+1)
		}
	}
	return box
}

// LastActive returns a bound on an id, in the work-items with an effect that outlasts their work-group.
func LastActive(a *access.Analysis, k *ir.Kernel, id affine.Form) (last affine.Ceiling) {
	seen := map[*affine.Cond]bool{}
	for v := range ir.Walk(k.Body) {
		within := v.Op == ir.OpBarrier || v.Op == ir.OpFence || v.Op == ir.OpCollective || v.Mem != nil && v.Mem.Space != ir.Global
		if v.Op != ir.OpLoop && v.HasEffect() && !within && !seen[a.When(v)] {
			seen[a.When(v)], last = true, a.Space.Higher(last, a.Space.Ceiling(id, a.When(v)))
		}
	}
	return last
}

// Package traits answers what is true of one kernel: how its work-items depend on each other, what memory it
// reaches, and how its values and addresses depend on ids and arguments. It changes nothing, and keeps no state.
package traits

import "github.com/fusec/fusec/ir"

// IsBarrier reports whether v is a barrier.
func IsBarrier(v *ir.Value) bool { return v.Op == ir.OpBarrier }

// IsLoop reports whether v is a loop.
func IsLoop(v *ir.Value) bool { return v.Op == ir.OpLoop }

// Rigid reports whether v may rely on which work-items run side by side, with no barrier to show it.
func Rigid(v *ir.Value) bool { return v.Op == ir.OpCollective || v.Op == ir.OpFence || v.Volatile }

// Orders reports whether v may order what different work-items do.
func Orders(v *ir.Value) bool { return IsBarrier(v) || Rigid(v) || v.Op == ir.OpAtomic }

// Cooperative reports whether the work-items of a group work together, and so cannot be regrouped.
func Cooperative(k *ir.Kernel) bool {
	return k.Any(func(v *ir.Value) bool { return IsBarrier(v) || Rigid(v) || v.Op.IsAccess() && v.Space() == ir.Local })
}

// ObservesGroup reports whether what a kernel does may depend on the size of its work-groups.
func ObservesGroup(k *ir.Kernel) bool {
	return Cooperative(k) || k.Any(func(v *ir.Value) bool {
		return v.Op == ir.OpLocalID || v.Op == ir.OpGroupID || v.Op == ir.OpLocalSize || v.Op == ir.OpNumGroups
	})
}

// Prints reports whether a kernel calls printf.
func Prints(k *ir.Kernel) bool { return k.Any(func(v *ir.Value) bool { return v.Op == ir.OpPrint }) }

// TopLevel gives each value of a kernel the index, in its body, of that value or of the loop around it.
func TopLevel(k *ir.Kernel) map[*ir.Value]int {
	order := map[*ir.Value]int{}
	for i := range k.Body {
		for v := range ir.Walk(k.Body[i : i+1]) {
			order[v] = i
		}
	}
	return order
}

package record

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/ir"
)

// A loop or a branch is one command, and becomes the nodes that [ir.Control] describes. What waits for the command must wait for
// the last of those, so that one takes its place among the items, and the rest go after.

// enclose adds the start and the bodies of the loop or branch at a place, and returns its end.
func (v *Version) enclose(it Item, at int) Item {
	control, first := *it.Node.Control, len(v.Items)
	control.ID = at
	marker := func(kind ir.Kind, after []int) Item {
		c := &Command{Node: ir.Node{Kind: kind, Control: &control}, Kind: it.Kind, What: kind.String(), Where: it.Where}
		return Item{Shared{Command: c}, it.ID, after}
	}
	body := func(start Item, nodes []Item) (all []int) {
		v.Items = append(v.Items, start)
		after := []int{len(v.Items) - 1}
		return append(v.expand(nodes, it.ID, after), after...)
	}
	start := marker(it.Node.Kind, it.After)
	start.Node.Args, start.Allocations = it.Node.Args, it.Allocations
	last := body(start, it.Inner)
	if len(it.Else) > 0 {
		last = body(marker(ir.ElseNode, last), it.Else)
	}
	v.enclosed[at] = [2]int{first, len(v.Items)}
	return marker(ir.EndNode, last)
}

// outlasting returns the allocations that a loop or a branch uses, but for those that it both allocates and frees.
func (v *Version) outlasting(c *ir.Control) []*exec.Allocation {
	if c == nil {
		return nil
	}
	first, end := v.enclosed[c.ID][0], v.enclosed[c.ID][1]
	used := lo.FlatMap(v.Items[first:end], func(it Item, _ int) []*exec.Allocation {
		return lo.Ternary(it.Undeclared, v.Memory, v.usedBy(it))
	})
	return slices.DeleteFunc(lo.Uniq(used), func(a *exec.Allocation) bool {
		l := v.lifetime[a]
		return !slices.Contains(v.Memory, a) || l != nil && first <= min(l.alloc, l.free) && max(l.alloc, l.free) < end
	})
}

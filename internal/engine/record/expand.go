package record

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// expand adds items for the nodes of a graph or sub-graph, and returns where each went. The graph's own
// keep their places; all that they bring with them goes after.
func (v *Version) expand(nodes []Item, id int, after []int) (places []int) {
	first := len(v.Items)
	v.Items = slices.Grow(v.Items, len(nodes))
	for i, n := range nodes {
		n.After = append(lo.Map(n.After, func(j, _ int) int { return first + j }), after...)
		if id >= 0 {
			n.ID = id
		}
		v.Items, places = append(v.Items, n), append(places, first+i)
	}
	for _, at := range places {
		it := v.Items[at]
		before := func(c Command) {
			v.Items = append(v.Items, Item{Shared{Command: &c}, it.ID, it.After})
			it.After = append(slices.Clip(it.After), len(v.Items)-1)
		}
		if len(it.Events) > 0 {
			before(Command{Node: ir.Node{Kind: ir.WaitNode}, What: "wait", Where: it.Where, Events: it.Events})
		}
		if it.Node.Control != nil {
			end := v.enclose(it, at)
			v.Items[at] = end
			continue
		}
		v.steadyLoads(&it, before)
		it.After = append(v.expand(it.Inner, it.ID, it.After), it.After...)
		v.Items[at] = it
	}
	return places
}

// steadyLoads has a scalar copied aside first if the kernel that loads it might also overwrite it.
func (v *Version) steadyLoads(it *Item, before func(Command)) {
	for i, a := range it.Node.Args {
		if a.Kind != ir.LoadArg || !it.mayWrite(it.allocationOf(a)) {
			continue
		}
		from := it.allocationOf(a)
		aside := &exec.Allocation{Device: from.Device, Buffer: &ir.Buffer{Name: from.Buffer.Name + "_loaded", Size: a.Size}}
		v.asides[aside] = true
		before(Command{
			Node: ir.Node{Kind: ir.CopyNode, Size: a.Size, Element: a.Size, Args: []ir.Arg{
				{Kind: ir.PointerArg, Buffer: aside.Buffer}, {Kind: ir.PointerArg, Buffer: a.Buffer, Offset: a.Offset},
			}},
			Kind: CopyKind, What: "load", Where: it.Where, Allocations: []*exec.Allocation{aside, from},
		})
		it.Unshare()
		it.Allocations = append(slices.Clip(it.Allocations), aside)
		it.Node.Args[i].Buffer, it.Node.Args[i].Offset = aside.Buffer, 0
	}
}

// mayWrite reports whether a launch may write an allocation. The answer is part of the version's shape, and so must
// hold whatever an update does: a dynamic pointer, even a null one, may come to point anywhere.
func (it *Item) mayWrite(to *exec.Allocation) bool {
	k := it.Node.Kernel
	if to.Mappable && (k.Opaque != "" || traits.MayAccessUnknownMemory(k)) { // through an address in memory
		return true
	}
	for i, a := range it.Node.Args {
		isPointer := a.Kind == ir.PointerArg || a.Kind == ir.NullArg
		if isPointer && (a.Buffer == to.Buffer || it.Dynamics[i] != nil) &&
			(k.Opaque != "" || k.Any(func(v *ir.Value) bool { return v.Mem == k.Params[i].Mem && v.Op != ir.OpLoad })) {
			return true
		}
	}
	return false
}

// loosen makes each value that a kernel is given dynamic, unless a proof would rest on it.
func (it *Item) loosen() {
	it.Unshare()
	it.Dynamics = lo.Assign(it.Dynamics)
	for i, p := range it.Kernel.Params {
		if a := it.Node.Args[i]; it.Dynamics[i] == nil && a.Kind == ir.ValueArg && !p.AffectsAddresses && Changeable(p, a) == nil {
			it.Dynamics[i] = &Dynamic{}
		}
	}
}

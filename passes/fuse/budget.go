package fuse

import (
	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

// Limits that no device states.
const (
	// codeLimit bounds the operations of a fused kernel; drivers take more than linear time to build one.
	codeLimit = 12000
	// privateLimit bounds the private arrays of one work-item.
	privateLimit = 16 << 10
	// keptLimit bounds those of a whole work-group with barriers, all of which a CPU keeps on one stack.
	keptLimit = 512 << 10
	// smallLaunch is the number of work-items up to which starting a launch costs more than running it.
	smallLaunch = 1 << 18
)

// A cost is what a group takes of the device.
type cost struct {
	code    int
	private int64
	tables  map[*ir.Memory]bool
	// users counts the members that use each buffer, and pointers the buffers that need a parameter.
	users    map[*ir.Buffer]int
	pointers int64
}

// A buffer needs no parameter once a group holds all its users, if it is certain to be internalized.
func (f *fuser) needsPointer(b *ir.Buffer, users int) bool {
	return users > 0 && (users < f.users[b] || !f.temporary[b])
}

// findTemporaries finds the internal buffers whose first user starts by storing just what all then use.
func (f *fuser) findTemporaries(nodes []*ir.Node) {
	shapes := map[*ir.Buffer]string{}
	for _, n := range nodes {
		for _, x := range f.Accesses(n) {
			b := pass.BufferOf(n, x.Mem)
			if b == nil {
				continue
			}
			if _, seen := shapes[b]; !seen {
				shapes[b], f.temporary[b] = x.Shape(), b.Internal && x.Op == ir.OpStore && x.Offset.Known() && x.When.Known()
			}
			f.temporary[b] = f.temporary[b] && shapes[b] == x.Shape() && !x.Ordered()
		}
	}
}

// pointersOf returns the number of pointer parameters of two groups together.
func (f *fuser) pointersOf(large, small *cost) int64 {
	pointers := large.pointers
	for b, users := range small.users {
		if f.needsPointer(b, large.users[b]) {
			pointers--
		}
		if f.needsPointer(b, large.users[b]+users) {
			pointers++
		}
	}
	return pointers
}

func (f *fuser) absorbCost(large, small *cost) {
	large.code, large.private, large.pointers = large.code+small.code, large.private+small.private, f.pointersOf(large, small)
	for b, users := range small.users {
		large.users[b] += users
	}
	for m := range small.tables {
		large.tables[m] = true
	}
}

// fits checks the budgets that do not depend on the layout. Pointers to constant memory are passed as
// global ones, so the device's limit on their number does not apply.
func (f *fuser) fits(large, small *cost) *refusal {
	const pointer = 8
	tables, values := int64(0), int64(pointer) // the zero that hides operands
	for m := range lo.Assign(large.tables, small.tables) {
		if m.Init != nil {
			tables += m.Size
		} else { // a slot, which may need padding before it
			values += pass.RoundUp(m.Size+m.Align-1, pointer)
		}
	}
	switch params := pointer*f.pointersOf(large, small) + values; {
	case params > f.Target.ParamBytes:
		return refuse("too-many-parameters", "together they need %d bytes of parameters, and the device takes %d", params, f.Target.ParamBytes)
	case tables > f.Target.ConstantBytes:
		return refuse("constant-memory", "together they need %d bytes of constant memory, and the device has %d", tables, f.Target.ConstantBytes)
	case large.code+small.code > codeLimit:
		return refuse("code-size", "together they have more than %d operations", codeLimit)
	case min(large.private, small.private) > 0 && large.private+small.private > privateLimit:
		return refuse("private-memory", "together they need more than %d bytes of private memory", privateLimit)
	}
	return nil
}

// fitsLayout checks the other budgets.
func (f *fuser) fitsLayout(l layout, local, private int64) *refusal {
	if local > f.Target.LocalBytes {
		return refuse("local-memory", "one launch would need %d bytes of local memory, and the device has %d", local, f.Target.LocalBytes)
	}
	if kept := private * l.extent.GroupSize(); kept > keptLimit {
		return refuse("private-memory", "a work-group would keep %d bytes of private memory across barriers", kept)
	}
	return nil
}

// pays refuses what is legal and fits, but saves nothing that matters.
func (f *fuser) pays(large, small *group) *refusal {
	if f.Always || min(large.layout.extent.Items(), small.layout.extent.Items()) <= smallLaunch {
		return nil
	}
	for b := range small.cost.users {
		if large.cost.users[b] > 0 {
			return nil
		}
	}
	return refuse("no-gain", "they share no buffer, and both are so large that a launch costs nothing beside them")
}

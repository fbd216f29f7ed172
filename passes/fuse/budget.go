package fuse

import (
	"unique"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// needs are what a group takes of the device.
type needs struct {
	code, barriers int
	private        int64
	width          int64
	// tables holds its tables and slots, which take these bytes of constant memory and of parameters.
	tables            map[*ir.Memory]bool
	constants, values int64
	// users counts the members that use each buffer, and pointers the buffers that need a parameter.
	users    map[*ir.Buffer]int
	pointers int64
	// subGroups is what the members ask of those.
	subGroups traits.SubGroups
}

func (f *fuser) needsOf(n *ir.Node) needs {
	facts := f.factsOf(n)
	c := needs{code: facts.code, barriers: facts.barrierCode, private: facts.private, width: facts.width, tables: map[*ir.Memory]bool{}, users: map[*ir.Buffer]int{}}
	c.subGroups = f.SubGroupsOf(n.Kernel)
	for _, m := range facts.tables {
		c.tables[m] = true
	}
	for i, a := range n.Args {
		if a.Slot == abi.Varies { // it can still become a constant
			delete(c.tables, n.Kernel.Params[i].Mem)
		}
		if a.Buffer == nil {
			continue
		}
		c.users[a.Buffer] = 1
		if f.needsPointer(a.Buffer, 1) {
			c.pointers++
		}
	}
	c.constants, c.values = new(needs).withTables(&c)
	return c
}

// withTables returns the bytes of constant memory, and of parameters other than pointers, of two groups together.
func (c *needs) withTables(small *needs) (constants, values int64) {
	constants, values = c.constants, c.values
	for m := range small.tables {
		switch {
		case c.tables[m]:
		case m.Init != nil:
			constants += m.Size
		default:
			values += abi.SlotBytes(m)
		}
	}
	return constants, values
}

// A buffer needs no parameter once a group holds all its users, if it is certain to be internalized.
func (f *fuser) needsPointer(b *ir.Buffer, users int) bool {
	return users > 0 && (users < f.users[b] || !f.temporary[b])
}

// findTemporaries finds the internal buffers whose first user starts by storing just what all then use.
func (f *fuser) findTemporaries(nodes []*ir.Node) {
	shapes := map[*ir.Buffer]unique.Handle[string]{}
	for _, n := range nodes {
		for _, x := range f.Accesses(n) {
			b := abi.BufferOf(n, x.Mem)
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
func (f *fuser) pointersOf(large, small *needs) int64 {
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

func (f *fuser) absorbNeeds(large, small *needs) {
	large.code, large.private, large.pointers = large.code+small.code, large.private+small.private, f.pointersOf(large, small)
	large.barriers += small.barriers
	large.width = max(large.width, small.width)
	large.subGroups = large.subGroups.With(small.subGroups)
	large.constants, large.values = large.withTables(small)
	for b, users := range small.users {
		large.users[b] += users
	}
	for m := range small.tables {
		large.tables[m] = true
	}
}

// fits checks the budgets that do not depend on the layout. Pointers to constant memory are passed as
// global ones, so the device's limit on their number does not apply.
func (f *fuser) fits(large, small *needs) *remark.Reason {
	tables, values := large.withTables(small)
	mostCode := cost.CodeLimit(max(large.width, small.width))
	// One more word is the zero that hides operands.
	switch params := abi.PointerBytes*(f.pointersOf(large, small)+1) + values; {
	case !large.subGroups.Suits(small.subGroups):
		return remark.SubGroupsDiffer.With()
	case params > f.Target.ParamBytes:
		return remark.TooManyParameters.With(params, f.Target.ParamBytes)
	case tables > f.Target.ConstantBytes:
		return remark.ConstantMemory.With(tables, f.Target.ConstantBytes)
	case large.code+small.code > mostCode:
		return remark.CodeSize.With(mostCode)
	case min(large.barriers, small.barriers) > 0 && large.barriers+small.barriers > cost.BarrierLimit(f.Target):
		return remark.ManyBarriers.With(cost.BarrierLimit(f.Target))
	case min(large.private, small.private) > 0 && large.private+small.private > cost.PrivateBytes:
		return remark.PrivateMemory.With(cost.PrivateBytes)
	}
	return nil
}

// fitsLayout checks the other budgets.
func (f *fuser) fitsLayout(l layout, local, private int64) *remark.Reason {
	if local > f.Target.LocalBytes {
		return remark.LocalMemory.With(local, f.Target.LocalBytes)
	}
	if kept := private * l.extent.GroupSize(); kept > cost.StackBytes {
		return remark.PrivateMemoryOfGroup.With(kept)
	}
	return nil
}

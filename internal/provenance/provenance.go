// Package provenance finds which memory each pointer of a kernel points into.
//
// A pointer is an integer that descends from the address of some memory: the address itself, a choice between
// pointers, or a pointer moved by a number. That last step holds only if the number owes nothing to an address:
//
//	p = a + 4*i      points into a
//	d = b - a        is no pointer, and is tainted: it depends on where a and b lie
//	q = a + d        may point anywhere; here it is b
//	e = p - a        is 4*i wherever a lies, and so is clean
//
// Taint follows operands, guards, the exits of loops, and memory: a load is as tainted as anything that the
// kernel may store where it reads. All is clean at first, and the body is walked until nothing changes.
package provenance

import (
	"slices"

	"github.com/fusec/fusec/ir"
)

// An Origin says what an I64 may point into.
type Origin struct {
	Memories []*ir.Memory
	Null     bool
	other    bool // it may also be a number, or a pointer that was loaded from memory
}

// IsPointer reports whether the value is null, or points into one of the Memories.
func (o Origin) IsPointer() bool { return len(o.Memories) > 0 && !o.other }

func (o Origin) with(p Origin) Origin {
	for _, m := range p.Memories {
		if !slices.Contains(o.Memories, m) {
			o.Memories = append(slices.Clip(o.Memories), m)
		}
	}
	return Origin{o.Memories, o.Null || p.Null, o.other || p.other}
}

// A taint says how much a value tells of where memory lies.
type taint uint8

const (
	clean taint = iota
	// compared is whether two pointers are equal, which gives no distance unless a loop counts up to it.
	compared
	tainted
)

// A region is memory that shares no byte with another region: one object, or all in a space that may overlap.
type region struct {
	object *ir.Memory
	space  ir.Space
}

func regionOf(m *ir.Memory) region {
	if m.Size == 0 {
		return region{space: m.Space}
	}
	return region{m, m.Space}
}

// A Table holds the origins of the values of one kernel.
type Table struct {
	origins map[*ir.Value]Origin
	taints  map[*ir.Value]taint
	// The most that is stored in each region, at addresses that are not known, and anywhere at all.
	stored    map[region]taint
	wild, any taint
	changed   bool
}

// Find returns the table of a kernel.
func Find(k *ir.Kernel) *Table {
	t := &Table{origins: map[*ir.Value]Origin{}, taints: map[*ir.Value]taint{}, stored: map[region]taint{}, changed: true}
	for t.changed {
		t.changed = false
		for v := range ir.Walk(k.Body) {
			t.visit(v)
		}
	}
	return t
}

func (t *Table) visit(v *ir.Value) {
	if v.Type == ir.I64 {
		old := t.origins[v]
		now := old.with(t.origin(v))
		t.changed = t.changed || len(now.Memories) != len(old.Memories) || now.Null != old.Null || now.other != old.other
		t.origins[v] = now
	}
	if level := t.taint(v); level > t.taints[v] {
		t.taints[v], t.changed = level, true
	}
	if level := t.written(v); level > clean {
		t.store(v, level)
	}
}

// Of returns the origin of an I64.
func (t *Table) Of(v *ir.Value) Origin { return t.origins[v] }

// Base returns the operand of an add, a subtraction or a mask that is the pointer, or -1.
func (t *Table) Base(v *ir.Value) int {
	switch x, y := v.Args[0], v.Args[1]; {
	case v.Op == ir.OpAdd && t.moves(y, x):
		return 1
	case !t.moves(x, y):
	case v.Op == ir.OpAdd, v.Op == ir.OpAnd && y.Op == ir.OpConst && y.Int < 0, v.Op == ir.OpSub && plainNumber(y):
		return 0
	}
	return -1
}

// plainNumber reports whether v cannot be a pointer from memory, which would make a subtraction a distance.
func plainNumber(v *ir.Value) bool {
	if v.Op == ir.OpAdd || v.Op == ir.OpSub {
		return v.Args[1].Op == ir.OpConst && plainNumber(v.Args[0])
	}
	return v.Op.Pure() && v.Op != ir.OpSelect && v.Op != ir.OpPart && v.Op != ir.OpPack
}

// moves reports whether one value may be a pointer, and another is a number that keeps it in its memory.
func (t *Table) moves(pointer, number *ir.Value) bool {
	return len(t.origins[pointer].Memories) > 0 && t.taints[number] < tainted
}

// Relates reports whether v compares or subtracts two pointers into the same memory.
func (t *Table) Relates(v *ir.Value) bool {
	if v.Op != ir.OpEq && v.Op != ir.OpLtU && v.Op != ir.OpLtS && v.Op != ir.OpSub {
		return false
	}
	both := t.origins[v.Args[0]].with(t.origins[v.Args[1]])
	return both.IsPointer() && len(both.Memories) == 1 && !both.Null
}

func (t *Table) origin(v *ir.Value) Origin {
	switch v.Op {
	case ir.OpAddr:
		return Origin{Memories: []*ir.Memory{v.Mem}}
	case ir.OpConst:
		return Origin{Null: v.Int == 0, other: v.Int != 0}
	case ir.OpSelect:
		return t.origins[v.Args[1]].with(t.origins[v.Args[2]])
	case ir.OpPhi:
		return t.origins[v.Args[0]].with(t.origins[v.Args[1]])
	case ir.OpResult:
		// A pointer that is stepped until it meets another has left its memory.
		return t.origins[v.Args[1]].with(Origin{other: t.seeks(v.Args[0])})
	case ir.OpAdd, ir.OpSub, ir.OpAnd:
		if i := t.Base(v); i >= 0 {
			return t.origins[v.Args[i]]
		}
	}
	return Origin{other: true}
}

// seeks reports whether the trips of a loop depend on where memory lies.
func (t *Table) seeks(loop *ir.Value) bool { return t.taints[loop.Args[0]] > clean }

func (t *Table) taint(v *ir.Value) taint {
	switch {
	case v.Op == ir.OpAddr, v.Op == ir.OpResult && t.seeks(v.Args[0]):
		return tainted
	case v.Op.IsAccess():
		return t.loaded(v)
	case t.Relates(v), t.misalignment(v):
		return clean
	case v.Op == ir.OpEq && t.origins[v.Args[0]].IsPointer():
		if y := v.Args[1]; y.Op == ir.OpConst && y.Int == 0 {
			return clean
		} else if t.origins[y].IsPointer() {
			return compared
		}
	}
	return t.most(v.Args)
}

func (t *Table) most(values []*ir.Value) (level taint) {
	for _, v := range values {
		level = max(level, t.taints[v])
	}
	return level
}

// widestAlignment is that of OpenCL's largest type, and so of every buffer.
const widestAlignment = 128

// misalignment reports whether v is a pointer's low bits, which are too few to lead to other memory.
func (t *Table) misalignment(v *ir.Value) bool {
	if v.Op != ir.OpAnd && v.Op != ir.OpRemU || v.Args[1].Op != ir.OpConst {
		return false
	}
	x, n := v.Args[0], v.Args[1].Int
	if x.Op == ir.OpSub && x.Args[0].Op == ir.OpConst { // the way up to the next multiple
		x = x.Args[1]
	}
	if x.Op == ir.OpTrunc {
		x = x.Args[0]
	}
	if v.Op == ir.OpRemU {
		return t.origins[x].IsPointer() && n > 0 && widestAlignment%n == 0
	}
	return t.origins[x].IsPointer() && n >= 0 && n < widestAlignment
}

// targets returns the memories that an access may touch, or nil if they are not known.
func (t *Table) targets(v *ir.Value) []*ir.Memory {
	if v.Mem != nil {
		return []*ir.Memory{v.Mem}
	}
	if o := t.origins[v.Args[0]]; o.IsPointer() {
		return o.Memories
	}
	return nil
}

func (t *Table) loaded(v *ir.Value) taint {
	if v.Op == ir.OpStore {
		return clean
	}
	memories := t.targets(v)
	if memories == nil {
		return t.any
	}
	level := t.wild
	for _, m := range memories {
		level = max(level, t.stored[regionOf(m)])
	}
	return level
}

// written returns the taint of what v puts in memory.
func (t *Table) written(v *ir.Value) taint {
	if v.Op != ir.OpStore && v.Op != ir.OpAtomic {
		return clean
	}
	return max(t.most(v.Args[1:]), t.taints[v.Guard])
}

func (t *Table) store(v *ir.Value, level taint) {
	raise := func(old taint) taint {
		t.changed = t.changed || level > old
		return max(old, level)
	}
	t.any = raise(t.any)
	memories := t.targets(v)
	if memories == nil {
		t.wild = raise(t.wild)
	}
	for _, m := range memories {
		t.stored[regionOf(m)] = raise(t.stored[regionOf(m)])
	}
}

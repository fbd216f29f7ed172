package fusec

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// An item is a command with its edges. It does the work of the graph's node id, or part of that.
type item struct {
	sharedCommand
	id    int
	after []int
}

func (it item) fault(err error) error {
	return &NodeError{Node: it.id, Place: it.where, What: it.what, Err: err}
}

// A version is what an executable does at one time. It is never changed once it is in use.
// Two with the same key have the same plan, whatever their allocations and the values of their slots.
type version struct {
	device *Device
	// nodes are as the graph had them, and items are those with sub-graphs and outside events spelled out.
	nodes, items []item
	scratch      map[*allocation][][2]int64
	// fixed holds the allocations that items name themselves, in the order of their first use.
	fixed  []*allocation
	slots  []slot
	slotOf map[slotKey]int
	values []assignment
	shape  [sha256.Size]byte
	// Found by prepare:
	named    []*allocation
	exposed  []bool
	lifetime map[*allocation]*lifetime
}

// A slot is the value of a Dynamic, as parameters of one type take it.
type slot struct {
	dynamic    *dynamic
	param      param // it steers if any of those parameters does
	user       item
	arg        ir.Arg
	allocation *allocation
}

type slotKey struct {
	dynamic *dynamic
	program *Program // which gives meaning to the type's name, unless that is built in
	typ     string
}

func (it item) slotKey(i int) slotKey {
	p := it.kernel.params[i]
	if p.resolved.Name != "" {
		return slotKey{dynamic: it.dynamics[i], typ: p.resolved.Name}
	}
	return slotKey{it.dynamics[i], it.kernel.program, p.Space.String() + p.Type}
}

// newVersion spells out some nodes. The device is locked.
func newVersion(d *Device, nodes []item, scratch map[*allocation][][2]int64, set settings) *version {
	v := &version{device: d, nodes: nodes, scratch: maps.Clone(scratch), slotOf: map[slotKey]int{}}
	v.expand(nodes, -1, nil)
	for _, id := range set.observed {
		signal := Command{node: ir.Node{Kind: ir.SignalNode}, what: "event", where: nodes[id].where}
		v.items = append(v.items, item{sharedCommand{Command: &signal}, id, []int{id}})
	}
	var shape []byte
	digest := sha256.New()
	numbers := map[*allocation]int{}
	number := func(a *allocation) int {
		if _, ok := numbers[a]; !ok {
			numbers[a], v.fixed = len(v.fixed), append(v.fixed, a)
		}
		return numbers[a]
	}
	for n := range v.items {
		it := &v.items[n]
		if set.updatable && it.kernel != nil {
			it.loosen()
		}
		code := fmt.Sprintf("%p", it.kernel)
		if it.kernel == nil && it.node.Kernel != nil {
			code = it.node.Kernel.String()
		}
		shape = fmt.Appendf(shape[:0], "\n%s %d %s %v %d %d %v %t", it.kind, it.node.Kind, code, it.node.Range, it.node.Size, it.node.Element, it.after, it.undeclared)
		for i, a := range it.node.Args {
			switch {
			case it.dynamics[i] != nil:
				shape = fmt.Appendf(shape, " slot %d", v.slotFor(*it, i))
			case a.Buffer != nil:
				shape = fmt.Appendf(shape, " %d %d+%d", a.Kind, number(it.allocationOf(a)), a.Offset)
			default:
				shape = fmt.Appendf(shape, " %d %x %d", a.Kind, it.arg(i).Bytes, a.Size)
			}
		}
		if it.kind == AllocKind || it.kind == FreeKind {
			shape = fmt.Appendf(shape, " %d", number(it.allocations[0]))
		}
		digest.Write(shape)
	}
	v.shape = [sha256.Size]byte(digest.Sum(nil))
	return v
}

// expand adds items for the nodes of a graph or sub-graph, and returns where each went. The graph's own
// keep their places; all that they bring with them goes after.
func (v *version) expand(nodes []item, id int, after []int) (places []int) {
	first := len(v.items)
	v.items = slices.Grow(v.items, len(nodes))
	for i, n := range nodes {
		n.after = append(lo.Map(n.after, func(j, _ int) int { return first + j }), after...)
		if id >= 0 {
			n.id = id
		}
		v.items, places = append(v.items, n), append(places, first+i)
	}
	for _, at := range places {
		it := v.items[at]
		before := func(c Command) {
			v.items = append(v.items, item{sharedCommand{Command: &c}, it.id, it.after})
			it.after = append(slices.Clip(it.after), len(v.items)-1)
		}
		if len(it.events) > 0 {
			before(Command{node: ir.Node{Kind: ir.WaitNode}, what: "wait", where: it.where, events: it.events})
		}
		it.steadyLoads(before)
		it.after = append(v.expand(it.inner, it.id, it.after), it.after...)
		v.items[at] = it
	}
	return places
}

// steadyLoads has a scalar copied aside first if the kernel that loads it might also overwrite it.
func (it *item) steadyLoads(before func(Command)) {
	for i, a := range it.node.Args {
		if a.Kind != ir.LoadArg || !it.mayWrite(it.allocationOf(a)) {
			continue
		}
		from := it.allocationOf(a)
		aside := &allocation{device: from.device, aside: true, buffer: &ir.Buffer{Name: from.buffer.Name + "_loaded", Size: a.Size}}
		before(Command{
			node: ir.Node{Kind: ir.CopyNode, Size: a.Size, Element: a.Size, Args: []ir.Arg{
				{Kind: ir.PointerArg, Buffer: aside.buffer}, {Kind: ir.PointerArg, Buffer: a.Buffer, Offset: a.Offset},
			}},
			kind: CopyKind, what: "load", where: it.where, allocations: []*allocation{aside, from},
		})
		it.unshare()
		it.allocations = append(slices.Clip(it.allocations), aside)
		it.node.Args[i].Buffer, it.node.Args[i].Offset = aside.buffer, 0
	}
}

// mayWrite reports whether a launch may write an allocation. The answer is part of the version's shape, and so must
// hold whatever an update does: a dynamic pointer, even a null one, may come to point anywhere.
func (it *item) mayWrite(to *allocation) bool {
	k := it.node.Kernel
	if to.mappable && (k.Opaque != "" || traits.MayAccessUnknownMemory(k)) { // through an address in memory
		return true
	}
	for i, a := range it.node.Args {
		isPointer := a.Kind == ir.PointerArg || a.Kind == ir.NullArg
		if isPointer && (a.Buffer == to.buffer || it.dynamics[i] != nil) &&
			(k.Opaque != "" || k.Any(func(v *ir.Value) bool { return v.Mem == k.Params[i].Mem && v.Op != ir.OpLoad })) {
			return true
		}
	}
	return false
}

// loosen makes each value that a kernel is given dynamic, unless a proof would rest on it.
func (it *item) loosen() {
	it.unshare()
	it.dynamics = lo.Assign(it.dynamics)
	for i, p := range it.kernel.params {
		if a := it.node.Args[i]; it.dynamics[i] == nil && a.Kind == ir.ValueArg && !p.steers && changeable(p, a) == nil {
			it.dynamics[i] = &dynamic{}
		}
	}
}

func (it item) allocationOf(a ir.Arg) *allocation {
	found, _ := lo.Find(it.allocations, func(candidate *allocation) bool { return candidate.buffer == a.Buffer })
	return found
}

func (v *version) slotFor(it item, i int) int {
	key, a := it.slotKey(i), it.node.Args[i]
	if _, ok := v.slotOf[key]; !ok {
		v.slotOf[key], v.slots = len(v.slots), append(v.slots, slot{key.dynamic, it.kernel.params[i], it, a, it.allocationOf(a)})
	}
	s := &v.slots[v.slotOf[key]]
	s.param.steers = s.param.steers || it.kernel.params[i].steers
	return v.slotOf[key]
}

// argument returns an argument of an item as it is now, and the allocation that it points into.
func (v *version) argument(it item, i int) (ir.Arg, *allocation) {
	if it.dynamics[i] == nil {
		return it.arg(i), it.allocationOf(it.node.Args[i])
	}
	n := v.slotOf[it.slotKey(i)]
	s := v.slots[n]
	if s.arg.Kind == ir.ValueArg && !s.param.steers {
		s.arg.Slot = n + 1
	}
	return s.arg, s.allocation
}

// usedBy returns the allocations that an item now names.
func (v *version) usedBy(it item) []*allocation {
	if it.dynamics == nil {
		return lo.Uniq(it.allocations)
	}
	return lo.Uniq(lo.Compact(lo.Times(len(it.node.Args), func(i int) *allocation {
		_, a := v.argument(it, i)
		return a
	})))
}

// loneVersion returns the version of one command that runs by itself. The device is locked.
func loneVersion(d *Device, c Command) (*version, error) {
	if err := c.check(d); err != nil {
		return nil, err
	}
	if c.kind == FreeKind { // its memory was allocated by an earlier command
		if err := c.allocations[0].exists(false); err != nil {
			return nil, c.fault(err)
		}
		c.kind, c.allocations = EmptyKind, nil
	}
	v := newVersion(d, []item{{sharedCommand: sharedCommand{Command: &c}, id: -1}}, nil, settings{})
	v.prepare()
	var err error
	v.lifetime, err = v.lifetimes()
	return v, err
}

// A planKey holds all that a plan rests on.
type planKey struct {
	shape [sha256.Size]byte
	rest  string
}

// prepare numbers the allocations, and returns the version's key. The device is locked.
func (v *version) prepare() planKey {
	key := make([]byte, 0, 64)
	put := func(numbers ...int64) {
		for _, n := range numbers {
			key = binary.AppendVarint(key, n)
		}
	}
	v.named = slices.Clip(v.fixed)
	for _, s := range v.slots {
		if put(int64(s.arg.Kind), s.arg.Offset); s.param.steers {
			key = append(key, s.arg.Bytes...)
		}
		if s.allocation != nil {
			if !slices.Contains(v.named, s.allocation) {
				v.named = append(v.named, s.allocation)
			}
			put(int64(slices.Index(v.named, s.allocation)))
		}
	}
	v.exposed = make([]bool, len(v.named))
	for i, a := range v.named {
		v.exposed[i] = a.exposed()
		for _, flag := range []bool{a.buffer.Internal, a.buffer.NoInit, a.byNode, a.mappable, v.exposed[i]} {
			key = append(key, lo.Ternary[byte](flag, 1, 0))
		}
		put(a.buffer.Size, int64(a.buffer.Scope), int64(len(v.scratch[a])))
		for _, r := range v.scratch[a] {
			put(r[:]...)
		}
	}
	return planKey{v.shape, string(key)}
}

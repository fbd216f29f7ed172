package record

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/program"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
)

// A Version is what an executable does at one time. It is never changed once it is in use.
// Two with the same key have the same plan, whatever their allocations and the values of their slots.
type Version struct {
	device *exec.Device
	// Nodes are as the graph had them, and Items are those with sub-graphs and outside events spelled out.
	Nodes, Items []Item
	scratch      Ranges
	options      Options
	// asides holds the copies that fusec itself makes, and needs only during a run.
	asides map[*exec.Allocation]bool
	// enclosed has the first item in each loop or branch, and the one after its last, by its [ir.Control.ID].
	enclosed map[int][2]int
	// fixed holds the allocations that items name themselves, in the order of their first use.
	fixed  []*exec.Allocation
	slots  []slot
	slotOf map[slotKey]int
	values []Assignment
	shape  [sha256.Size]byte
	sizing
	// changedSizes has those that updates have set. Sizes has the value of each parameter, and extents those of items, by their places.
	changedSizes map[*sizes.Parameter]int64
	Sizes        []int64
	extents      map[int]extent
	// Memory numbers all the allocations. It and the rest are found by Prepare and CheckLifetimes.
	Memory   []*exec.Allocation
	exposed  []bool
	lifetime map[*exec.Allocation]*lifetime
}

// A slot is the value of a Dynamic, as parameters of one type take it.
type slot struct {
	dynamic    *Dynamic
	param      program.Param // it affects addresses if any of those parameters does
	user       Item
	arg        ir.Arg
	allocation *exec.Allocation
}

type slotKey struct {
	dynamic *Dynamic
	program *program.Program // which gives meaning to the type's name, unless that is built in
	typ     string
}

func (it Item) slotKey(i int) slotKey {
	p := it.Kernel.Params[i]
	if p.Resolved.Name != "" {
		return slotKey{dynamic: it.Dynamics[i], typ: p.Resolved.Name}
	}
	return slotKey{it.Dynamics[i], it.Kernel.Program, p.Space.String() + p.Type}
}

// Ranges holds the ranges of bytes that are internal to a graph, each a start and an end.
type Ranges map[*exec.Allocation][][2]int64

// Options change what a version has.
type Options struct {
	// Updatable makes values dynamic, unless a proof would rest on them.
	Updatable bool
	// Observed has the IDs of the nodes that get a signal.
	Observed []int
}

// NewVersion expands some nodes. The device is locked.
func NewVersion(d *exec.Device, nodes []Item, scratch Ranges, opts Options) *Version {
	v := &Version{device: d, Nodes: nodes, options: opts, asides: map[*exec.Allocation]bool{}, scratch: maps.Clone(scratch), slotOf: map[slotKey]int{}}
	v.enclosed, v.exprs = map[int][2]int{}, map[*sizes.Formula]*sizes.Expr{}
	v.expand(nodes, -1, nil)
	for _, id := range opts.Observed {
		signal := Command{Node: ir.Node{Kind: ir.SignalNode}, What: "event", Where: nodes[id].Where}
		v.Items = append(v.Items, Item{Shared{Command: &signal}, id, []int{id}})
	}
	var shape []byte
	digest := sha256.New()
	numbers := map[*exec.Allocation]int{}
	number := func(a *exec.Allocation) int {
		if _, ok := numbers[a]; !ok {
			numbers[a], v.fixed = len(v.fixed), append(v.fixed, a)
		}
		return numbers[a]
	}
	for n := range v.Items {
		it := &v.Items[n]
		if opts.Updatable && it.Kernel != nil {
			it.loosen()
		}
		code := fmt.Sprintf("%p", it.Kernel)
		if it.Kernel == nil && it.Node.Kernel != nil {
			code = it.Node.Kernel.String()
		}
		shape = fmt.Appendf(shape[:0], "\n%s %d %s %v %d %d %v %t", it.Kind, it.Node.Kind, code, it.Node.Range, it.Node.Size, it.Node.Element, it.After, it.Undeclared)
		for i, a := range it.Node.Args {
			switch {
			case it.Dynamics[i] != nil:
				shape = fmt.Appendf(shape, " slot %d", v.slotFor(*it, i))
			case a.Buffer != nil:
				shape = fmt.Appendf(shape, " %d %d+%d", a.Kind, number(it.allocationOf(a)), a.Offset)
			default:
				shape = fmt.Appendf(shape, " %d %x %d", a.Kind, it.arg(i).Bytes, a.Size)
			}
		}
		if c := it.Node.Control; c != nil {
			shape = fmt.Append(shape, *c, lo.FirstOrEmpty(it.Node.Args).Size)
		}
		if it.Kind == AllocKind || it.Kind == FreeKind {
			shape = fmt.Appendf(shape, " %d", number(it.Allocations[0]))
		}
		shape = v.noteSizes(n, shape)
		digest.Write(shape)
	}
	v.shape = [sha256.Size]byte(digest.Sum(nil))
	_ = v.Resize() // each command has been checked at the first sizes
	return v
}

func (v *Version) slotFor(it Item, i int) int {
	key, a := it.slotKey(i), it.Node.Args[i]
	if _, ok := v.slotOf[key]; !ok {
		v.slotOf[key], v.slots = len(v.slots), append(v.slots, slot{key.dynamic, it.Kernel.Params[i], it, a, it.allocationOf(a)})
	}
	s := &v.slots[v.slotOf[key]]
	s.param.AffectsAddresses = s.param.AffectsAddresses || it.Kernel.Params[i].AffectsAddresses
	return v.slotOf[key]
}

// argument returns an argument of an item as it is now, and the allocation that it points into. For a range of sizes, what
// follows those keeps its slot even if a proof rests on it.
func (v *Version) argument(it Item, i int, forRange bool) (ir.Arg, *exec.Allocation) {
	if it.Dynamics[i] == nil {
		return it.arg(i), it.allocationOf(it.Node.Args[i])
	}
	n := v.slotOf[it.slotKey(i)]
	s := v.slots[n]
	if s.arg.Kind == ir.ValueArg && (!s.param.AffectsAddresses || forRange && v.symbolic(s)) {
		s.arg.Slot = n + 1
	}
	return s.arg, s.allocation
}

// usedBy returns the allocations that an item now names.
func (v *Version) usedBy(it Item) []*exec.Allocation {
	if it.Dynamics == nil {
		return lo.Uniq(it.Allocations)
	}
	return lo.Uniq(lo.Compact(lo.Times(len(it.Node.Args), func(i int) *exec.Allocation {
		_, a := v.argument(it, i, false)
		return a
	})))
}

func (it Item) allocationOf(a ir.Arg) *exec.Allocation {
	found, _ := lo.Find(it.Allocations, func(candidate *exec.Allocation) bool { return candidate.Buffer == a.Buffer })
	return found
}

// Eager returns the version of one command that runs by itself. The device is locked.
func Eager(d *exec.Device, c Command) (*Version, error) {
	if err := c.Check(d); err != nil {
		return nil, err
	}
	if c.Kind == FreeKind { // its memory was allocated by an earlier command
		if err := c.Allocations[0].Exists(false); err != nil {
			return nil, c.Fault(err)
		}
		c.Kind, c.Allocations = EmptyKind, nil
	}
	if i := slices.IndexFunc(c.Allocations, func(a *exec.Allocation) bool { return a.Follows != nil }); i >= 0 {
		return nil, c.Fault(c.Allocations[i].Exists(false))
	}
	v := NewVersion(d, []Item{{Shared: Shared{Command: &c}, ID: -1}}, nil, Options{})
	v.Prepare()
	return v, v.CheckLifetimes()
}

// A Key holds all that a plan rests on.
type Key struct {
	shape [sha256.Size]byte
	rest  string
	sizes string
}

// Family returns what is equal for keys that differ only in sizes.
func (k Key) Family() Key { return Key{shape: k.shape, rest: k.rest} }

// Prepare numbers the allocations, and returns the version's key. The device is locked.
func (v *Version) Prepare() Key {
	key := make([]byte, 0, 64)
	put := func(numbers ...int64) {
		for _, n := range numbers {
			key = binary.AppendVarint(key, n)
		}
	}
	v.Memory = slices.Clip(v.fixed)
	for _, s := range v.slots {
		put(int64(s.arg.Kind), s.arg.Offset)
		if s.param.AffectsAddresses && !v.symbolic(s) {
			key = append(key, s.arg.Bytes...)
		}
		if s.allocation != nil {
			if !slices.Contains(v.Memory, s.allocation) {
				v.Memory = append(v.Memory, s.allocation)
			}
			put(int64(slices.Index(v.Memory, s.allocation)))
		}
	}
	v.exposed = make([]bool, len(v.Memory))
	for i, a := range v.Memory {
		v.exposed[i] = a.Exposed()
		for _, flag := range []bool{a.Buffer.Internal, a.Buffer.NoInit, a.ByNode, a.Mappable, v.exposed[i]} {
			key = append(key, lo.Ternary[byte](flag, 1, 0))
		}
		put(a.Buffer.Size, int64(a.Buffer.Scope), int64(len(v.scratch[a])))
		for _, r := range v.scratch[a] {
			put(r[:]...)
		}
	}
	for _, at := range v.items {
		r := v.extents[at].Range
		put(r.Local[0], r.Local[1], r.Local[2], lo.Ternary[int64](r.Uniform(), 1, 0))
	}
	family := len(key)
	put(v.Sizes...)
	return Key{v.shape, string(key[:family]), string(key[family:])}
}

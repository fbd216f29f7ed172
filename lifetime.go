package fusec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fusec/fusec/ir"
)

// AllocNode returns memory, and the command that allocates it. The pointer can be used in commands at once,
// if they are ordered after that one. If a [FreeNode] frees it in the same graph, it is internal, has no
// first contents, and may share memory with others. If not, it can be read after a run, and is the caller's to free.
func AllocNode[T any](d *Device, count int, opts ...AllocOption) (Ptr[T], Command) {
	c := newCommand(AllocKind)
	a, err := describe[T](d, count, opts)
	if c.err = err; err != nil {
		return Ptr[T]{}, c
	}
	a.byNode, c.allocations = true, []*allocation{a}
	return Ptr[T]{pointer{allocation: a}}, c
}

// FreeNode returns the command that frees memory of an [AllocNode]. Every use must be ordered before it.
func FreeNode[T any](p Ptr[T]) Command {
	c := newCommand(FreeKind)
	if a := p.at.allocation; a == nil || !a.byNode {
		c.err = errors.New("only memory that a node allocates can be freed by one")
	} else {
		c.allocations = []*allocation{a}
	}
	return c
}

// exists fails for memory that a node has not yet allocated, or, for the host, whose run has not ended.
// The device is locked.
func (a *allocation) exists(toHost bool) error {
	switch {
	case !a.byNode || a.freed:
	case a.made == nil:
		return invalid("%s does not exist until the node that allocates it has run, nor after one has freed it", a.buffer.Name)
	case toHost && !a.made.done():
		return invalid("%s is in use by the run that allocates it; wait for that first", a.buffer.Name)
	}
	return nil
}

// A lifetime is the items that allocate, use and free one allocation.
type lifetime struct {
	alloc, free int // -1 if there is none
	uses        []int
}

// lifetimes checks the uses of memory that nodes allocate. The device is locked.
func (v *version) lifetimes() (map[*allocation]*lifetime, error) {
	all, order := map[*allocation]*lifetime{}, []*allocation{}
	for i, it := range v.items {
		for _, a := range v.usedBy(it) {
			if !a.byNode {
				continue
			}
			if all[a] == nil {
				all[a], order = &lifetime{alloc: -1, free: -1}, append(order, a)
			}
			switch l := all[a]; {
			case it.kind == AllocKind && l.alloc < 0:
				l.alloc = i
			case it.kind == FreeKind && l.free < 0:
				l.free = i
			case it.kind == AllocKind || it.kind == FreeKind:
				return nil, it.fault(invalid("it is the second such node for %s", a.buffer.Name))
			default:
				l.uses = append(l.uses, i)
			}
		}
	}
	followers := make([][]int, len(v.items))
	for i := 0; order != nil && i < len(v.items); i++ {
		for _, j := range v.items[i].after {
			followers[j] = append(followers[j], i)
		}
	}
	for _, a := range order {
		if err := v.checkLifetime(a, all[a], followers); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (v *version) checkLifetime(a *allocation, l *lifetime, followers [][]int) error {
	switch {
	case l.alloc < 0 && l.free >= 0:
		return v.items[l.free].fault(invalid("%s is not allocated in this graph", a.buffer.Name))
	case l.alloc < 0:
		if err := a.exists(false); err != nil {
			return v.items[l.uses[0]].fault(err)
		}
		return nil
	}
	// unreached returns an item that cannot be reached from another, or -1.
	unreached := func(from int, wanted []int, next func(int) []int) int {
		seen := map[int]bool{}
		for work := []int{from}; len(work) > 0 && len(wanted) > 0; work = work[1:] {
			if i := work[0]; !seen[i] {
				seen[i], work, wanted = true, append(work, next(i)...), slices.DeleteFunc(wanted, func(j int) bool { return i == j })
			}
		}
		return append(wanted, -1)[0]
	}
	if i := unreached(l.alloc, slices.Clone(l.uses), func(i int) []int { return followers[i] }); i >= 0 {
		return v.items[i].fault(invalid("it uses %s, and is not ordered after the node that allocates it", a.buffer.Name))
	}
	if l.free >= 0 {
		if i := unreached(l.free, append(slices.Clone(l.uses), l.alloc), func(i int) []int { return v.items[i].after }); i >= 0 {
			return v.items[i].fault(invalid("it uses %s, and is not ordered before the node that frees it", a.buffer.Name))
		}
	}
	return nil
}

// A pool is memory that transient buffers take turns in.
type pool struct {
	size     int64
	mappable bool
	// last holds where the latest of those buffers is used.
	last []position
}

// A position is a stage of a plan, and a step of it.
type position struct{ stage, step int }

// sharePools gives each transient buffer that is still used a pool: one whose last buffer is certainly done
// with by then, if there is one.
func (p *planner) sharePools() {
	uses, order := map[int][]position{}, []int{}
	for s, st := range p.stages {
		for i, l := range st.launches {
			for _, a := range l.args {
				if a.buffer >= 0 && p.buffers[a.buffer].transient {
					if uses[a.buffer] == nil {
						order = append(order, a.buffer)
					}
					uses[a.buffer] = append(uses[a.buffer], position{s, i})
				}
			}
		}
	}
	for _, index := range order {
		b := &p.buffers[index]
		b.pool = -1
		for i, candidate := range p.pools {
			if candidate.mappable == b.mappable && p.allBefore(candidate.last, uses[index]) &&
				(b.pool < 0 || distance(candidate.size, b.size) < distance(p.pools[b.pool].size, b.size)) {
				b.pool = i
			}
		}
		if b.pool < 0 {
			b.pool, p.pools = len(p.pools), append(p.pools, pool{mappable: b.mappable})
		}
		p.pools[b.pool].size, p.pools[b.pool].last = max(p.pools[b.pool].size, b.size), uses[index]
	}
}

func distance(a, b int64) int64 { return max(a-b, b-a) }

// allBefore reports whether each of some positions is certainly done before any of some others starts.
func (p *planner) allBefore(first, second []position) bool {
	for _, x := range first {
		for _, y := range second {
			if x.stage == y.stage && x.step >= y.step || x.stage != y.stage && !p.leadsTo(x.stage, y.stage, map[int]bool{}) {
				return false
			}
		}
	}
	return true
}

func (p *planner) leadsTo(from, to int, seen map[int]bool) bool {
	if from >= to || seen[to] {
		return from == to
	}
	seen[to] = true
	return slices.ContainsFunc(p.stages[to].after, func(s int) bool { return p.leadsTo(from, s, seen) })
}

// poolFor returns the executable's i-th pool, grown if a plan needs that. The device is locked.
func (x *Executable) poolFor(i int, need pool) (*allocation, error) {
	key := poolKey{i, need.mappable}
	if old := x.pools[key]; old == nil || old.buffer.Size < need.size {
		a := &allocation{device: x.device, mappable: need.mappable, buffer: &ir.Buffer{Name: fmt.Sprint("pool", i), Size: need.size}}
		if err := a.reserve(); err != nil {
			return nil, err
		}
		if x.pools[key] = a; old != nil {
			x.outgrown = append(x.outgrown, old)
		}
	}
	return x.pools[key], nil
}

type poolKey struct {
	index    int
	mappable bool
}

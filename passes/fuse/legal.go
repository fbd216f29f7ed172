package fuse

import (
	"unique"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Two kernels may share a launch if every pair of their accesses that conflict meets within one work-item,
// which does them in order, or within one work-group, which a barrier puts in order.

// A touch is an access to a buffer by a member, as placed in a layout.
type touch struct {
	*access.Access
	member *member
}

// A footprint is what some members touch under one layout, with touches of the same shape kept once.
type footprint struct {
	memories []*ir.Memory
	touches  map[*ir.Memory]*[2][]touch // reads, and writes
	shapes   map[shape]bool
	// local is the most local memory that one member needs.
	local int64
	// barriers is set if members exchange values within a work-group.
	barriers bool
}

type shape struct {
	mem    *ir.Memory
	writes bool
	form   unique.Handle[string]
	// Promises hold between kernels that were recorded alike.
	geometry unique.Handle[geometry]
}

func newFootprint() *footprint {
	return &footprint{touches: map[*ir.Memory]*[2][]touch{}, shapes: map[shape]bool{}}
}

func (p *footprint) add(t touch) {
	key := shape{t.Mem, t.Writes(), t.Shape(), t.member.handle}
	if p.shapes[key] {
		return
	}
	p.shapes[key] = true
	if p.touches[t.Mem] == nil {
		p.memories, p.touches[t.Mem] = append(p.memories, t.Mem), new([2][]touch)
	}
	list := &p.touches[t.Mem][0]
	if t.Writes() {
		list = &p.touches[t.Mem][1]
	}
	*list = append(*list, t)
}

func (p *footprint) absorb(q *footprint) {
	for _, m := range q.memories {
		for _, list := range q.touches[m] {
			for _, t := range list {
				p.add(t)
			}
		}
	}
	p.local, p.barriers = max(p.local, q.local), p.barriers || q.barriers
}

// conflicts yields each touch of p with each of q such that one writes the memory that the other uses.
func conflicts(p, q *footprint) func(yield func(touch, touch) bool) {
	return func(yield func(touch, touch) bool) {
		memories := p.memories
		if len(q.memories) < len(memories) {
			memories = q.memories
		}
		for _, m := range memories {
			xs, ys := p.touches[m], q.touches[m]
			for _, kinds := range [][2]int{{1, 0}, {0, 1}, {1, 1}} {
				for i := 0; xs != nil && ys != nil && len(ys[kinds[1]]) > 0 && i < len(xs[kinds[0]]); i++ {
					for _, y := range ys[kinds[1]] {
						if !yield(xs[kinds[0]][i], y) {
							return
						}
					}
				}
			}
		}
	}
}

func (f *fuser) footprintOf(m *member, l layout) *footprint {
	k, p := f.place(m, l), newFootprint()
	for _, x := range f.Analyze(k, l.extent).Accesses() {
		if x.Mem.Space == ir.Global {
			p.add(touch{x, m})
		}
	}
	p.local = traits.OwnBytes(k, ir.Local)
	return p
}

// footprint returns that of a group, if its members can share the layout.
func (f *fuser) footprint(g *group, l layout) (*footprint, *remark.Reason) {
	known, ok := g.footprints[l]
	if !ok {
		known.footprint = newFootprint()
		for _, m := range g.members {
			p := f.footprintOf(m, l)
			if len(g.members) == 1 {
				known.footprint = p
				break
			}
			p.barriers, known.refusal = f.compare(known.footprint, p, l)
			if known.refusal != nil {
				break
			}
			known.footprint.absorb(p)
		}
		f.remember(g, l, known)
	}
	return known.footprint, known.refusal
}

// compare reports whether a barrier must come between two footprints, or why none would do.
func (f *fuser) compare(p, q *footprint, l layout) (barrier bool, _ *remark.Reason) {
	for x, y := range conflicts(p, q) {
		scope := f.scope(x, y, l)
		barrier = barrier || scope == access.Group
		if scope <= access.Group {
			continue
		}
		if y.member.index < x.member.index {
			x, y = y, x
		}
		return false, conflict(x, y, scope)
	}
	return barrier, nil
}

// conflict says why a touch and a later one cannot share a launch.
func conflict(x, y touch, scope access.Scope) *remark.Reason {
	b := abi.BufferOf(x.member.node, x.Mem)
	first, second := remark.At(x.member.node, x.Value), remark.At(y.member.node, y.Value)
	if scope == access.Across {
		return remark.CrossesGroups.With(b, first, second).Given(remark.Overwrites, !x.Writes())
	}
	return remark.UnknownAccess.With(b, first, second).Given(remark.Promisable, b.Scope == ir.ScopeNone && recordedAlike(x.member, y.member))
}

// scope returns where two touches meet: as proved, or else as the user has promised.
func (f *fuser) scope(x, y touch, l layout) access.Scope {
	scope := f.Prover.Meet(x.Access, y.Access)
	if scope == access.Unknown || scope == access.Group {
		if promised, ok := promise(x, y, l); ok && !f.Unchecked[abi.BufferOf(x.member.node, x.Mem)] {
			return min(scope, promised)
		}
	}
	return scope
}

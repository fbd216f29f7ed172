package stream

import (
	"fmt"
	"slices"

	"github.com/fusec/fusec/internal/affine"
)

// Liveness by cells, from the end of the graph back. Two grids that take turns, each with a border of its own, are
// both results of a run; but just before a sweep that writes the interior of one, only that one's border is live.
// So a launch that ends there need not store what it computed of it.

// A liveSet holds, for each field, the cells whose words something may read before they are overwritten.
// Equal ones are one, so that the steps of a loop soon need no new work.
type liveSet struct {
	cells  []*affine.Cond
	before map[*step]*liveSet
}

type liveness struct {
	*graph
	sets map[string]*liveSet
}

func (l *liveness) intern(cells []*affine.Cond) *liveSet {
	var key []byte
	for _, c := range cells {
		key = fmt.Appendf(key, "%p", c)
	}
	if l.sets[string(key)] == nil {
		l.sets[string(key)] = &liveSet{cells, map[*step]*liveSet{}}
	}
	return l.sets[string(key)]
}

// live returns what is live before each node, and after the last. The next run may read an internal buffer too.
func (g *graph) live() []*liveSet {
	l, at := &liveness{g, map[string]*liveSet{}}, make([]*liveSet, len(g.steps)+1)
	end := make([]*affine.Cond, len(g.fields))
	for i, f := range g.fields {
		end[i] = affine.True
		if f.buffer.Internal {
			end[i] = affine.False
		}
	}
	for grew := true; grew; {
		at[len(g.steps)] = l.intern(slices.Clone(end))
		for i, s := range slices.Backward(g.steps) {
			at[i] = l.before(s, at[i+1])
		}
		grew = false
		for i, f := range g.fields {
			if start := at[0].cells[i]; !f.buffer.NoInit && !f.grid.never(start, f.grid.space.Not(end[i])) {
				end[i], grew = affine.True, true
				if !f.grid.dense(start) && at[len(g.steps)].cells[i] == affine.False {
					end[i] = start
				}
			}
		}
	}
	return at
}

func (l *liveness) before(s *step, after *liveSet) *liveSet {
	if after.before[s] != nil {
		return after.before[s]
	}
	cells := slices.Clone(after.cells)
	for _, st := range s.stages() {
		for _, r := range st.results {
			cells[r.field.number] = r.field.grid.bounded(r.field.grid.space.And(cells[r.field.number], r.field.grid.space.Not(r.must)))
		}
	}
	for _, st := range s.stages() {
		for i, t := range st.taps {
			if n := t.field.number; !t.keeps {
				cells[n] = t.field.grid.bounded(t.field.grid.space.Or(cells[n], st.reads[i]))
			}
		}
	}
	for _, f := range l.fields {
		if s.wall || slices.Contains(s.reads, f.buffer) {
			cells[f.number] = affine.True
		}
	}
	after.before[s] = l.intern(cells)
	return after.before[s]
}

// stages returns those of the cells that a step writes.
func (s *step) stages() []*stage {
	if s.writes == nil {
		return nil
	}
	return s.writes.stages
}

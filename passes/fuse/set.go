package fuse

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/samber/lo"
)

// A groupSet is a list while it is small, as nearly all are: a map takes ten times the room.
// The zero value is empty.
type groupSet struct {
	few  []*group
	many map[*group]struct{}
}

const fewGroups = 16

func (s *groupSet) has(g *group) bool { return slices.Contains(s.few, g) || lo.HasKey(s.many, g) }

func (s *groupSet) add(g *group) {
	switch {
	case s.many != nil:
		s.many[g] = struct{}{}
	case slices.Contains(s.few, g):
	case len(s.few) < fewGroups:
		s.few = append(s.few, g)
	default:
		s.few, s.many = nil, lo.Keyify(append(s.few, g))
	}
}

func (s *groupSet) remove(g *group) {
	s.few = slices.DeleteFunc(s.few, func(h *group) bool { return h == g })
	delete(s.many, g)
}

// all yields the groups in no certain order.
func (s *groupSet) all() iter.Seq[*group] {
	if s.many != nil {
		return maps.Keys(s.many)
	}
	return slices.Values(s.few)
}

func (s *groupSet) byRank() []*group {
	return slices.SortedFunc(s.all(), func(a, b *group) int { return cmp.Compare(a.rank, b.rank) })
}

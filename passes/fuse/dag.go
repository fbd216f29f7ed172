package fuse

import "slices"

// The groups form a DAG, in which each has a rank above those that it waits for. A merge looks only at
// the groups ranked between the two, and reranks only those, as Pearce and Kelly's algorithm does.

// between returns the groups ranked between two that the first leads to, and those that lead to the second.
// If one is in both, merging the two would make a cycle, and between returns just that one.
func between(first, second *group) (after, before groupSet, obstacle *group) {
	for g := range first.after.all() { // most often it is a neighbour of both
		if g.after.has(second) && (obstacle == nil || g.rank < obstacle.rank) {
			obstacle = g
		}
	}
	if obstacle != nil {
		return groupSet{}, groupSet{}, obstacle
	}
	search := func(from *group, next func(*group) *groupSet) groupSet {
		found := groupSet{}
		for work := []*group{from}; len(work) > 0; {
			g := work[len(work)-1]
			work = work[:len(work)-1]
			for h := range next(g).all() {
				if !found.has(h) && first.rank < h.rank && h.rank < second.rank {
					found.add(h)
					work = append(work, h)
				}
			}
		}
		return found
	}
	after = search(first, func(g *group) *groupSet { return &g.after })
	for _, g := range after.byRank() {
		if g.after.has(second) {
			return groupSet{}, groupSet{}, g
		}
	}
	return after, search(second, func(g *group) *groupSet { return &g.before }), nil
}

// contract makes one group stand for itself and another in the DAG, given what between found.
func contract(kept, gone *group, after, before groupSet) {
	ranks := []int{kept.rank, gone.rank}
	for g := range after.all() {
		ranks = append(ranks, g.rank)
	}
	for g := range before.all() {
		ranks = append(ranks, g.rank)
	}
	slices.Sort(ranks)
	// One rank is spare: those before take the lowest, and those after the highest.
	for i, g := range slices.Concat(before.byRank(), []*group{gone, kept}, after.byRank()) {
		g.rank = ranks[i]
	}
	for g := range gone.before.all() {
		g.after.remove(gone)
		link(g, kept)
	}
	for g := range gone.after.all() {
		g.before.remove(gone)
		link(kept, g)
	}
	gone.mergedInto = kept
}

func link(first, second *group) {
	if first != second {
		first.after.add(second)
		second.before.add(first)
	}
}

// current returns the group that g has become part of.
func (g *group) current() *group {
	for g.mergedInto != nil {
		g = g.mergedInto
	}
	return g
}

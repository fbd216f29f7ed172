package looppad

import (
	"sort"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Every work-item pays for the trips of a padded loop, so their number must be near to what most have. The analysis bounds a loop
// by intervals, which can be far off. In
//
//	stop = last ? n : start + 1024;  for (i = start + id; i < stop; i += 256) …
//
// it takes the first group's start with the last one's stop.

// trials asks whether a loop goes on at some trip. The loop has a Last, and stays ended.
type trials struct {
	*access.Analysis
	loop *ir.Value
}

// goesOn returns the condition under which the loop does something in a trip.
func (t trials) goesOn(trip int64) *affine.Cond {
	counter := t.Trip(t.loop).Terms[0].Atom
	return t.Space.Substitute(map[*affine.Atom]affine.Form{counter: affine.Number(trip)}).Cond(t.Cond(t.loop.Args[0]))
}

// fewest returns the first trip in which no work-item does anything, given one in which none does.
func (t trials) fewest(most int64) int64 {
	ended := func(trip int) bool { return t.Never(t.goesOn(int64(trip))) }
	if most <= fewTrips || !ended(int(most-1)) {
		return most
	}
	return int64(sort.Search(int(most-1), ended))
}

// lopsided reports whether most of some evenly spread work-items are done after an eighth of the trips.
func (t trials) lopsided(trips int64) bool {
	const samples = 5
	if trips <= fewTrips {
		return false
	}
	starts, goesOn, balance := t.When(t.loop), t.goesOn(trips/8), 0
	leaves := new(affine.Walker).Cond(starts).Cond(goesOn).Leaves
	for i := range int64(samples) {
		ids := map[*affine.Atom]affine.Form{}
		for _, atom := range leaves {
			if _, isID := atom.Tag.(access.ID); isID {
				all := atom.Form().Bounds()
				ids[atom] = affine.Number(all.Lo + (all.Hi-all.Lo)*(2*i+1)/(2*samples))
			}
		}
		switch item := t.Space.Substitute(ids); {
		case t.Never(item.Cond(starts)):
		case t.Never(item.Cond(goesOn)):
			balance++
		default:
			balance--
		}
	}
	return balance > 0
}

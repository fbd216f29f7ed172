package plan

import (
	"slices"

	"github.com/samber/lo"
)

// Edges only lead to later steps, so each question here looks at no step outside the span that it is about.

// sources returns those of some sorted steps that come after no other of them.
func (p *Plan) sources(steps []int) (found []int) {
	first := steps[0]
	reached := make([]bool, steps[len(steps)-1]-first+1)
	for i := first; len(steps) > 0; i++ {
		follows := slices.ContainsFunc(p.Steps[i].After, func(j int) bool { return j >= first && reached[j-first] })
		reached[i-first] = follows || i == steps[0]
		if i == steps[0] {
			steps = steps[1:]
			if !follows {
				found = append(found, i)
			}
		}
	}
	return found
}

// sinks returns those of some sorted steps that come before no other of them.
func (p *Plan) sinks(steps []int) (found []int) {
	first, last := steps[0], steps[len(steps)-1]
	precedes := make([]bool, last-first+1)
	for i := last; i >= first; i-- {
		_, listed := slices.BinarySearch(steps, i)
		if !listed && !precedes[i-first] {
			continue
		}
		if !precedes[i-first] {
			found = append(found, i)
		}
		for _, j := range p.Steps[i].After {
			if j >= first {
				precedes[j-first] = true
			}
		}
	}
	slices.Reverse(found)
	return found
}

// reaches reports whether each of some vertices is another, or has a path to it, given the predecessors of each.
func reaches(from []int, to int, after func(int) []int) bool {
	missing, seen, least := lo.Keyify(from), map[int]bool{to: true}, slices.Min(from)
	delete(missing, to)
	for work := []int{to}; len(work) > 0 && len(missing) > 0; work = work[1:] {
		for _, i := range after(work[0]) {
			delete(missing, i)
			if i > least && !seen[i] {
				seen[i], work = true, append(work, i)
			}
		}
	}
	return len(missing) == 0
}

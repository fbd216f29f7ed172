package plan

import (
	"slices"

	"github.com/samber/lo"
)

// Transient buffers take turns in pools. A buffer may follow another if all the steps that use the first can be made to
// end before any that uses the second starts, at no cost: they are earlier in the same stage and queue, or in a stage that
// the later one waits for anyway. The Plan then gets edges that say so.
//
//	steps  0: a = f(x)   1: y = g(a)   2: b = f(z)   3: w = g(b)        a and b share a pool, and 2 gets an edge from 1

// assignMemory gives each transient buffer that is used a place: in the free pool that is nearest in size, or a new one.
func (p *Plan) assignMemory() {
	uses, order := p.uses(func(b Buffer) bool { return b.Lifetime == Transient })
	if order == nil {
		return
	}
	stages := p.Stages()
	var tenants []int // the latest of each pool
	for _, i := range order {
		b, best := &p.Buffers[i], -1
		distance := func(pool int) int64 { return max(p.Pools[pool].Bytes-b.Bytes, b.Bytes-p.Pools[pool].Bytes) }
		for j, pool := range p.Pools {
			if pool.Mappable == b.Mappable && p.mayPrecede(stages, uses[tenants[j]], uses[i]) && (best < 0 || distance(j) < distance(best)) {
				best = j
			}
		}
		if best < 0 {
			best = len(p.Pools)
			p.Pools, tenants = append(p.Pools, Pool{Mappable: b.Mappable}), append(tenants, i)
		} else {
			p.order(uses[tenants[best]], uses[i])
		}
		b.Place, tenants[best] = &Place{Pool: best}, i
		p.Pools[best].Bytes = max(p.Pools[best].Bytes, b.Bytes)
	}
}

// uses returns the steps that name each of some buffers, and the buffers in the order of their first use.
func (p *Plan) uses(wanted func(Buffer) bool) (steps map[int][]int, order []int) {
	steps = map[int][]int{}
	for i := range p.Steps {
		for _, a := range p.Steps[i].Args {
			if a.Kind != BufferArg || !wanted(p.Buffers[a.Buffer]) {
				continue
			}
			list := steps[a.Buffer]
			if list == nil {
				order = append(order, a.Buffer)
			}
			if lo.LastOr(list, -1) != i {
				steps[a.Buffer] = append(list, i)
			}
		}
	}
	return steps, order
}

// mayPrecede reports whether edges from some steps to some others would hold no stage back. Both lists are sorted.
func (p *Plan) mayPrecede(stages []Stage, first, second []int) bool {
	if first[len(first)-1] >= second[0] {
		return false
	}
	if len(lo.UniqBy(slices.Concat(first, second), func(i int) int { return p.Steps[i].Queue })) > 1 { // nor a queue
		return lo.EveryBy(p.sources(second), func(to int) bool { return reaches(p.sinks(first), to, func(s int) []int { return p.Steps[s].After }) })
	}
	stagesOf := func(steps []int) []int { return lo.Uniq(lo.Map(steps, func(i, _ int) int { return p.Steps[i].Stage })) }
	return len(stages) == 1 || lo.EveryBy(stagesOf(second), func(to int) bool {
		return reaches(stagesOf(first), to, func(s int) []int { return stages[s].After })
	})
}

// order adds the edges that put all of some steps before all of some others.
func (p *Plan) order(first, second []int) {
	last := p.sinks(first)
	for _, i := range p.sources(second) {
		p.Steps[i].After = lo.Union(p.Steps[i].After, last)
	}
}

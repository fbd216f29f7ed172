package simplify

import (
	"maps"
	"slices"

	"github.com/fusec/fusec/internal/bdd"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Private memory that is only accessed at constant offsets becomes values. It is cut wherever an access
// starts or ends, so that each access is a run of whole slots, whatever types a union or a copy used.

type slot struct {
	offset int64
	typ    ir.Type
	value  *ir.Value // nil until something is stored
}

type promoter struct {
	*ssa.Rewriter
	slots  map[*ir.Memory][]*slot
	inside bdd.Ref // what holds because the loops around this place run
}

// promote reports whether there was any such memory.
func promote(k *ir.Kernel) (*ir.Kernel, bool) {
	p := &promoter{ssa.NewRewriter(ssa.New()), map[*ir.Memory][]*slot{}, bdd.True}
	for m, accesses := range promotable(k) {
		p.slots[m] = cut(accesses)
	}
	if len(p.slots) == 0 {
		return k, false
	}
	p.Visit = p.visit
	p.Body(k.Body)
	return ssa.WithBody(k, p.Finish()), true
}

func promotable(k *ir.Kernel) map[*ir.Memory][]*ir.Value {
	accesses, stays := map[*ir.Memory][]*ir.Value{}, map[*ir.Memory]bool{}
	for _, p := range k.Params {
		stays[p.Mem] = true
	}
	for v := range ir.Walk(k.Body) {
		if v.Mem == nil || v.Mem.Space != ir.Private {
			continue
		}
		accesses[v.Mem] = append(accesses[v.Mem], v)
		plain := (v.Op == ir.OpLoad || v.Op == ir.OpStore) && !v.Volatile && v.Accessed().Lanes() == 1
		if !plain || v.Args[0].Op != ir.OpConst || v.Args[0].Int < 0 || v.Args[0].Int > v.Mem.Size-v.Accessed().Size() {
			stays[v.Mem] = true
		}
	}
	maps.DeleteFunc(accesses, func(m *ir.Memory, _ []*ir.Value) bool { return stays[m] })
	return accesses
}

func cut(accesses []*ir.Value) (slots []*slot) {
	edges, used, types := map[int64]bool{}, map[int64]bool{}, map[[2]int64]ir.Type{}
	for _, v := range slices.Backward(accesses) {
		start, t := v.Args[0].Int, v.Accessed()
		edges[start], edges[start+t.Size()], types[[2]int64{start, t.Size()}] = true, true, t
		for i := range t.Size() {
			used[start+i] = true
		}
	}
	sorted := slices.Sorted(maps.Keys(edges))
	for i, start := range sorted {
		for used[start] && start < sorted[i+1] {
			size := int64(8)
			for start+size > sorted[i+1] {
				size /= 2
			}
			t, ok := types[[2]int64{start, size}]
			if !ok {
				t = ir.Int(size)
			}
			slots = append(slots, &slot{offset: start, typ: t})
			start += size
		}
	}
	return slots
}

// run returns the slots that an access covers, or nil if its memory stays.
func (p *promoter) run(v *ir.Value) []*slot {
	slots := p.slots[v.Mem]
	if slots == nil {
		return nil
	}
	find := func(offset int64) int {
		i, _ := slices.BinarySearchFunc(slots, offset, func(s *slot, at int64) int { return int(s.offset - at) })
		return i
	}
	return slots[find(v.Args[0].Int):find(v.Args[0].Int+v.Accessed().Size())]
}

// read returns what a slot holds wherever the assumption does.
func (p *promoter) read(s *slot, assumption bdd.Ref) *ir.Value {
	if s.value == nil {
		return p.Zero(s.typ)
	}
	return p.Given(assumption, s.value)
}

func (p *promoter) write(s *slot, guard, v *ir.Value) {
	if s.value != nil {
		v = p.Select(guard, v, s.value)
	}
	s.value = v
}

func (p *promoter) visit(v *ir.Value) *ir.Value {
	if v.Op == ir.OpLoop {
		return p.loop(v)
	}
	run, guard := p.run(v), p.New(v.Guard)
	switch {
	case run == nil:
		return p.Copy(v)
	case p.Never(guard):
		return p.Zero(v.Type)
	case v.Op == ir.OpStore:
		for _, s := range run {
			p.write(s, guard, p.Part(s.typ, p.New(v.Args[1]), s.offset-run[0].offset))
		}
		return nil
	}
	pieces := make([]*ir.Value, len(run))
	for i, s := range run {
		pieces[i] = p.read(s, p.Logic.And(p.inside, p.Logic.Of(guard)))
	}
	return p.Op(ir.OpPack, v.Type, pieces...)
}

// loop carries each slot that the loop stores to in a phi.
func (p *promoter) loop(old *ir.Value) *ir.Value {
	var carried []*slot
	before := map[*slot]*ir.Value{}
	for v := range ir.Walk(old.Body) {
		for _, s := range p.run(v) {
			if _, seen := before[s]; !seen && v.Op == ir.OpStore {
				carried, before[s] = append(carried, s), s.value
			}
		}
	}
	guard, outer := p.New(old.Guard), p.inside
	p.inside = p.Logic.And(outer, p.Logic.Of(guard))
	loop := p.CopyLoop(old, func() {
		phis := make([]*ir.Value, len(carried))
		for i, s := range carried {
			phis[i] = p.Phi(p.read(s, p.inside))
			s.value = phis[i]
		}
		p.Body(old.Body)
		again := p.Logic.Of(p.New(old.Args[0]))
		for i, s := range carried {
			phis[i].Args[1] = p.read(s, p.Logic.And(p.inside, again))
			s.value = p.read(s, p.Logic.And(p.inside, p.Logic.Not(again)))
		}
	})
	p.inside = outer
	for i := 0; loop != nil && i < len(carried); i++ {
		s := carried[i]
		last := p.Result(loop, s.value)
		s.value = before[s]
		p.write(s, guard, last)
	}
	return loop
}

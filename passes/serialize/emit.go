package serialize

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// An emitter writes the kernel of a plan. Its rewriter holds the values that are the same for all the items.
type emitter struct {
	*plan
	*ssa.Rewriter
	memories map[*ir.Memory]*ir.Memory
	// counts holds the iteration of each outer loop, and alive, inside one whose trips may vary, which items run it.
	counts map[*ir.Value]*ir.Value
	alive  *ir.Memory
}

func (p *plan) emit() *ir.Kernel {
	e := &emitter{plan: p, Rewriter: ssa.NewRewriter(ssa.New()), memories: map[*ir.Memory]*ir.Memory{}, counts: map[*ir.Value]*ir.Value{}}
	for _, m := range p.kernel.Memories() {
		// A compiler knows that a private array overlaps no other, but has no atomics for one.
		atomic := p.kernel.Any(func(v *ir.Value) bool { return v.Mem == m && v.Op == ir.OpAtomic })
		if m.Space == ir.Local && !atomic {
			e.memories[m] = &ir.Memory{Name: m.Name, Space: ir.Private, Size: m.Size, Align: max(m.Align, cost.LineAlign)}
		} else if m.Space == ir.Private {
			e.memories[m] = &ir.Memory{Name: m.Name, Space: ir.Private, Size: share(m) * p.extent.GroupSize(), Align: m.Align}
		}
	}
	e.Visit = func(v *ir.Value) *ir.Value {
		switch {
		case v.Op == ir.OpGlobalID: // of a dimension in which the group has one item
			return e.ID(ir.OpGroupID, int(v.Int))
		case e.memories[v.Mem] != nil: // nothing writes it
			return e.Zero(v.Type)
		}
		return e.Copy(v)
	}
	e.body(p.kernel.Body)
	return ssa.WithBody(p.kernel, e.Finish())
}

// share returns the bytes that each item has of an array that stands for a private one.
func share(m *ir.Memory) int64 { return omega.RoundUp(m.Size, m.Align) }

func (e *emitter) body(body []*ir.Value) {
	for i, v := range body {
		switch s := e.stretchOf[v]; {
		case traits.IsBarrier(v):
		case e.outer[v]:
			e.loop(v)
		case !e.varying[v]:
			e.Body(body[i : i+1])
		case s != nil && v == s.end:
			e.stretch(s)
		}
	}
}

// An item is one iteration of a loop over the work-items.
type item struct {
	*emitter
	code  *ssa.Rewriter
	local [3]*ir.Value
	index *ir.Value
	// box holds the items that the loop runs.
	box [3]int64
	// known holds the comparisons that are the same for all those.
	known map[*ir.Value]bool
}

func (e *emitter) newItem(box [3]int64) *item {
	it := &item{emitter: e, code: ssa.NewRewriter(e.Builder), index: e.Index(0), box: box}
	it.code.Visit = it.visit
	return it
}

// each adds loops over the items in a box, and calls f in them.
func (e *emitter) each(box [3]int64, f func(it *item)) {
	it := e.newItem(box)
	var nest func(d int)
	nest = func(d int) {
		if d < 0 {
			if e.alive != nil {
				it.code.Guard = it.load(e.alive, ir.Bool)
			}
			f(it)
			return
		}
		at := func(id *ir.Value) {
			it.local[d], it.index = id, e.Binary(ir.OpAdd, e.With(ir.OpMul, it.index, e.extent.Local[d]), id)
			nest(d - 1)
		}
		if box[d] == 1 {
			at(e.Index(0))
			return
		}
		e.Loop(nil, 0, func() *ir.Value {
			id := e.Phi(e.Index(0))
			at(id)
			id.Args[1] = e.With(ir.OpAdd, id, 1)
			return e.Below(id.Args[1], box[d])
		})
	}
	nest(2)
}

func (it *item) load(array *ir.Memory, t ir.Type) *ir.Value {
	v := it.Load(stored(t), array, it.With(ir.OpMul, it.index, stored(t).Size()), nil)
	switch {
	case t == ir.Bool:
		return it.Not(it.Is(v, 0))
	case t != v.Type:
		return it.Op(ir.OpPack, t, it.Lanes(v)[:3]...)
	}
	return v
}

func (it *item) store(array *ir.Memory, v, guard *ir.Value) {
	switch t := stored(v.Type); {
	case v.Type == ir.Bool:
		v = it.Op(ir.OpZExt, t, v)
	case v.Type != t:
		v = it.Op(ir.OpPack, t, append(it.Lanes(v), it.Zero(t.Elem()))...)
	}
	it.Store(array, it.With(ir.OpMul, it.index, v.Type.Size()), v, guard)
}

// get returns what a value, which may be nil, is for this item.
func (it *item) get(v *ir.Value) *ir.Value {
	switch {
	case v == nil || it.code.New(v) != nil:
	case !it.varying[v] && it.New(v) != nil:
		it.code.Set(v, it.New(v))
	case it.kept[v] != nil:
		it.code.Set(v, it.load(it.kept[v], v.Type))
	case v.Op == ir.OpPhi:
		steps := it.With(ir.OpMul, it.Resize(v.Type, it.counts[it.owner[v]], true), v.Args[1].Args[1].Int)
		it.code.Set(v, it.Binary(ir.OpAdd, it.get(v.Args[0]), steps))
	default:
		it.run(v)
	}
	return it.code.New(v)
}

// run adds a value, after those from elsewhere that it needs.
func (it *item) run(top *ir.Value) {
	for v := range ir.Walk([]*ir.Value{top}) {
		for _, a := range append(slices.Clip(v.Args), v.Guard) {
			if it.stretchOf[top] == nil || it.stretchOf[a] != it.stretchOf[top] {
				it.get(a)
			}
		}
	}
	it.code.Body([]*ir.Value{top})
}

func (it *item) visit(v *ir.Value) *ir.Value {
	truth, known := it.known[v]
	switch m := it.memories[v.Mem]; {
	case known:
		return it.Bool(truth)
	case v.Op == ir.OpLocalID:
		return it.local[v.Int]
	case v.Op == ir.OpGlobalID:
		return it.Binary(ir.OpAdd, it.With(ir.OpMul, it.ID(ir.OpGroupID, int(v.Int)), it.extent.Local[v.Int]), it.local[v.Int])
	case it.holdsInBox(v):
		return it.Bool(true)
	case m != nil && v.Mem.Space == ir.Private:
		return it.code.Move(v, m, it.With(ir.OpMul, it.index, share(v.Mem)))
	case m != nil:
		return it.code.Move(v, m, it.Index(0))
	}
	return it.code.Copy(v)
}

// holdsInBox reports whether v is a bound on an id that all the loop's items meet. It must not stay: beside such a test,
// PoCL 7.1 takes id == 0 for never true.
func (it *item) holdsInBox(v *ir.Value) bool {
	if v.Op != ir.OpLtS && v.Op != ir.OpLtU || v.Args[1].Op != ir.OpConst {
		return false
	}
	for d, id := range it.analysis.Local {
		if it.box[d] <= v.Args[1].Int && it.analysis.Form(v.Args[0]).Equal(id) {
			return true
		}
	}
	return false
}

func (e *emitter) stretch(s *stretch) {
	e.eachOf(s, func(it *item) {
		for _, v := range s.values {
			it.run(v)
			if e.kept[v] != nil {
				it.store(e.kept[v], it.code.New(v), it.code.Guard)
			}
		}
	})
}

// active returns a box that holds the items for which a stretch does anything, as few are in a tree of sums.
func (e *emitter) active(s *stretch) [3]int64 {
	box := [3]int64{1, 1, 1}
	for v := range ir.Walk(s.values) {
		if e.kept[v] != nil {
			return e.extent.Local
		}
		if v.Op == ir.OpLoop || !v.HasEffect() {
			continue
		}
		for d, when := 0, e.analysis.When(v); d < 3 && when != affine.False; d++ {
			box[d] = max(box[d], affine.Highest(e.analysis.Local[d], when)+1)
		}
	}
	return box
}

// loop adds an outer loop. One whose trips may vary goes on for as long as any item is alive.
func (e *emitter) loop(loop *ir.Value) {
	carried := slices.DeleteFunc(slices.Clone(loop.Body), func(v *ir.Value) bool { return v.Op != ir.OpPhi || e.kept[v] == nil })
	var results []*ir.Value
	for v := range ir.Walk(e.kernel.Body) {
		if v.Op == ir.OpResult && v.Args[0] == loop && e.kept[v] != nil {
			results = append(results, v)
		}
	}
	var alive, some *ir.Memory
	if e.varying[loop] {
		alive, some = e.array(ir.Bool), &ir.Memory{Name: "some", Space: ir.Private, Size: 4, Align: 4}
	}
	// step has the items for which a condition holds take their phis' operands, and returns whether there are any.
	step := func(condition *ir.Value, operand int, first func(it *item)) *ir.Value {
		if alive != nil {
			e.Store(some, e.Index(0), e.Zero(ir.I32), nil)
		}
		e.each(e.extent.Local, func(it *item) {
			first(it)
			values := make([]*ir.Value, len(carried))
			for i, phi := range carried {
				values[i] = it.get(phi.Args[operand])
			}
			if alive != nil {
				goes := e.Condition(e.And(it.code.Guard, it.get(condition)))
				it.store(alive, goes, nil)
				e.Store(some, e.Index(0), e.Const(ir.I32, 1), goes)
			}
			for i, phi := range carried {
				it.store(e.kept[phi], values[i], nil)
			}
		})
		if alive == nil {
			return e.New(condition)
		}
		return e.Not(e.Is(e.Load(ir.I32, some, e.Index(0), nil), 0))
	}
	outer := e.alive
	e.Set(loop, e.Loop(step(loop.Guard, 0, func(*item) {}), 0, func() *ir.Value {
		count := e.Phi(e.Index(0))
		e.counts[loop], count.Args[1] = count, e.With(ir.OpAdd, count, 1)
		if alive != nil {
			e.alive = alive
		}
		e.body(loop.Body)
		again := step(loop.Args[0], 1, func(it *item) {
			for _, result := range results {
				it.store(e.kept[result], it.get(result.Args[1]), it.code.Guard)
			}
		})
		for _, v := range loop.Body {
			if made := e.New(v); v.Op == ir.OpPhi && !e.varying[v] && made != e.New(v.Args[0]) {
				made.Args[1] = e.New(v.Args[1])
			}
		}
		return again
	}))
	e.alive = outer
}

package serialize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Where a row ends at a symbol, each trip along it has a guard, and a CPU is slow at guarded vectors. So the loop over the items
// is split where that guard changes (index-set splitting):
//
//	for (i = 0; i < 256; i++)                     end = clamp(n - start, 0, 256);
//	    sum[i] = start + i < n ?          →       for (i = 0; i < end; i++) sum[i] = old[i] + x[start + i];
//	        old[i] + x[start + i] : old[i];       for (; i < 256; i++) sum[i] = old[i];

// mostEnds bounds the guards that are split off together. More come from unrolled trips, which seldom all run.
const mostEnds = 2

// eachOf is each, for the items that have work in a stretch.
func (e *emitter) eachOf(s *stretch, f func(it *item)) {
	box, ends := e.active(s), e.ends(s)
	if len(ends) == 0 || len(ends) > mostEnds || box[0] == 1 || e.extent.GroupSize() != e.extent.Local[0] || e.alive != nil {
		e.each(box, f)
		return
	}
	zero := e.Index(0)
	first, end := e.newItem(box), e.Index(box[0])
	first.local = [3]*ir.Value{zero, zero, zero}
	for _, v := range ends {
		room := e.Binary(ir.OpSub, e.Resize(ir.I64, first.get(v.Args[1]), true), e.Resize(ir.I64, first.get(v.Args[0]), true))
		end = e.Binary(ir.OpMinS, end, room)
	}
	end = e.With(ir.OpMaxS, end, 0)
	along := func(from, to *ir.Value, known []*ir.Value, truth bool) {
		e.Loop(e.Op(ir.OpLtS, ir.Bool, from, to), 0, func() *ir.Value {
			it, id := e.newItem(box), e.Phi(from)
			it.local, it.index = [3]*ir.Value{id, zero, zero}, id
			it.known = lo.SliceToMap(known, func(v *ir.Value) (*ir.Value, bool) { return v, truth })
			f(it)
			id.Args[1] = e.With(ir.OpAdd, id, 1)
			return e.Op(ir.OpLtS, ir.Bool, id.Args[1], to)
		})
	}
	along(zero, end, ends, true)
	if len(ends) > 1 { // only one of them need be false
		ends = nil
	}
	along(end, e.Index(box[0]), ends, false)
}

// ends returns the comparisons that a stretch needs, and that hold up to an item which a symbol picks.
func (p *plan) ends(s *stretch) (list []*ir.Value) {
	if !p.kernel.Any(ssa.IsSymbol) {
		return nil
	}
	seen := map[*ir.Value]bool{}
	var visit func(v *ir.Value)
	visit = func(v *ir.Value) {
		if seen[v] || !p.cheap[v] || v.Op == ir.OpPhi {
			return
		}
		seen[v] = true
		if p.isEnd(v) {
			list = append(list, v)
		}
		for _, a := range append(slices.Clip(v.Args), v.Guard) {
			visit(a)
		}
	}
	for v := range ir.Walk(s.values) {
		for _, a := range append(slices.Clip(v.Args), v.Guard) {
			visit(a)
		}
	}
	return list
}

func (p *plan) isEnd(v *ir.Value) bool {
	if v.Op != ir.OpLtS || p.varying[v.Args[1]] || len(p.analysis.Local[0].Terms) != 1 {
		return false
	}
	id := p.analysis.Local[0]
	start := p.analysis.Signed(v.Args[0]).Sub(id)
	margin := new(affine.Walker).Forms(start, p.analysis.Signed(v.Args[1]))
	return start.Known() && margin.HasSymbol() && !slices.Contains(margin.Leaves, id.Terms[0].Atom)
}

package recompute

import (
	"sort"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// An untiled stencil still speaks of its tiles, which would keep the later passes from seeing its shape. Where tiles overlap, the
// work-items at their rims have nothing left to do, so each tile shrinks to its cells. An index that stops at the grid's edge by
// way of its place in the tile is then guessed from samples, and proved:
//
//	a[14*g - 1 + max(l-1, g == 0 ? 1 : 0)]   with g = x / 14 and l = x % 14 + 1     ⇒     a[max(x, 1) - 1]

// overCells launches a kernel that needs no work-groups over just the work-items that have an effect.
func overCells(k *ir.Kernel, r ir.Range, ctx *pass.Context) (*ir.Kernel, ir.Range) {
	b, cells := ssa.New(), ir.Range{Dims: r.Dims}
	var ids ssa.IDs
	for d, active := range activeItems(k, ctx.Analyze(k, r)) {
		count, cell := active.Hi-active.Lo+1, b.ID(ir.OpGlobalID, d)
		cells.Global[d] = r.Global[d] / r.Local[d] * count
		ids.Local[d], ids.Group[d] = b.With(ir.OpAdd, b.With(ir.OpRemU, cell, count), active.Lo), b.With(ir.OpDivU, cell, count)
		ids.Global[d] = b.Binary(ir.OpAdd, b.With(ir.OpMul, ids.Group[d], r.Local[d]), ids.Local[d])
	}
	ids.Rewriter(b, nil).Body(k.Body)
	k = ssa.WithBody(k, b.Finish())
	cells.Global = activeCells(k, ctx.Analyze(k, cells))
	if cells.Items() == 0 {
		return k, cells
	}
	a := ctx.Analyze(k, cells)
	k = ssa.Rewrite(k, func(w *ssa.Rewriter, v *ir.Value) *ir.Value {
		switch {
		case v.Op.IsArithmetic() && v.Type.IsInt() && a.Form(v).Depth() == 0: // the tile's quotients and remainders cancel
			if plain := simplify.Materialize(w.Builder, a.Form(v)); plain != nil {
				return w.Resize(v.Type, plain, true)
			}
		case v.Type == ir.Bool && a.Never(a.Space.Not(a.Cond(v))):
			return w.Bool(true)
		case v.Op == ir.OpLoad:
			load := w.Draft(v)
			load.Args[0] = lo.CoalesceOrEmpty(clamped(w.Builder, a.Access(v), a), load.Args[0])
			return w.Emit(load)
		}
		return w.Copy(v)
	})
	return simplify.Kernel(k, cells), cells
}

// effects returns the condition of each effect of a kernel.
func effects(k *ir.Kernel, a *access.Analysis) (all []*affine.Cond) {
	for v := range ir.Walk(k.Body) {
		if v.Op != ir.OpLoop && v.HasEffect() {
			all = append(all, a.When(v))
		}
	}
	return lo.Uniq(all)
}

// activeItems returns the local ids between which are all the work-items that have an effect.
func activeItems(k *ir.Kernel, a *access.Analysis) (active [3]affine.Interval) {
	for i, when := range effects(k, a) {
		for d, id := range a.Local {
			in := when.Bounds(id)
			if in.Lo > in.Hi { // it never happens
				in = affine.Interval{}
			}
			active[d] = lo.Ternary(i == 0, in, active[d].Join(in))
		}
	}
	return active
}

// activeCells returns the size of a box outside which no work-item has an effect.
func activeCells(k *ir.Kernel, a *access.Analysis) (box [3]int64) {
	s := a.Space
	some := s.Or(effects(k, a)...)
	for d, id := range a.Global {
		box[d] = int64(sort.Search(int(id.Bounds().Hi+1), func(end int) bool { return a.Never(s.And(s.AtLeastZero(id.Plus(int64(-end))), some)) }))
	}
	return box
}

// clamped returns the offset of a load as a sum of multiples of ids, each kept between two bounds; or nil if it is not that.
func clamped(b *ssa.Builder, x *access.Access, a *access.Analysis) *ir.Value {
	if !x.Offset.Known() || x.Offset.Depth() == 0 {
		return nil
	}
	s := a.Space
	// at returns the offset in the middle of the range, but for one id.
	at := func(dim int, value int64) affine.Form {
		with := map[*affine.Atom]affine.Form{}
		for d, id := range a.Global {
			if !id.IsConst() {
				with[id.Terms[0].Atom] = affine.Number(lo.Ternary(d == dim, value, id.Bounds().Hi/2))
			}
		}
		return s.Substitute(with).Form(x.Offset)
	}
	middle := at(-1, 0)
	if !middle.IsConst() {
		return nil
	}
	guess, code := middle, b.Index(middle.Const)
	for d, id := range a.Global {
		last := id.Bounds().Hi
		step := at(d, min(last/2+1, last)).Const - middle.Const
		if step == 0 {
			continue
		}
		low, high := last/2+(at(d, 0).Const-middle.Const)/step, last/2+(at(d, last).Const-middle.Const)/step
		guess = guess.AddTimes(step, s.Min(s.Max(id, affine.Number(low)), affine.Number(high)).Plus(-last/2))
		kept := b.With(ir.OpMinS, b.With(ir.OpMaxS, b.ID(ir.OpGlobalID, d), low), high)
		code = b.Binary(ir.OpAdd, code, b.With(ir.OpMul, b.With(ir.OpSub, kept, last/2), step))
	}
	if !guess.Valid() || !a.Never(s.And(s.Not(s.Equal(guess, x.Offset)), x.When)) {
		return nil
	}
	return code
}

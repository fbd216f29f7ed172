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

// overCells launches a kernel that needs no work-groups over just the work-items that have an effect, which may be none.
func overCells(k *ir.Kernel, r ir.Range, ctx *pass.Context) (*ir.Kernel, ir.Range) {
	b, cells := ssa.New(), ir.Range{Dims: r.Dims}
	var ids ssa.IDs
	grouped := ctx.Analyze(k, r)
	for d, items := range active(grouped.Local, k, grouped) {
		count, cell := items.Hi-items.Lo+1, b.ID(ir.OpGlobalID, d)
		if count < 1 {
			return k, cells
		}
		cells.Global[d] = r.Global[d] / r.Local[d] * count
		ids.Local[d], ids.Group[d] = b.With(ir.OpAdd, b.With(ir.OpRemU, cell, count), items.Lo), b.With(ir.OpDivU, cell, count)
		ids.Global[d] = b.Binary(ir.OpAdd, b.With(ir.OpMul, ids.Group[d], r.Local[d]), ids.Local[d])
	}
	ids.Rewriter(b, nil).Body(k.Body)
	k = ssa.WithBody(k, b.Finish())
	padded := ctx.Analyze(k, cells)
	for d, in := range active(padded.Global, k, padded) {
		cells.Global[d] = in.Hi + 1
	}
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

// active returns the bounds of each of some ids among the work-items that have an effect. If there are none, Hi is below Lo.
func active(ids [3]affine.Form, k *ir.Kernel, a *access.Analysis) (bounds [3]affine.Interval) {
	s, some := a.Space, affine.False
	for v := range ir.Walk(k.Body) {
		if v.Op != ir.OpLoop && v.HasEffect() {
			some = s.Or(some, a.When(v))
		}
	}
	// end returns a number that a form is always below.
	end := func(f affine.Form) int64 {
		return int64(sort.Search(int(f.Bounds().Hi+1), func(n int) bool { return a.Never(s.And(s.AtLeastZero(f.Plus(int64(-n))), some)) }))
	}
	for d, id := range ids {
		last := id.Bounds().Hi
		bounds[d] = affine.Interval{Lo: last + 1 - end(id.Times(-1).Plus(last)), Hi: end(id) - 1}
	}
	return bounds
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

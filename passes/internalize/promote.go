package internalize

import (
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A promotion is a private or local array that stands for the part of a buffer that one work-item or
// work-group uses. That part is rows of a few bytes each, from a start that depends on the ids; the array
// holds the rows side by side.
type promotion struct {
	from, to *ir.Memory // to is nil if the kernel only stores
	start    affine.Form
	// pitch is the distance between rows in the buffer, and width that in the array. Both are 0 for one row.
	pitch, width int64
}

// maxPitches bounds the distances between rows that are tried, of which each access may suggest its own.
const maxPitches = 128

func findPromotion(n *ir.Node, m *ir.Memory, accesses []*access.Access, ctx *pass.Context) (*promotion, *remark.Reason) {
	if n.Kernel.Any(func(v *ir.Value) bool { return v.Mem == m && (v.Op == ir.OpAddr || v.Op == ir.OpAtomic || v.Volatile) }) {
		return nil, remark.KeptAccess.With(abi.BufferOf(n, m))
	}
	if !slices.ContainsFunc(accesses, (*access.Access).Reads) {
		return &promotion{from: m}, nil
	}
	scope := access.None
	for i, x := range accesses {
		for _, y := range accesses[:i+1] {
			// Stores that collide matter only through a load that sees them.
			if x.Writes() != y.Writes() {
				scope = max(scope, ctx.Prover.Meet(x, y))
			}
		}
	}
	if scope <= access.Item {
		h := fit(m, ir.Private, accesses, func(access.ID) bool { return true })
		total := traits.OwnBytes(n.Kernel, ir.Private)
		if h != nil && h.to.Size <= cost.PromotedBytes && (total+h.to.Size)*max(n.Range.GroupSize(), cost.UsualGroup) <= cost.PromotedStackBytes {
			return h, nil
		}
	}
	if scope <= access.Group && n.Range.GroupSize() > 0 {
		h := fit(m, ir.Local, accesses, func(id access.ID) bool { return id.Op == ir.OpGroupID })
		if h != nil && traits.OwnBytes(n.Kernel, ir.Local)+omega.RoundUp(h.to.Size, cost.BufferAlign) <= ctx.Target.LocalBytes {
			return h, nil
		}
	}
	return nil, remark.KeptSize.With(abi.BufferOf(n, m))
}

// fit returns the smallest promotion whose start depends only on the ids that its sharers have in common.
func fit(m *ir.Memory, space ir.Space, accesses []*access.Access, common func(access.ID) bool) (best *promotion) {
	var align int64
	for _, x := range accesses {
		align = max(align, x.Size)
	}
	start := accesses[0].Offset.Only(func(t affine.Term) bool {
		return t.Times%align == 0 && !slices.ContainsFunc(new(affine.Walker).Forms(t.Atom.Form()).Leaves, func(a *affine.Atom) bool {
			id, ok := a.Tag.(access.ID)
			return !ok || !common(id)
		}) && simplify.Materialize(ssa.New(), t.Atom.Form()) != nil
	})
	span := affine.Interval{Lo: affine.Inf, Hi: -affine.Inf}
	for _, x := range accesses {
		span = span.Join(x.Offset.Sub(start).Bounds())
	}
	if !span.Finite() {
		return nil
	}
	start = start.Plus(omega.Floor(span.Lo, align) * align)
	pitches := []int64{0}
	for _, x := range accesses {
		rest := x.Offset.Sub(start)
		pitches = append(pitches, omega.GCD(rest.Const, rest.Stride()), omega.Abs(rest.Const))
		for _, t := range rest.Terms {
			pitches = append(pitches, omega.Abs(t.Times))
		}
	}
	slices.Sort(pitches)
	pitches = slices.Compact(pitches)
	for _, pitch := range pitches[:min(len(pitches), maxPitches)] {
		h := &promotion{from: m, to: &ir.Memory{Name: m.Name, Space: space, Align: max(align, cost.WideAlign)}, start: start, pitch: pitch}
		if pitch%align == 0 && h.measure(accesses, align) && (best == nil || h.to.Size < best.to.Size) {
			best = h
		}
	}
	return best
}

// measure sets the width and the size of a promotion, and reports whether no access runs from one row into the next.
func (h *promotion) measure(accesses []*access.Access, align int64) bool {
	rows := int64(1)
	for _, x := range accesses {
		column := x.Offset.Sub(h.start)
		if h.pitch > 0 {
			row := x.Algebra().Div(column, h.pitch)
			rows, column = max(rows, row.Bounds().Hi+1), column.AddTimes(-h.pitch, row)
		}
		h.width = max(h.width, omega.RoundUp(min(column.Bounds().Hi, affine.Inf/2)+x.Size, align))
	}
	size, ok := omega.Mul(rows, h.width)
	h.to.Size = size
	return ok && (h.pitch == 0 || h.width <= h.pitch)
}

// move returns k with the promotion in place of the buffer.
func (h *promotion) move(k *ir.Kernel) *ir.Kernel {
	if h.to == nil {
		return ssa.Without(k, func(v *ir.Value) bool { return v.Mem == h.from })
	}
	return ssa.Rewrite(k, func(r *ssa.Rewriter, old *ir.Value) *ir.Value {
		if old.Mem != h.from && !traits.IsBarrier(old) {
			return r.Copy(old)
		}
		v := r.Draft(old)
		if traits.IsBarrier(old) {
			if h.to.Space == ir.Local {
				v.Int |= ir.FenceLocal
			}
			return r.Emit(v)
		}
		at := r.Binary(ir.OpSub, v.Args[0], simplify.Materialize(r.Builder, h.start))
		if h.pitch > 0 {
			at = r.Binary(ir.OpSub, at, r.With(ir.OpMul, r.With(ir.OpDivU, at, h.pitch), h.pitch-h.width))
		}
		v.Mem, v.Args[0] = h.to, at
		return r.Emit(v)
	})
}

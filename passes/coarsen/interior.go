package coarsen

import (
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A stencil's guards, clamps and wrap-arounds change their answer near the ends of its range. Away from all
// of those they fold, and each offset is its neighbour's plus a constant.

// A box is part of a range.
type box struct{ start, size [3]int64 }

func (b box) cells() int64 { return b.size[0] * b.size[1] * b.size[2] }

func (b box) extent() ir.Range { return ir.Range{Dims: 3, Global: b.size} }

const (
	// widestBorder bounds how far from an end a condition may change, to count as part of the border.
	widestBorder = 64
	// Each round uncovers the conditions that depend on those folded before.
	interiorRounds = 8
)

// interior returns the box inside the border, and the kernel as it is there, with ids that start at 0.
func interior(k *ir.Kernel, r ir.Range, ctx *pass.Context) (*ir.Kernel, box) {
	inside := box{size: r.Global}
	for range interiorRounds {
		cut := withoutBorder(k, ctx.Analyze(k, inside.extent()), inside.size)
		if cut.size == inside.size {
			break
		}
		k = remap(k, cut.extent(), func(b *ssa.Builder, now [3]*ir.Value) ssa.IDs { return ssa.IDs{Global: ssa.Shifted(b, now, cut.start)} })
		for d := range 3 {
			inside.start[d], inside.size[d] = inside.start[d]+cut.start[d], cut.size[d]
		}
	}
	return k, inside
}

// withoutBorder returns the box in which no condition on one id changes near an end.
func withoutBorder(k *ir.Kernel, a *access.Analysis, size [3]int64) box {
	start, end := [3]int64{}, size
	seen := map[*affine.Cond]bool{}
	var note func(c *affine.Cond)
	note = func(c *affine.Cond) {
		if seen[c] {
			return
		}
		seen[c] = true
		for _, part := range c.Parts {
			note(part)
		}
		if len(c.Form.Terms) != 1 {
			return
		}
		t := c.Form.Terms[0]
		id, ok := t.Atom.Tag.(access.ID)
		at := -c.Form.Const // the first id on the far side of the change
		if t.Times < 0 {
			at = c.Form.Const + 1
		}
		switch near := min(size[id.Dim]/4, widestBorder); {
		case !ok:
		case at <= near:
			start[id.Dim] = max(start[id.Dim], at)
		case at >= size[id.Dim]-near:
			end[id.Dim] = min(end[id.Dim], at)
		}
	}
	for v := range ir.Walk(k.Body) {
		if v.Type == ir.Bool {
			note(a.Cond(v))
		}
		if !v.Type.IsInt() {
			continue
		}
		for _, t := range a.Form(v).Terms {
			switch q := t.Atom; {
			case q.Kind == affine.Choice:
				note(q.If)
			case q.Kind == affine.Quotient && q.Finite() && q.Hi-q.Lo <= 2:
				note(a.Space.AtMost(q.Form(), affine.Number(q.Lo)))
				note(a.Space.AtMost(affine.Number(q.Hi), q.Form()))
			}
		}
	}
	return box{start, [3]int64{end[0] - start[0], end[1] - start[1], end[2] - start[2]}}
}

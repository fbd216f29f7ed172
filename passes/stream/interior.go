package stream

import (
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Most tiles are away from the sides of the grid. There x < 1 is false in every cell and x < w-1 is true, so halo
// stages, kept borders and the stores of single words fold away. Such tiles get a copy of the loop for themselves.
// In the others, of a block's cells at 4k to 4k+3, only the first can be at x < 1, and that is where k < 1.

// widestBorder bounds how far from a side a test may change, to count as part of the border.
const widestBorder = 16

// An edge is a test of whether a cell of the block is before some coordinate.
type edge struct {
	axis     int
	cell, at int64
}

// finish returns the body, with its tests of coordinates made cheap.
func (e *emitter) finish() []*ir.Value {
	cells := map[*ir.Value]edge{}
	for a, axis := range e.axes {
		for cell, c := range axis.coordinate {
			cells[c] = edge{axis: a, cell: int64(cell)}
		}
	}
	body, edges := e.Finish(), map[*ir.Value]edge{}
	inner := [2]affine.Interval{affine.Everything, affine.Everything}
	for v := range ir.Walk(body) {
		if v.Op != ir.OpLtS || v.Args[1].Op != ir.OpConst {
			continue
		}
		test, ok := cells[v.Args[0]]
		if !ok {
			continue
		}
		test.at = v.Args[1].Int
		edges[v] = test
		if size := e.grid.size[test.axis]; test.at <= min(widestBorder, size/4) {
			inner[test.axis] = inner[test.axis].Meet(affine.Interval{Lo: max(test.at, 0), Hi: size - 1})
		} else if test.at >= size-min(widestBorder, size/4) {
			inner[test.axis] = inner[test.axis].Meet(affine.Interval{Hi: min(test.at, size) - 1})
		}
	}
	b := ssa.New()
	inside := e.inside(b, inner)
	e.copy(b, body, edges, inner, inside)
	e.copy(b, body, edges, [2]affine.Interval{affine.Everything, affine.Everything}, b.Not(inside))
	return b.Finish()
}

// inside returns the condition that the work-group is to run the loop for a tile that lies in a box.
func (e *emitter) inside(b *ssa.Builder, within [2]affine.Interval) *ir.Value {
	tile := ssa.Unflatten(b, b.ID(ir.OpGroupID, 0), e.tiles())
	var inside *ir.Value
	for a, in := range within {
		if in == affine.Everything {
			continue
		}
		first, last := ceil(in.Lo+e.low[a], e.own[a]), omega.Floor(in.Hi+1+e.low[a]-e.block[a]*e.group[a], e.own[a])
		if first > last {
			return b.Bool(false)
		}
		inside = b.And(inside, b.Below(b.With(ir.OpSub, tile[a], first), last+1-first))
	}
	if inside == nil || !e.interior {
		return b.Bool(false)
	}
	return inside
}

// copy adds the body under a guard, for tiles that lie in a box.
func (e *emitter) copy(b *ssa.Builder, body []*ir.Value, edges map[*ir.Value]edge, within [2]affine.Interval, guard *ir.Value) {
	r := ssa.NewRewriter(b)
	r.Guard, r.Visit = guard, func(v *ir.Value) *ir.Value {
		test, isEdge := edges[v]
		switch in := within[test.axis]; {
		case e.branchless[v]:
			return branchless(b, r.Copy(v))
		case !isEdge:
			return r.Copy(v)
		case test.at <= in.Lo || test.at > in.Hi:
			return b.Bool(test.at > in.Hi)
		case !e.aligned(test.axis):
			return r.Copy(v)
		}
		block := e.block[test.axis]
		before := -omega.Floor(test.cell-test.at, block)
		if before <= 0 || before >= e.grid.size[test.axis]/block {
			return b.Bool(before > 0)
		}
		return b.Op(ir.OpLtS, ir.Bool, r.New(e.axes[test.axis].block), b.Const(ir.I32, before))
	}
	r.Body(body)
}

// branchless returns a choice between floats as a call of select. NVIDIA's driver makes a branch of a ?: that has
// arithmetic behind it, and then overlaps no two cells' work.
func branchless(b *ssa.Builder, v *ir.Value) *ir.Value {
	if v.Op != ir.OpSelect || v.Type != ir.F32 && v.Type != ir.F64 {
		return v
	}
	bits := ir.Int(v.Type.Size())
	return b.Emit(ir.Value{
		Op: ir.OpCall, Type: v.Type, Name: "select(" + v.Type.C() + "," + v.Type.C() + "," + bits.C() + ")",
		Args: []*ir.Value{v.Args[2], v.Args[1], b.Op(ir.OpZExt, bits, v.Args[0])},
	})
}

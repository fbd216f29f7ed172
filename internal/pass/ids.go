package pass

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// IDs are the ids that a kernel is to see. Local and Group are needed only if it asks for them.
type IDs struct{ Global, Local, Group [3]*ir.Value }

// Launched returns the ids of the launch itself.
func Launched(b *ssa.Builder) (ids IDs) {
	for d := range 3 {
		ids.Global[d], ids.Local[d], ids.Group[d] = b.ID(ir.OpGlobalID, d), b.ID(ir.OpLocalID, d), b.ID(ir.OpGroupID, d)
	}
	return ids
}

// Ungrouped returns the ids of a work-item with the given global ids, were it in groups of the given size.
func Ungrouped(b *ssa.Builder, global [3]*ir.Value, local [3]int64) IDs {
	ids := IDs{Global: global}
	for d, size := range local {
		if size > 0 {
			ids.Local[d], ids.Group[d] = b.With(ir.OpRemU, global[d], size), b.With(ir.OpDivU, global[d], size)
		}
	}
	return ids
}

// Unflatten returns the coordinates of the index-th point of a box, with dimension 0 running fastest.
func Unflatten(b *ssa.Builder, index *ir.Value, box [3]int64) [3]*ir.Value {
	point := [3]*ir.Value{b.Index(0), b.Index(0), b.Index(0)}
	for d, rest := 0, box[0]*box[1]*box[2]; d < 3 && rest > 1; d++ {
		if rest /= box[d]; rest == 1 {
			point[d] = index
		} else {
			point[d], index = b.With(ir.OpRemU, index, box[d]), b.With(ir.OpDivU, index, box[d])
		}
	}
	return point
}

// Inside returns the condition that a point lies in a box.
func Inside(b *ssa.Builder, point [3]*ir.Value, box [3]int64) (inside *ir.Value) {
	for d, size := range box {
		inside = b.And(inside, b.Below(point[d], size))
	}
	return inside
}

// Of returns the value of a work-item function that gives an id, and nil for anything else.
func (ids IDs) Of(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpGlobalID:
		return ids.Global[v.Int]
	case ir.OpLocalID:
		return ids.Local[v.Int]
	case ir.OpGroupID:
		return ids.Group[v.Int]
	}
	return nil
}

// Rewriter returns a rewriter that copies a body with these ids, under a guard.
func (ids IDs) Rewriter(b *ssa.Builder, guard *ir.Value) *ssa.Rewriter {
	r := ssa.NewRewriter(b)
	r.Guard, r.Visit = guard, func(v *ir.Value) *ir.Value {
		if id := ids.Of(v); id != nil {
			return id
		}
		return r.Copy(v)
	}
	return r
}

// Active returns the size of the least box, from the origin, outside which no work-item has any effect.
func Active(a *access.Analysis, k *ir.Kernel) (box [3]int64) {
	for v := range ir.Walk(k.Body) {
		if v.Op == ir.OpLoop || !v.HasEffect() || IsBarrier(v) {
			continue
		}
		when := a.When(v)
		for d := 0; d < 3 && when != affine.False; d++ {
			box[d] = max(box[d], Highest(a.Global[d], when)+1)
		}
	}
	return box
}

// Highest returns a bound on an id, given a condition.
func Highest(id affine.Form, when *affine.Cond) int64 {
	high := id.Const
	for _, t := range id.Terms {
		high += t.Times * when.Narrow(t.Atom).Hi
	}
	for _, c := range when.Conjuncts() {
		if limit := c.Form.Add(id); c.Relation == affine.NonNegative && limit.IsConst() {
			high = min(high, limit.Const)
		}
	}
	return high
}

// Transposes reports whether a kernel has an access that runs along dimension 1, and far apart along dimension 0.
func Transposes(a *access.Analysis) bool {
	return !a.Global[1].IsConst() && slices.ContainsFunc(a.Accesses(), func(x *access.Access) bool {
		across, known := a.Step(x.Offset)
		down := omega.Abs(x.Offset.Coefficient(a.Global[1].Terms[0].Atom))
		return x.Space() == ir.Global && known && down > 0 && down <= 16 && omega.Abs(across) > 64
	})
}

// Shares reports whether neighbouring work-items may load the same elements.
func Shares(a *access.Analysis) bool {
	last := map[*ir.Memory]*access.Access{}
	for _, x := range a.Accesses() {
		step, known := a.Step(x.Offset)
		if x.Space() != ir.Global || !x.Reads() || !known || step == 0 || omega.Abs(step) > x.Size {
			continue
		}
		if y := last[x.Mem]; y != nil && !x.Offset.Equal(y.Offset) && x.Bytes.Lo <= y.Bytes.Hi && y.Bytes.Lo <= x.Bytes.Hi {
			return true
		}
		last[x.Mem] = x
	}
	return false
}

package ssa

import "github.com/fusec/fusec/ir"

// IDs are the ids that a kernel is to see. Local and Group are needed only if it asks for them.
type IDs struct{ Global, Local, Group [3]*ir.Value }

// LaunchIDs returns the ids of the launch itself.
func LaunchIDs(b *Builder) (ids IDs) {
	for d := range 3 {
		ids.Global[d], ids.Local[d], ids.Group[d] = b.ID(ir.OpGlobalID, d), b.ID(ir.OpLocalID, d), b.ID(ir.OpGroupID, d)
	}
	return ids
}

// UngroupedIDs returns the ids of a work-item with the given global ids, were it in groups of the given size.
func UngroupedIDs(b *Builder, global [3]*ir.Value, local [3]int64) IDs {
	ids := IDs{Global: global}
	for d, size := range local {
		if size > 0 {
			ids.Local[d], ids.Group[d] = b.With(ir.OpRemU, global[d], size), b.With(ir.OpDivU, global[d], size)
		}
	}
	return ids
}

// Unflatten returns the coordinates of the index-th point of a box, with dimension 0 running fastest.
func Unflatten(b *Builder, index *ir.Value, box [3]int64) [3]*ir.Value {
	point := [3]*ir.Value{b.Index(0), b.Index(0), b.Index(0)}
	for d, rest := 0, box[0]*box[1]*box[2]; d < 3 && rest > 1; d++ {
		rest /= box[d]
		if rest == 1 {
			point[d] = index
		} else {
			point[d], index = b.With(ir.OpRemU, index, box[d]), b.With(ir.OpDivU, index, box[d])
		}
	}
	return point
}

// Inside returns the condition that a point lies in a box.
func Inside(b *Builder, point [3]*ir.Value, box [3]int64) (inside *ir.Value) {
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
func (ids IDs) Rewriter(b *Builder, guard *ir.Value) *Rewriter {
	r := NewRewriter(b)
	r.Guard, r.Visit = guard, func(v *ir.Value) *ir.Value {
		if id := ids.Of(v); id != nil {
			return id
		}
		return r.Copy(v)
	}
	return r
}

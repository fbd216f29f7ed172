package specialize

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// For a class of sizes, a launch gets the largest range that it has in the class, and a guard that leaves the work-items
// of the real one. With n up to 4096, a launch over (n + 255) / 256 * 256 in groups of 256 becomes
//
//	over 4096:   if (group < (n + 255) / 256) …
//
// where n is a symbol, as it is in the scalars that follow it. So the proofs know how ranges and scalars are related.

// widest returns the launch of a command with its largest range, and the forms of the dimensions that follow sizes.
func (s *specializer) widest(command, launch *ir.Node) (*ir.Node, [3]*affine.Form) {
	extents := s.Sizes.ExtentsOf(command)
	if extents == [3]*affine.Form{} {
		return launch, extents
	}
	if command.Kind != ir.KernelNode {
		element := command.Size / launch.Range.Items()
		s.Sizes.RequireMultiple(*extents[0], element)
		extents[0] = new(s.Sizes.Space.Div(*extents[0], element))
	}
	wide := *launch
	for d, extent := range extents {
		if extent == nil {
			continue
		}
		local := max(launch.Range.Local[d], 1)
		if traits.ObservesGroup(launch.Kernel) {
			s.Sizes.RequireMultiple(*extent, local)
		}
		wide.Range.Global[d] = omega.RoundUp(extent.Bounds().Hi, local)
	}
	return &wide, extents
}

func (b *binder) followsSizes(p ir.Param, a ir.Arg) bool {
	if b.class == nil || p.Mem != nil || !p.Type.IsInt() || p.Type.Lanes() > 1 {
		return false
	}
	_, follows := b.class.Scalars[a.Slot]
	return follows
}

// groups returns the number of work-groups in a dimension that follows sizes.
func (b *binder) groups(d int64) *ir.Value {
	return simplify.Materialize(b.Builder, b.class.Space.Div(*b.extents[d], b.recorded.Range.Local[d]))
}

// launched returns the condition that the real range has this work-item. Where groups matter it is the same for all of one.
func (b *binder) launched() (inside *ir.Value) {
	if !slices.ContainsFunc(b.extents[:], func(f *affine.Form) bool { return f != nil }) {
		return nil
	}
	grouped := traits.ObservesGroup(b.recorded.Kernel)
	for d, extent := range b.extents {
		switch {
		case extent == nil:
		case grouped:
			inside = b.And(inside, b.Op(ir.OpLtS, ir.Bool, b.ID(ir.OpGroupID, d), b.groups(int64(d))))
		default:
			inside = b.And(inside, b.Op(ir.OpLtS, ir.Bool, b.ID(ir.OpGlobalID, d), simplify.Materialize(b.Builder, *extent)))
		}
	}
	return inside
}

// sizedID returns the value of a work-item function that follows sizes, and nil for any other.
func (b *binder) sizedID(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpGlobalSize && b.extents[v.Int] != nil:
		return simplify.Materialize(b.Builder, *b.extents[v.Int])
	case v.Op == ir.OpNumGroups && b.extents[v.Int] != nil:
		return b.groups(v.Int)
	}
	return nil
}

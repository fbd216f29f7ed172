package traits

import (
	"slices"

	"github.com/fusec/fusec/ir"
)

// SubGroups is what some specialized kernels ask of the sub-groups of a launch that they share.
type SubGroups struct {
	// Attributes are those that demand a size, or nil if the driver chooses.
	Attributes []string
	// rigid is set if what the kernels do may depend on which work-items run side by side.
	rigid bool
}

// SubGroupsOf returns what a specialized kernel asks.
func SubGroupsOf(k *ir.Kernel) SubGroups { return SubGroups{k.Attributes, k.Any(Rigid)} }

// Suits reports whether one launch can give both what they ask.
func (s SubGroups) Suits(t SubGroups) bool {
	return slices.Equal(s.Attributes, t.Attributes) || s.Attributes == nil && !s.rigid || t.Attributes == nil && !t.rigid
}

// With returns what two that suit each other ask together.
func (s SubGroups) With(t SubGroups) SubGroups {
	if s.Attributes == nil {
		s.Attributes = t.Attributes
	}
	return SubGroups{s.Attributes, s.rigid || t.rigid}
}

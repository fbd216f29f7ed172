package specialize

import (
	"strings"

	"github.com/fusec/fusec/internal/attribute"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
)

// keepsAttributes reports whether generated code would mean what a kernel's attributes do, and remarks if not.
func (s *specializer) keepsAttributes(n *ir.Node, k *ir.Kernel) bool {
	if unknown := attribute.Only(k.Attributes, attribute.Unknown); unknown != nil {
		s.Remark(remark.Attribute.With(attribute.Name(unknown[0])), n)
		return false
	}
	observes := func(v *ir.Value) bool { return v.Op == ir.OpCollective && strings.Contains(v.Name, "sub_group") }
	if attribute.Binding(k.Attributes) == nil && k.Any(observes) {
		s.Remark(remark.OpenSubGroups.With(), n)
		return false
	}
	return true
}

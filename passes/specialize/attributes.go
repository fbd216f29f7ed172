package specialize

import (
	"strings"

	"github.com/fusec/fusec/internal/attribute"
	"github.com/fusec/fusec/ir"
)

// keepsAttributes reports whether generated code would mean what a kernel's attributes do, and remarks if not.
func (s *specializer) keepsAttributes(n *ir.Node, k *ir.Kernel) bool {
	if unknown := attribute.Only(k.Attributes, attribute.Unknown); unknown != nil {
		s.Remark("attribute", []*ir.Node{n}, "%s runs unfused: fusec does not know what its attribute %s means", k.Name, attribute.Name(unknown[0]))
		return false
	}
	observes := func(v *ir.Value) bool { return v.Op == ir.OpCollective && strings.Contains(v.Name, "sub_group") }
	if attribute.Binding(k.Attributes) == nil && k.Any(observes) {
		s.Remark("sub-groups", []*ir.Node{n}, "%s runs unfused: it depends on its sub-groups, and the driver may choose another size for other code", k.Name)
		return false
	}
	return true
}

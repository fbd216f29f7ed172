package plan

import (
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/ir"
)

// overflow returns a launch of generated code whose work-group may not fit the stack of a CPU's thread, and what it needs. No driver
// reports that; the process dies. Any pass can lengthen a value's life or enlarge a group, so this looks at what they all leave.
func overflow(g *ir.Graph, target ir.Target) (*ir.Node, int64) {
	if !target.CPU {
		return nil, 0
	}
	type launch struct {
		kernel *ir.Kernel
		local  [3]int64
	}
	seen := map[launch]bool{}
	for _, n := range g.Nodes {
		key := launch{n.Kernel, n.Range.Local}
		if n.Kind != ir.KernelNode || n.Alone || seen[key] {
			continue
		}
		seen[key] = true
		if bytes := cost.Stack(n.Kernel, n.Range); bytes > cost.StackLimit {
			return n, bytes
		}
	}
	return nil, 0
}

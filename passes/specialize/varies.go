package specialize

import (
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// manyValues is the number of values from which a scalar is taken for a step of a loop, and not for a choice
// among a few cases that are each worth folding.
const manyValues = 3

// A parameter is one of a kernel's.
type parameter struct {
	kernel *ir.Kernel
	index  int
}

// varying returns the scalar parameters that get many values, and on which no proof can rest. They stay
// arguments, so that the launches share one kernel through all the passes.
func varying(g *ir.Graph) map[parameter]bool {
	values, many := map[parameter]map[string]bool{}, map[parameter]bool{}
	for _, n := range g.Nodes {
		for i := 0; n.Kernel != nil && i < len(n.Kernel.Params); i++ {
			p, a := parameter{n.Kernel, i}, n.Args[i]
			if a.Kind != ir.ValueArg || a.Slot != 0 || n.Kernel.Params[i].Mem != nil || len(values[p]) == manyValues {
				continue
			}
			if values[p] == nil {
				values[p] = map[string]bool{}
			}
			values[p][string(a.Bytes)] = true
			if len(values[p]) == manyValues {
				many[p] = !traits.AffectsAddresses(n.Kernel, i)
			}
		}
	}
	return many
}

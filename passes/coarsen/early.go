package coarsen

import (
	"slices"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// A GPU divides doubles, and takes their roots, with a branch, and its driver starts no load before a branch that the load
// comes after. A tile would so wait for memory once for each cell, or more often.

// loadsFirst returns a tile's code with its loads before its first such branch, as far as their places follow from the ids.
func loadsFirst(k *ir.Kernel) *ir.Kernel {
	first := slices.IndexFunc(k.Body, cost.Branches)
	if first < 0 || k.Any(traits.IsLoop) {
		return k
	}
	written, onData := traits.Written(k), map[*ir.Value]bool{}
	var loads []*ir.Value
	for _, v := range k.Body {
		waits := onData[v.Guard] || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return onData[a] })
		onData[v] = waits || !v.Op.Speculatable()
		if v.Op == ir.OpLoad && v.Space() == ir.Global && !waits && !written[v.Mem] && !v.Volatile {
			loads = append(loads, v)
		}
	}
	return ssa.Hoisted(k, map[*ir.Value][]*ir.Value{k.Body[first]: loads})
}

package ranges

import (
	"slices"

	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
)

// What a size is used for is seen by following it through each kernel. In
//
//	for (c = item; c < cols; c += 256) sum += x[row * cols + c];
//
// cols is multiplied by something that comes from an id, so it is a pitch; and it ends a loop.

// A role is what the kernels do with a size.
type role struct{ pitch, looped bool }

// A source is what an integer is made from: a bit for each of the first sizes, and one for ids and counters.
type source uint64

const (
	moving    source = 1 << 63
	mostSizes        = 63
)

func sourceOf(e *sizes.Expr) source {
	switch {
	case e == nil:
		return 0
	case e.Op == sizes.Variable && e.Value < mostSizes:
		return 1 << e.Value
	}
	return sourceOf(e.X) | sourceOf(e.Y)
}

func findRoles(g *ir.Graph, p *sizes.Problem) []role {
	var pitches, looped source
	plain := map[*ir.Kernel]*ir.Kernel{}
	for _, n := range g.Nodes {
		if n.Kernel == nil || n.Kernel.Opaque != "" {
			continue
		}
		if plain[n.Kernel] == nil {
			plain[n.Kernel] = simplify.Variables(n.Kernel)
		}
		from := sources(plain[n.Kernel], n, p)
		for v := range ir.Walk(plain[n.Kernel].Body) {
			for i := 0; (v.Op == ir.OpMul || v.Op.IsDivision()) && i < 2; i++ {
				if size := from[v.Args[i]]; size&moving == 0 && from[v.Args[1-i]]&moving != 0 {
					pitches |= size
				}
			}
			if v.Op == ir.OpLoop {
				looped |= from[v.Args[0]]
			}
		}
	}
	roles := make([]role, len(p.Values))
	for i := range roles[:min(len(roles), mostSizes)] {
		roles[i] = role{pitch: pitches>>i&1 != 0, looped: looped>>i&1 != 0}
	}
	return roles
}

// sources returns what each value of a node's kernel is made from. It does not follow data through memory or floats.
func sources(k *ir.Kernel, n *ir.Node, p *sizes.Problem) map[*ir.Value]source {
	from := map[*ir.Value]source{}
	for v := range ir.Walk(k.Body) {
		switch {
		case v.Op == ir.OpParam:
			from[v] = sourceOf(p.Scalars[n.Args[v.Int].Slot])
		case v.Op == ir.OpGlobalSize || v.Op == ir.OpNumGroups:
			from[v] = sourceOf(p.Extents[n.Commands[0]][v.Int])
		case slices.Contains([]ir.Op{ir.OpGlobalID, ir.OpLocalID, ir.OpGroupID, ir.OpPhi}, v.Op):
			from[v] = moving
		case v.Op.IsInteger() || v.Op == ir.OpCall && v.Type.IsInt():
			for _, a := range v.Args {
				from[v] |= from[a]
			}
		}
	}
	return from
}

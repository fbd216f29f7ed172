package pass

import (
	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// An Era is equal for two nodes that nothing outside the device's work can tell apart: they wait for the same
// gates, the same host tasks and signals wait for them, and no fence or stray pointer lies between them in the list.
type Era struct {
	walls, watchers int
	gates           gating.Set
}

// Eras returns the era of each node of a graph whose edges are its true dependences. A wall has one of its own.
func Eras(g *ir.Graph) []Era {
	// Sets of watchers are numbered as they grow, one watcher at a time.
	watchers, numbers := map[*ir.Node]int{}, map[[2]int]int{}
	for i, n := range g.Nodes {
		if !gating.IsGate(n) && n.Kind != ir.SignalNode {
			continue
		}
		for _, before := range n.After {
			grown := [2]int{watchers[before], i}
			if numbers[grown] == 0 {
				numbers[grown] = len(numbers) + 1
			}
			watchers[before] = numbers[grown]
		}
	}
	gates, eras, walls := gating.Find(g), make([]Era, len(g.Nodes)), 0
	for i, n := range g.Nodes {
		if isWall(n) {
			eras[i], walls = Era{walls: walls + 1}, walls+2
		} else {
			eras[i] = Era{walls, watchers[n], gates[n]}
		}
	}
	return eras
}

func isWall(n *ir.Node) bool {
	roams := n.Alone && n.Kernel != nil && (n.Kernel.Opaque != "" || traits.MayAccessUnknownMemory(n.Kernel))
	return roams || gating.IsGate(n) || n.Kind == ir.FenceNode || n.Kind == ir.SignalNode
}

// Follows reports whether a node of this era waits for one of another that is earlier in the list, if they conflict.
func (e Era) Follows(earlier Era) bool { return earlier.gates.Within(e.gates) }

// InSeveralEras returns the buffers that nodes of different eras are given, and the concurrent ones. Bytes of one that a
// launch does not store may belong to something that runs beside it.
func InSeveralEras(g *ir.Graph) map[*ir.Buffer]bool {
	first, several := map[*ir.Buffer]Era{}, concurrent(g)
	for at, era := range Eras(g) {
		for _, a := range g.Nodes[at].Args {
			earlier, seen := first[a.Buffer]
			if !seen {
				first[a.Buffer] = era
			} else if earlier != era {
				several[a.Buffer] = true
			}
		}
	}
	return several
}

func concurrent(g *ir.Graph) map[*ir.Buffer]bool {
	found := map[*ir.Buffer]bool{}
	for _, b := range g.Buffers {
		if b.Concurrent {
			found[b] = true
		}
	}
	return found
}

// OutOfTurn returns the buffers that a node is given without waiting for the gates of an earlier one that is given
// them, and the concurrent ones. A launch that stored all of such a buffer would have to wait for its other users too.
func OutOfTurn(g *ir.Graph) map[*ir.Buffer]bool {
	gates, last, found := gating.Find(g), map[*ir.Buffer]gating.Set{}, concurrent(g)
	for _, n := range g.Nodes {
		for _, a := range n.Args {
			if earlier, seen := last[a.Buffer]; seen && !earlier.Within(gates[n]) {
				found[a.Buffer] = true
			}
			last[a.Buffer] = gates[n]
		}
	}
	return found
}

// Package barrier removes synchronization that nothing needs: between commands, and inside kernels.
package barrier

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

type use struct {
	pass.Use
	node  *ir.Node
	gates gating.Set
}

// Queue drops the barrier and empty nodes and the recorded edges, and gives each node an edge from those
// before it with which it may conflict. Two that conflict and were not ordered keep the order of the list,
// unless that would make one wait for the outside. Host, wait and signal nodes keep all their order, and so do kernels that
// print or cannot be read, among themselves.
func Queue(g *ir.Graph, ctx *pass.Context) error {
	gates, kept := gating.Find(g), keptEdges(g)
	keepUnseenOrder(g, kept)
	g.Nodes = slices.DeleteFunc(g.Nodes, dropped)
	var fence *ir.Node   // the last
	var since []*ir.Node // and the nodes after it
	live := map[*ir.Buffer]*history{}
	for _, n := range g.Nodes {
		n.After = kept[n]
		if fence != nil && n.Kind != ir.SignalNode && gates[fence].Within(gates[n]) {
			n.After = append(n.After, fence)
		}
		if n.Kind == ir.FenceNode {
			since = slices.DeleteFunc(since, func(m *ir.Node) bool { return !pass.Specialized(m) || !gates[m].Within(gates[n]) })
			n.After, fence, since = lo.Uniq(append(n.After, since...)), n, nil
			continue
		}
		for _, u := range append(ctx.Uses(n), hiddenUses(g, n)...) {
			if live[u.Buffer] == nil {
				live[u.Buffer] = &history{}
			}
			live[u.Buffer].add(use{u, n, gates[n]})
		}
		n.After, since = lo.Uniq(n.After), append(since, n)
	}
	return nil
}

func dropped(n *ir.Node) bool { return n.Kind == ir.BarrierNode || n.Kind == ir.EmptyNode }

// keptEdges returns the edges that keep each node after its nearest gates, and each gate or signal after
// all that led to it since those.
func keptEdges(g *ir.Graph) map[*ir.Node][]*ir.Node {
	nearest, kept := map[*ir.Node][]*ir.Node{}, map[*ir.Node][]*ir.Node{}
	for _, n := range g.Nodes {
		for _, m := range n.After {
			if gating.IsGate(m) {
				nearest[n] = append(nearest[n], m)
			} else {
				nearest[n] = append(nearest[n], nearest[m]...)
			}
		}
		nearest[n] = lo.Uniq(nearest[n])
		kept[n] = slices.Clone(nearest[n])
		if !gating.IsGate(n) && n.Kind != ir.SignalNode {
			continue
		}
		seen := map[*ir.Node]bool{}
		for work := slices.Clone(n.After); len(work) > 0; work = work[1:] {
			if m := work[0]; !seen[m] && !gating.IsGate(m) {
				seen[m], work = true, append(work, m.After...)
				if !dropped(m) {
					kept[n] = append(kept[n], m)
				}
			}
		}
	}
	return kept
}

// hiddenUses returns what a kernel may touch beyond its arguments.
func hiddenUses(g *ir.Graph, n *ir.Node) (uses []pass.Use) {
	k := n.Kernel
	if k == nil || !n.Alone {
		return nil
	}
	opaque, anywhere := k.Opaque != "", traits.MayAccessUnknownMemory(k)
	for i := 0; (opaque || anywhere) && i < len(g.Buffers); i++ {
		if b := g.Buffers[i]; anywhere || b.Exposed {
			uses = append(uses, pass.Use{Buffer: b, Bytes: affine.Everything, Writes: true})
		}
	}
	return uses
}

// keepUnseenOrder adds the edges that keep in order the kernels which may print, or use memory that is not the graph's.
func keepUnseenOrder(g *ir.Graph, kept map[*ir.Node][]*ir.Node) {
	unseen := func(n *ir.Node) bool {
		k := n.Kernel
		return k != nil && n.Alone && (k.Opaque != "" || traits.MayAccessUnknownMemory(k) || traits.Prints(k))
	}
	if !slices.ContainsFunc(g.Nodes, unseen) {
		return
	}
	latest := map[*ir.Node][]*ir.Node{} // the nearest such kernels that a node is, or waits for
	for _, n := range g.Nodes {
		latest[n] = lo.Uniq(lo.FlatMap(n.After, func(m *ir.Node, _ int) []*ir.Node { return latest[m] }))
		if unseen(n) {
			kept[n], latest[n] = append(kept[n], latest[n]...), []*ir.Node{n}
		}
	}
}

// A history is the uses of a buffer that later ones must still be compared with.
type history struct{ reads, writes []use }

// remembered bounds a history, which keeps the edges few where each command has a window of its own.
const remembered = 48

// add orders a use after the earlier ones that it conflicts with. Whatever conflicts with one that a write
// covers waits for that write.
func (h *history) add(u use) {
	lists := []*[]use{&h.writes}
	if u.Writes {
		lists = append(lists, &h.reads)
	}
	for _, list := range lists {
		for _, e := range *list {
			if common := e.Bytes.Meet(u.Bytes); e.node != u.node && common.Lo <= common.Hi && e.gates.Within(u.gates) {
				u.node.After = append(u.node.After, e.node)
			}
		}
	}
	switch {
	case gating.IsGate(u.node): // what must follow it has an edge already
	case !u.Writes:
		h.reads = append(h.reads, u)
	default:
		crowded, own := len(h.reads)+len(h.writes) > remembered, u.Bytes
		for _, list := range lists {
			*list = slices.DeleteFunc(*list, func(e use) bool {
				// This write stands, from now on, for a use that reaches little farther, as a stencil's reads do.
				near := e.Bytes.Within(affine.Interval{Lo: own.Lo - (own.Hi-own.Lo)/4, Hi: own.Hi + (own.Hi-own.Lo)/4})
				common := e.Bytes.Meet(own)
				replaces := e.gates == u.gates && (crowded || near && common.Lo <= common.Hi || e.Bytes.Within(u.Bytes))
				if replaces { // so it must follow that, even if they do not conflict
					u.Bytes = u.Bytes.Join(e.Bytes)
					if e.node != u.node {
						u.node.After = append(u.node.After, e.node)
					}
				}
				return replaces
			})
		}
		h.writes = append(h.writes, u)
	}
}

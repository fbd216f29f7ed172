// Package barrier removes synchronization that nothing needs: between commands, and inside kernels.
package barrier

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

type use struct {
	pass.Use
	node *ir.Node
}

// Queue drops the barrier and empty nodes and all recorded edges, and gives each node an edge from those
// before it with which it may conflict. Two that conflict and were not ordered keep the order of the list.
func Queue(g *ir.Graph, ctx *pass.Context) error {
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n *ir.Node) bool { return n.Kind == ir.BarrierNode || n.Kind == ir.EmptyNode })
	var wall *ir.Node    // the last node that all must wait for
	var since []*ir.Node // and those after it
	live := map[*ir.Buffer][]use{}
	unseen := &ir.Buffer{} // stands for printed output and program-scope variables
	for _, n := range g.Nodes {
		if n.After = nil; wall != nil {
			n.After = []*ir.Node{wall}
		}
		if n.Kind == ir.FenceNode || n.Alone && n.Kernel != nil && pass.Strays(n.Kernel) {
			n.After = append(n.After, since...)
			wall, since = n, nil
			clear(live)
			continue
		}
		uses := ctx.Uses(n)
		if k := n.Kernel; n.Alone && k != nil && (k.Opaque != "" || pass.Prints(k)) {
			uses = append(uses, pass.Use{Buffer: unseen, Writes: true})
		}
		for _, u := range uses {
			live[u.Buffer] = add(live[u.Buffer], use{u, n})
		}
		n.After, since = lo.Uniq(n.After), append(since, n)
	}
	return nil
}

// add orders a use after the earlier ones of its buffer that it conflicts with. It returns those that
// later uses must still be compared with: whatever conflicts with one that a write covers waits for that write.
func add(earlier []use, u use) []use {
	for _, e := range earlier {
		if common := e.Bytes.Meet(u.Bytes); e.node != u.node && (e.Writes || u.Writes) && common.Lo <= common.Hi {
			u.node.After = append(u.node.After, e.node)
		}
	}
	if u.Writes {
		earlier = slices.DeleteFunc(earlier, func(e use) bool { return e.Bytes.Within(u.Bytes) })
	}
	return append(earlier, u)
}

package pass

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
)

// No pass imports another, and only the driver runs one. A pass that weighs a change must still know what the
// others would make of it, so the driver lends it their answers. None of these changes the graph.

// Services are those answers, for specialized nodes that need not be in the graph.
type Services struct {
	// Estimate returns the nanoseconds that a node will take, once it is coarsened.
	Estimate func(n *ir.Node) float64
	// Pair returns a node that does the work of two, the first first, or nil if no launch can. The caller sees to
	// their parameters and their floating-point options.
	Pair func(first, second *ir.Node) *ir.Node
	// OneGroup returns a node whose one work-group, a line of some size, does the work of some nodes in their order; or nil.
	OneGroup func(nodes []*ir.Node, size int64) *ir.Node
	// Regrouped returns a node with work-groups that are lines of some size, or nil. If its work-items are free, they
	// take turns in at most so many work-groups.
	Regrouped func(n *ir.Node, size, groups int64) *ir.Node
	// Resizable reports whether the work-groups of a cooperative node may be parts of larger ones.
	Resizable func(n *ir.Node) bool
	// Try returns the launches that the passes after streaming would make of a Subgraph, which they change.
	Try func(Subgraph) []Launch
}

// A Subgraph is a graph of copies of some nodes, with the edges among them. The one command of each is its place in the list.
type Subgraph struct {
	*ir.Graph
	Choices Choices
}

// Subgraph returns that of some nodes of a graph.
func (c *Context) Subgraph(g *ir.Graph, nodes []*ir.Node) Subgraph {
	part := (&ir.Graph{Buffers: g.Buffers, Nodes: nodes}).Clone()
	own := lo.Keyify(part.Nodes)
	var groups []Group
	for i, n := range part.Nodes {
		n.Commands, n.After = []int{i}, slices.DeleteFunc(n.After, func(m *ir.Node) bool { return !lo.HasKey(own, m) })
		if choice := c.ChoiceOf(nodes[i]); choice != c.Choice {
			groups = append(groups, Group{[]int{i}, choice})
		}
	}
	return Subgraph{part, NewChoices(c.Choice, groups)}
}

// A Launch is some commands, with the nanoseconds that they should take. It Flips some bytes between buffers and their twins.
type Launch struct {
	Commands []int
	Time     float64
	Flips    int64
}

// InvalidateEdges tells the driver that the pass has moved accesses between nodes, or has left empty nodes. When
// the pass returns, the driver finds the dependences again, from the order of the list.
func (c *Context) InvalidateEdges() { c.staleEdges = true }

// TakeStaleEdges reports, to the driver, whether a pass has called InvalidateEdges since it last asked.
func (c *Context) TakeStaleEdges() bool {
	stale := c.staleEdges
	c.staleEdges = false
	return stale
}

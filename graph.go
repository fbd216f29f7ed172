package fusec

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
)

// A Graph is commands for one device, and the order that they need.
type Graph struct {
	device *Device
	// The rest is guarded by the device's lock.
	nodes []*Node
	order ordering
}

// NewGraph returns an empty graph.
func (d *Device) NewGraph() *Graph { return &Graph{device: d} }

// A Node is a command in a graph.
type Node struct {
	graph         *Graph
	command       Command
	index         int
	before, after []*Node // those that it waits for, and those that wait for it
}

// ID returns the number of nodes that were added before this one. Remarks name commands by it.
func (n *Node) ID() int { return n.index }

func (n *Node) String() string { return n.command.label() }

// An ordering gives commands the edges that barriers stand for.
type ordering struct {
	barrier *Node
	since   []*Node
}

// admit returns the nodes that n must wait for.
func (o *ordering) admit(n *Node, isBarrier bool) (before []*Node) {
	if o.barrier != nil {
		before = []*Node{o.barrier}
	}
	if !isBarrier {
		o.since = append(o.since, n)
		return before
	}
	before, o.barrier, o.since = append(before, o.since...), n, nil
	return before
}

// Add adds a command that waits for the given nodes.
func (g *Graph) Add(c Command, after ...*Node) (n *Node, err error) {
	err = g.device.locked(func() error {
		n, err = g.add(c, after, c.node.Kind == ir.BarrierNode)
		return err
	})
	return n, err
}

func (g *Graph) add(c Command, after []*Node, isBarrier bool) (*Node, error) {
	if err := c.check(g.device); err != nil {
		return nil, err
	}
	if err := g.has(after...); err != nil {
		return nil, fmt.Errorf("%s: %s: %w", c.where, c.what, err)
	}
	n := &Node{graph: g, command: c, index: len(g.nodes)}
	n.waitFor(after)
	n.waitFor(g.order.admit(n, isBarrier || c.node.Kind == ir.FenceNode))
	g.nodes = append(g.nodes, n)
	return n, nil
}

func (g *Graph) has(nodes ...*Node) error {
	if slices.ContainsFunc(nodes, func(n *Node) bool { return n == nil || n.graph != g }) {
		return invalid("a node is nil, or of another graph")
	}
	return nil
}

func (n *Node) waitFor(nodes []*Node) {
	for _, m := range nodes {
		n.before, m.after = append(n.before, m), append(m.after, n)
	}
}

// Edge makes second wait for first. If that would close a cycle, the error wraps an [*ir.CycleError].
func (g *Graph) Edge(first, second *Node) error {
	return g.device.locked(func() error {
		if err := g.has(first, second); err != nil {
			return err
		}
		if path := pathFrom(second, first, map[*Node]bool{}); path != nil {
			slices.Reverse(path)
			return invalid("%w", &ir.CycleError{Path: lo.Map(append(path, second), func(n *Node, _ int) *ir.Node { return n.bare() })})
		}
		second.waitFor([]*Node{first})
		return nil
	})
}

// pathFrom returns the nodes on a way from one to another, last first, or nil if there is none.
func pathFrom(from, to *Node, seen map[*Node]bool) []*Node {
	if from == to {
		return []*Node{to}
	}
	for _, next := range from.after {
		if !seen[next] {
			seen[next] = true
			if path := pathFrom(next, to, seen); path != nil {
				return append(path, from)
			}
		}
	}
	return nil
}

// bare returns the node in IR, without its edges.
func (n *Node) bare() *ir.Node {
	node := n.command.node
	node.Label, node.Commands, node.Args = n.command.label(), []int{n.index}, slices.Clone(node.Args)
	return &node
}

// A snapshot is a graph in IR, with what the IR's buffers and programs stand for.
type snapshot struct {
	graph       *ir.Graph
	allocations map[*ir.Buffer]*allocation
	programs    map[int]*Program
}

func takeSnapshot(nodes []*Node) *snapshot {
	s := &snapshot{&ir.Graph{}, map[*ir.Buffer]*allocation{}, map[int]*Program{}}
	s.graph.Nodes = lo.Map(nodes, func(n *Node, _ int) *ir.Node { return n.bare() })
	for i, n := range nodes {
		s.graph.Nodes[i].After = lo.Map(lo.Uniq(n.before), func(m *Node, _ int) *ir.Node { return s.graph.Nodes[m.index] })
		if k := n.command.kernel; k != nil {
			s.programs[k.program.id] = k.program
		}
		for _, a := range n.command.allocations {
			if s.allocations[a.buffer] == nil {
				s.allocations[a.buffer], s.graph.Buffers = a, append(s.graph.Buffers, a.buffer)
			}
		}
	}
	return s
}

// IR returns a copy of the graph as it has been recorded, which shares nothing with it.
func (g *Graph) IR() *ir.Graph {
	g.device.mu.Lock()
	s := takeSnapshot(g.nodes)
	g.device.mu.Unlock()
	s.detach()
	return s.graph
}

// detach gives the snapshot kernels, buffers and argument values of its own, which others may change.
func (s *snapshot) detach() {
	kernels, buffers := map[*ir.Kernel]*ir.Kernel{nil: nil}, map[*ir.Buffer]*ir.Buffer{}
	allocations := map[*ir.Buffer]*allocation{}
	for i, b := range s.graph.Buffers {
		buffers[b] = new(*b)
		s.graph.Buffers[i], allocations[buffers[b]] = buffers[b], s.allocations[b]
	}
	for _, n := range s.graph.Nodes {
		if _, ok := kernels[n.Kernel]; !ok {
			kernels[n.Kernel] = n.Kernel.Clone()
		}
		n.Kernel = kernels[n.Kernel]
		for i, a := range n.Args {
			n.Args[i].Buffer, n.Args[i].Bytes = buffers[a.Buffer], slices.Clone(a.Bytes)
		}
	}
	s.allocations = allocations
}

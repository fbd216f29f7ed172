package fusec

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/ir"
)

// A Graph is commands for one device, and the order that they need.
type Graph struct {
	device *Device
	// The rest is guarded by the device's lock.
	nodes   []*Node
	order   ordering
	sharer  record.Sharer
	scratch record.Ranges
	// recorders holds the queues that are recording to the graph.
	recorders []*Queue
}

// NewGraph returns an empty graph.
func (d *Device) NewGraph() *Graph { return &Graph{device: d, scratch: record.Ranges{}} }

// A Node is a command in a graph.
type Node struct {
	graph         *Graph
	command       record.Shared
	index         int
	before, after []*Node // those that it waits for, and those that wait for it
}

// ID returns the number of nodes that were added before this one. Remarks and errors name commands by it.
func (n *Node) ID() int { return n.index }

// Kind returns the kind of the node's command.
func (n *Node) Kind() Kind { return Kind(n.command.Kind) }

func (n *Node) String() string { return n.command.Label() }

func (n *Node) fault(err error) error { return record.Item{Shared: n.command, ID: n.index}.Fault(err) }

// list returns some of the graph's nodes, each once and in the order in which they were added.
func (g *Graph) list(from *[]*Node, keep func(*Node) bool) []*Node {
	g.device.exec.Lock()
	defer g.device.exec.Unlock()
	nodes := lo.Filter(lo.Uniq(*from), func(n *Node, _ int) bool { return keep == nil || keep(n) })
	slices.SortFunc(nodes, func(a, b *Node) int { return a.index - b.index })
	return nodes
}

// Predecessors returns the nodes that n has an edge from.
func (n *Node) Predecessors() []*Node { return n.graph.list(&n.before, nil) }

// Successors returns the nodes that have an edge from n.
func (n *Node) Successors() []*Node { return n.graph.list(&n.after, nil) }

// Nodes returns all the nodes.
func (g *Graph) Nodes() []*Node { return g.list(&g.nodes, nil) }

// Roots returns the nodes that wait for no other.
func (g *Graph) Roots() []*Node {
	return g.list(&g.nodes, func(n *Node) bool { return n.before == nil })
}

// Leaves returns the nodes that no other waits for. A node that is added after them is after all the graph.
func (g *Graph) Leaves() []*Node {
	return g.list(&g.nodes, func(n *Node) bool { return n.after == nil })
}

// WriteDOT writes the graph for Graphviz.
func (g *Graph) WriteDOT(w io.Writer) error {
	var b strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ")
	for _, n := range g.Nodes() {
		fmt.Fprintf(&b, "  n%d [label=\"%s\\n%s\"];\n", n.index, quote.Replace(n.command.What), quote.Replace(n.command.Where))
		for _, m := range n.Predecessors() {
			fmt.Fprintf(&b, "  n%d -> n%d;\n", m.index, n.index)
		}
	}
	_, err := fmt.Fprintf(w, "digraph {\n  node [shape=box];\n%s}\n", b.String())
	return err
}

// EndRecording ends the recording of every queue that is recording to the graph.
func (g *Graph) EndRecording() {
	g.device.exec.Lock()
	defer g.device.exec.Unlock()
	for _, q := range g.recorders {
		q.endRecording()
	}
}

// MarkInternal promises, for this graph only, that nobody needs count elements from p on after a run.
// They may be all of an allocation, or a range of one.
func MarkInternal[T any](g *Graph, p Ptr[T], count int) error {
	return g.device.exec.Locked(func() error {
		if err := p.at.holds(span[T](count)); err != nil || count == 0 {
			return err
		}
		a, r := p.at.allocation, [2]int64{p.at.offset, p.at.offset + span[T](count)}
		if a.Device != g.device.exec || slices.ContainsFunc(g.scratch[a], func(s [2]int64) bool { return s[0] < r[1] && r[0] < s[1] }) {
			return fault.Invalid("the range of %s belongs to another device, or overlaps one that is marked already", a.Buffer.Name)
		}
		g.scratch[a] = append(slices.Clip(g.scratch[a]), r)
		return nil
	})
}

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
	err = g.device.exec.Locked(func() error {
		n, err = g.add(c, after, c.kind() == BarrierKind)
		return err
	})
	return n, err
}

func (g *Graph) add(c Command, after []*Node, isBarrier bool) (*Node, error) {
	if err := c.op.Check(g.device.exec); err != nil {
		return nil, err
	}
	// The event of a recorded command is an edge; any other is waited for at each run.
	c.op.Events, after = lo.Compact(c.op.Events), slices.Concat(c.recorded, after)
	if err := g.has(after...); err != nil {
		return nil, c.op.Fault(err)
	}
	n := &Node{graph: g, command: g.sharer.Share(c.op), index: len(g.nodes)}
	n.waitFor(after)
	n.waitFor(g.order.admit(n, isBarrier || c.kind() == FenceKind))
	g.nodes = append(g.nodes, n)
	return n, nil
}

func (g *Graph) has(nodes ...*Node) error {
	if slices.ContainsFunc(nodes, func(n *Node) bool { return n == nil || n.graph != g }) {
		return fault.Invalid("a node is nil, or of another graph")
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
	return g.device.exec.Locked(func() error {
		if err := g.has(first, second); err != nil {
			return err
		}
		if path := pathFrom(second, first, map[*Node]bool{}); path != nil {
			slices.Reverse(path)
			return fault.Invalid("%w", &ir.CycleError{Path: lo.Map(append(path, second), func(n *Node, _ int) *ir.Node {
				return &ir.Node{Kind: n.command.Node.Kind, Label: n.String(), Commands: []int{n.index}}
			})})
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

// items returns the nodes as they are now. The device is locked.
func (g *Graph) items() []record.Item {
	return lo.Map(g.nodes, func(n *Node, i int) record.Item {
		return record.Item{Shared: n.command, ID: i, After: lo.Map(lo.Uniq(n.before), func(m *Node, _ int) int { return m.index })}
	})
}

// Subgraph returns the command that does all that a graph now does. Its commands fuse with their new
// neighbours. Ranges that the graph marks as internal are not carried over.
func Subgraph(g *Graph) Command {
	c := newCommand(SubgraphKind)
	c.op.Err = snapshot(&c.op.Inner, g)
	return c
}

// IR returns the graph as it has been recorded, in a form that shares nothing with it.
func (g *Graph) IR() *ir.Graph {
	g.device.exec.Lock()
	v, _ := g.version() // a fault in it is for Finalize to report
	g.device.exec.Unlock()
	own := v.Input().Graph()
	plan.Detach(own)
	return own
}

// version returns the graph as it now is. The device is locked.
func (g *Graph) version() (*record.Version, error) {
	v := record.NewVersion(g.device.exec, g.items(), g.scratch, record.Options{})
	v.Prepare()
	return v, v.CheckLifetimes()
}

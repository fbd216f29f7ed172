package ir

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// A Graph is a DAG of commands over a set of buffers.
type Graph struct {
	Buffers []*Buffer
	Nodes   []*Node
}

// A Buffer is one allocation. Unless it has a Parent, its first byte is aligned for every OpenCL type.
type Buffer struct {
	Name string
	Size int64
	// Internal promises that nobody needs the contents after a run.
	Internal bool
	// NoInit promises that no run needs the contents from before it.
	NoInit bool
	Scope  Scope
	// Temporary is set for scratch memory that a pass has added. It exists only during a run.
	Temporary bool
	// Exposed is set if the buffer's address may be in memory, where a kernel could find it.
	Exposed bool
	// Concurrent is set if, during a run, something outside the graph may write the bytes that no command does.
	Concurrent bool
	// Scratch lists ranges of bytes, each a start and an end, that are internal though the buffer is not.
	Scratch [][2]int64
	// Parent, if set, is the buffer of which this is such a range, or the scratch memory that it is in, from byte Start on.
	// A pass makes these.
	Parent *Buffer
	Start  int64
}

// String returns the buffer's name.
func (b *Buffer) String() string { return b.Name }

// A Scope is a promise about the accesses to a buffer that cannot be analysed.
type Scope uint8

// The scopes: no promise; each byte is used by one work-item only; or by one work-group only.
const (
	ScopeNone Scope = iota
	ScopeItem
	ScopeGroup
)

var scopeNames = []string{"none", "item", "group"}

func (s Scope) String() string { return nameOf(scopeNames, int(s)) }

// A Node is a command.
type Node struct {
	Kind Kind
	// After holds the nodes that must finish before this one starts.
	After []*Node
	// Label names the command in messages.
	Label string
	// Commands numbers the recorded commands whose work this node does.
	Commands []int
	// Alone keeps the passes from changing the command.
	Alone bool
	// Queue numbers the queue that the launch should take, so that it may run beside others. Only edges give order.
	Queue uint8

	Kernel *Kernel
	Range  Range
	// Args are a kernel's arguments; a copy's destination and source; or a fill's destination and pattern.
	Args []Arg
	// Size is the number of bytes that a copy or fill writes.
	Size int64
	// Element is the size of the things that a copy moves, if known. It fuses as if each were a work-item's.
	Element int64
	// Control is set for the nodes that start, divide and end a loop or a branch.
	Control *Control

	// Recorded is the checkpoint of a node that the passes have rewritten only tentatively: the command as it was
	// recorded, to which the pass "revert" goes back unless another commits the node. It is not printed.
	Recorded *Node
}

// Works reports whether the node is a kernel, a copy or a fill.
func (n *Node) Works() bool { return n.Kind.Works() }

// Launches reports whether the node has anything to enqueue.
func (n *Node) Launches() bool { return n.Size > 0 || n.Kind == KernelNode && n.Range.Items() > 0 }

// An ArgKind is the kind of an argument.
type ArgKind uint8

// The kinds of argument.
const (
	ValueArg   ArgKind = iota // Bytes
	PointerArg                // byte Offset of Buffer
	LocalArg                  // Size bytes of local memory
	NullArg                   // a null pointer
	LoadArg                   // the Size bytes at Offset of Buffer, read when the kernel starts
)

// An Arg is an argument, captured when its command was recorded.
type Arg struct {
	Kind   ArgKind
	Bytes  []byte
	Buffer *Buffer
	Offset int64
	Size   int64
	// Slot, if not 0, marks a value that may change from run to run, and is equal for all its uses.
	// The passes keep such a value an argument.
	Slot int
}

// A Range is the index space of a launch. Dimensions from Dims on have size 1.
type Range struct {
	Dims   int
	Global [3]int64
	// Local is all zero where the size of a work-group is left open.
	Local  [3]int64
	Offset [3]int64
}

// Linear returns the range of n work-items in one dimension.
func Linear(n int64) Range { return Range{Dims: 1, Global: [3]int64{n, 1, 1}} }

// Items returns the number of work-items.
func (r Range) Items() int64 { return r.Global[0] * r.Global[1] * r.Global[2] }

// GroupSize returns the number of work-items in a work-group, or 0 if that is left open.
func (r Range) GroupSize() int64 { return r.Local[0] * r.Local[1] * r.Local[2] }

// Uniform reports whether all the work-groups have the same size. If not, the last in some dimension is smaller.
func (r Range) Uniform() bool {
	for d, local := range r.Local {
		if local > 0 && r.Global[d]%local != 0 {
			return false
		}
	}
	return true
}

// A CycleError reports nodes that wait for each other.
type CycleError struct {
	// Path starts and ends with the same node; each node must finish before the next.
	Path []*Node
}

func (e *CycleError) Error() string {
	labels := make([]string, len(e.Path))
	for i, n := range e.Path {
		labels[i] = n.Label
	}
	return "the graph has a cycle: " + strings.Join(labels, " -> ")
}

// Sort puts Nodes in an order in which each comes after those it waits for.
// A list that is in such an order already stays as it is.
func (g *Graph) Sort() error { return g.sort(g.index()) }

func (g *Graph) sort(index map[*Node]int) error {
	sorted := true
	for i, n := range g.Nodes {
		for _, before := range n.After {
			j, ok := index[before]
			switch {
			case !ok:
				return fmt.Errorf("node %d waits for a node that is not in the graph", i)
			case i == j:
				return &CycleError{[]*Node{n, n}}
			}
			sorted = sorted && j < i
		}
	}
	if sorted {
		return nil
	}
	dag := simple.NewDirectedGraph()
	for i := range g.Nodes {
		dag.AddNode(simple.Node(i))
	}
	for i, n := range g.Nodes {
		for _, before := range n.After {
			dag.SetEdge(simple.Edge{F: simple.Node(index[before]), T: simple.Node(i)})
		}
	}
	order, err := topo.SortStabilized(dag, nil)
	if knots, ok := errors.AsType[topo.Unorderable](err); ok {
		return g.cycleIn(knots[0])
	}
	nodes := make([]*Node, len(order))
	for i, n := range order {
		nodes[i] = g.Nodes[n.ID()]
	}
	g.Nodes = nodes
	return nil
}

// cycleIn follows edges inside a strongly connected component until a node comes up again.
func (g *Graph) cycleIn(knot []graph.Node) *CycleError {
	inside := map[*Node]bool{}
	for _, n := range knot {
		inside[g.Nodes[n.ID()]] = true
	}
	var path []*Node
	for n := g.Nodes[knot[0].ID()]; ; {
		if i := slices.Index(path, n); i >= 0 {
			path = append(path[i:], n)
			slices.Reverse(path)
			return &CycleError{path}
		}
		path = append(path, n)
		n = n.After[slices.IndexFunc(n.After, func(m *Node) bool { return inside[m] })]
	}
}

func (g *Graph) index() map[*Node]int {
	index := make(map[*Node]int, len(g.Nodes))
	for i, n := range g.Nodes {
		index[n] = i
	}
	return index
}

// Clone returns a copy with nodes of its own. Buffers and kernels are shared.
func (g *Graph) Clone() *Graph {
	c := &Graph{Buffers: slices.Clone(g.Buffers), Nodes: make([]*Node, len(g.Nodes))}
	for i, n := range g.Nodes {
		m := *n
		m.After, m.Args, m.Commands = slices.Clone(n.After), slices.Clone(n.Args), slices.Clone(n.Commands)
		c.Nodes[i] = &m
	}
	index := g.index()
	for _, n := range c.Nodes {
		for i, before := range n.After {
			if j, ok := index[before]; ok {
				n.After[i] = c.Nodes[j]
			}
		}
	}
	return c
}

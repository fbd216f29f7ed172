package ir

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Verify checks that the graph has no cycle, that each command's arguments suit it,
// and that each kernel is well formed.
func (g *Graph) Verify() error { return g.VerifyBut(map[*Kernel]bool{}) }

// VerifyBut is Verify, but for the kernels in a set, to which it adds the others.
func (g *Graph) VerifyBut(verified map[*Kernel]bool) error {
	if slices.Contains(g.Nodes, nil) || slices.Contains(g.Buffers, nil) {
		return errors.New("the graph lists a nil node or buffer")
	}
	index := g.index()
	if len(index) != len(g.Nodes) {
		return errors.New("the graph lists a node twice")
	}
	if err := (&Graph{Nodes: g.Nodes}).sort(index); err != nil {
		return err
	}
	buffers := map[*Buffer]bool{}
	for _, b := range g.Buffers {
		if in := (Arg{Buffer: b.Parent, Offset: b.Start}); b.Parent != nil && (!buffers[b.Parent] || b.Parent.Parent != nil || !in.holds(b.Size)) {
			return fmt.Errorf("%s is not inside a whole buffer that is listed before it", b.Name)
		}
		buffers[b] = true
	}
	for i, n := range g.Nodes {
		var err error
		if n.Kernel != nil && !verified[n.Kernel] {
			verified[n.Kernel] = true
			err = n.Kernel.Verify()
		}
		if err == nil {
			err = n.verify(buffers)
		}
		if err != nil {
			return fmt.Errorf("node %d (%s): %w", i, n.Label, err)
		}
	}
	return nil
}

func (n *Node) verify(buffers map[*Buffer]bool) error {
	for i, a := range n.Args {
		switch {
		case a.Kind > LoadArg || a.Size < 0:
			return fmt.Errorf("argument %d is malformed", i)
		case a.Kind != PointerArg && a.Kind != LoadArg:
			if a.Buffer != nil {
				return fmt.Errorf("argument %d has a buffer but is no pointer", i)
			}
		case !buffers[a.Buffer]:
			return fmt.Errorf("argument %d points into a buffer that is not in the graph", i)
		case !a.holds(a.Size):
			return fmt.Errorf("argument %d points outside %s", i, a.Buffer.Name)
		}
	}
	if (n.Kind == KernelNode) != (n.Kernel != nil) {
		return errors.New("a kernel node, and no other, has a kernel")
	}
	if n.Kind.Controls() != (n.Control != nil) {
		return errors.New("a node of a loop or a branch, and no other, has a control")
	}
	switch n.Kind {
	case WhileNode, IfNode, ElseNode, EndNode:
		return n.verifyControl()
	case KernelNode:
		return errors.Join(n.Range.verify(n.Kernel.Program == 0), n.verifyArguments())
	case CopyNode, FillNode:
		return n.verifyTransfer()
	case HostNode:
		return nil
	case BarrierNode, EmptyNode, FenceNode, WaitNode, SignalNode:
		if len(n.Args) > 0 {
			return fmt.Errorf("a %s node takes no arguments", n.Kind)
		}
		return nil
	}
	return errors.New("unknown kind of node")
}

// holds reports whether size bytes from where a points lie in its buffer.
func (a Arg) holds(size int64) bool {
	return a.Offset >= 0 && size >= 0 && a.Offset <= a.Buffer.Size && size <= a.Buffer.Size-a.Offset
}

func (n *Node) verifyTransfer() error {
	if len(n.Args) != 2 || n.Args[0].Kind != PointerArg || !n.Args[0].holds(n.Size) {
		return fmt.Errorf("a %s takes two arguments, the first a destination with room for its size", n.Kind)
	}
	to, from := n.Args[0], n.Args[1]
	if n.Kind == FillNode {
		if size := int64(len(from.Bytes)); from.Kind != ValueArg || size == 0 || n.Size%size != 0 {
			return errors.New("a fill's size must be a multiple of its pattern's")
		}
		return nil
	}
	if from.Kind != PointerArg || !from.holds(n.Size) || n.Element < 0 || n.Size%max(n.Element, 1) != 0 {
		return errors.New("a copy's source must hold its size, which must be a whole number of elements")
	}
	if to.Buffer == from.Buffer && to.Offset < from.Offset+n.Size && from.Offset < to.Offset+n.Size {
		return errors.New("a copy's source and destination overlap")
	}
	return nil
}

func (n *Node) verifyArguments() error {
	if n.Kernel.Opaque != "" {
		return nil
	}
	if len(n.Args) != len(n.Kernel.Params) {
		return fmt.Errorf("%d arguments for %d parameters", len(n.Args), len(n.Kernel.Params))
	}
	uses := map[*Buffer]int{}
	for _, a := range n.Args {
		uses[a.Buffer]++
	}
	for i, p := range n.Kernel.Params {
		a, ok := n.Args[i], false
		size := max(a.Size, int64(len(a.Bytes)))
		switch {
		case p.Mem == nil:
			ok = (a.Kind == ValueArg || a.Kind == LoadArg) && size >= p.Type.Size()
		case p.Mem.Space == Private, a.Slot != 0 && p.Mem.Space == Constant:
			ok = a.Kind == ValueArg && size == p.Mem.Size
		case p.Mem.Space == Local:
			ok = a.Kind == LocalArg
		case p.Mem.Size > 0:
			ok = a.Kind == PointerArg && a.Offset == 0 && uses[a.Buffer] == 1
		default:
			ok = a.Kind == PointerArg || a.Kind == NullArg
		}
		if !ok {
			return fmt.Errorf("argument %d does not suit parameter %s", i, p.Name)
		}
	}
	return nil
}

// Verify checks that any device could launch the range. In a graph, a kernel that runs from its source may also
// have one that is not [Range.Uniform].
func (r Range) Verify() error { return r.verify(true) }

func (r Range) verify(uniform bool) error {
	const limit = math.MaxInt64 >> 8 // leaves room to scale an index by any element size
	if r.Dims < 1 || r.Dims > 3 {
		return fmt.Errorf("a range has 1 to 3 dimensions, not %d", r.Dims)
	}
	items, grouped := int64(1), r.Local != [3]int64{}
	for d, size := range r.Global {
		switch local := r.Local[d]; {
		case size < 0 || r.Offset[d] < 0:
			return fmt.Errorf("the size or offset of dimension %d is negative", d)
		case size > limit/items || r.Offset[d] > limit:
			return errors.New("the range is too large")
		case d >= r.Dims && (size != 1 || r.Offset[d] != 0):
			return fmt.Errorf("dimension %d is not used, so its size must be 1", d)
		case grouped && local <= 0:
			return fmt.Errorf("the local size of dimension %d must be positive", d)
		case grouped && uniform && size%local != 0:
			return fmt.Errorf("the local size %d does not divide the global size %d of dimension %d", local, size, d)
		}
		items *= max(size, 1)
	}
	return nil
}

package fusec

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
)

// A snapshot is a version in IR. Nodes' Commands number its items.
type snapshot struct {
	graph *ir.Graph
	// remake makes the graph again, which takes less room than a copy. It is nil once the graph has been changed.
	remake func() *ir.Graph
	// numbers gives each of the IR's buffers its place in buffers, and among the version's allocations.
	numbers  map[*ir.Buffer]int
	buffers  []buffer
	programs map[int]*Program
	// strictness is by program, and nil unless the plan is to be strict.
	strictness  map[int]strictness
	unoptimized bool
}

// A buffer is what a plan knows of an allocation.
type buffer struct {
	name               string
	size               int64
	internal, mappable bool
	// transient is set for memory that lives only during a run, and made for memory that a run allocates and leaves.
	transient, made bool
	// borrowed is set for memory that a node of another graph allocates.
	borrowed bool
	used     bool // by some step
	pool     int  // of transient memory that is used
}

func (v *version) snapshot() *snapshot {
	s := &snapshot{graph: &ir.Graph{}, numbers: map[*ir.Buffer]int{}, programs: map[int]*Program{}}
	buffers := map[*allocation]*ir.Buffer{}
	for i, a := range v.named {
		b, l := new(*a.buffer), v.lifetime[a]
		transient := a.aside || l != nil && l.free >= 0
		if b.Scratch = v.scratch[a]; transient || slices.Contains(b.Scratch, [2]int64{0, b.Size}) {
			b.Internal, b.NoInit = true, b.NoInit || transient
		}
		if b.Exposed = v.exposed[i]; b.Exposed || b.Internal {
			b.Internal, b.Scratch = !b.Exposed, nil
		}
		buffers[a], s.numbers[b], s.graph.Buffers = b, i, append(s.graph.Buffers, b)
		s.buffers = append(s.buffers, buffer{
			name: b.Name, size: b.Size, internal: b.Internal, mappable: a.mappable, transient: transient,
			made: !transient && l != nil && l.alloc >= 0, borrowed: l != nil && l.alloc < 0,
		})
	}
	for _, it := range v.items {
		if it.kernel != nil {
			s.programs[it.kernel.program.id] = it.kernel.program
		}
	}
	all := slices.Clip(s.graph.Buffers)
	s.remake = func() *ir.Graph { return &ir.Graph{Buffers: slices.Clone(all), Nodes: v.irNodes(all, buffers)} }
	s.graph = s.remake()
	return s
}

// irNodes returns a node for each item. Those of one command share their label and their arguments.
func (v *version) irNodes(all []*ir.Buffer, buffers map[*allocation]*ir.Buffer) []*ir.Node {
	nodes, made, labels := make([]*ir.Node, len(v.items)), map[sharedCommand]*ir.Node{}, map[[2]string]string{}
	for i, it := range v.items {
		n, name := new(it.node), [2]string{it.what, it.where}
		if labels[name] == "" {
			labels[name] = it.label()
		}
		nodes[i], n.Label, n.Commands = n, labels[name], []int{i}
		if like := made[it.sharedCommand]; like != nil {
			n.Args = like.Args
			continue
		}
		made[it.sharedCommand], n.Args = n, make([]ir.Arg, len(n.Args))
		for j := range n.Args {
			arg, a := v.argument(it, j)
			n.Args[j], n.Args[j].Buffer = arg, buffers[a]
		}
		for j := 0; it.undeclared && j < len(all); j++ {
			n.Args = append(n.Args, ir.Arg{Kind: ir.PointerArg, Buffer: all[j]})
		}
	}
	for i, it := range v.items {
		nodes[i].After = lo.Map(it.after, func(j, _ int) *ir.Node { return nodes[j] })
	}
	return nodes
}

// detach gives the snapshot kernels, buffers and argument values of its own, which others may change.
func (s *snapshot) detach() {
	kernels, buffers := map[*ir.Kernel]*ir.Kernel{nil: nil}, map[*ir.Buffer]*ir.Buffer{}
	numbers := map[*ir.Buffer]int{}
	for i, b := range s.graph.Buffers {
		own := new(*b)
		own.Scratch, own.Parent = slices.Clone(b.Scratch), buffers[b.Parent]
		if s.graph.Buffers[i], buffers[b] = own, own; b.Parent == nil {
			numbers[own] = s.numbers[b]
		}
	}
	for _, n := range s.graph.Nodes {
		if _, ok := kernels[n.Kernel]; !ok {
			kernels[n.Kernel] = n.Kernel.Clone()
		}
		n.Kernel, n.Args = kernels[n.Kernel], slices.Clone(n.Args)
		for i, a := range n.Args {
			n.Args[i].Buffer, n.Args[i].Bytes = buffers[a.Buffer], slices.Clone(a.Bytes)
		}
	}
	s.numbers, s.remake = numbers, nil
}

// apply runs hooks on a copy of the graph that they may change as they like.
func (s *snapshot) apply(hooks []Hook, v *version) error {
	if len(hooks) == 0 {
		return nil
	}
	s.detach()
	texts := map[string]bool{}
	for k := range kernelsOf(s.graph) {
		texts[k.String()] = true
	}
	for i, hook := range hooks {
		if err := hook(s.graph); err != nil {
			return fmt.Errorf("hook %d: %w", i, err)
		}
		for k := range kernelsOf(s.graph) {
			if k.Opaque == "" && k.Verify() == nil && !texts[k.String()] {
				k.Program = 0
			}
		}
		if err := s.verify(v); err != nil {
			return invalid("hook %d broke the graph: %w", i, err)
		}
	}
	return nil
}

func kernelsOf(g *ir.Graph) map[*ir.Kernel]bool {
	kernels := map[*ir.Kernel]bool{}
	for _, n := range g.Nodes {
		if n != nil && n.Kernel != nil {
			kernels[n.Kernel] = true
		}
	}
	return kernels
}

// verify checks the graph, and that it names only memory, programs, tasks and slots that exist. Buffers
// count by name and size, so that a hook may print the graph and parse it again.
func (s *snapshot) verify(v *version) error {
	if err := s.graph.Verify(); err != nil {
		return err
	}
	for _, b := range s.graph.Buffers {
		named := func(known buffer) bool { return known.name == b.Name }
		i, ok := s.numbers[b]
		if !ok && lo.CountBy(s.buffers, named) == 1 {
			i, ok = slices.IndexFunc(s.buffers, named), true
		}
		if b.Parent != nil {
			continue
		}
		if s.numbers[b] = i; !ok || s.buffers[i].size != b.Size {
			return fmt.Errorf("the buffer %s is not one of those recorded, or its size has changed", b.Name)
		}
	}
	for _, n := range s.graph.Nodes {
		known := len(n.Commands) == 1 && n.Commands[0] >= 0 && n.Commands[0] < len(v.items) && v.items[n.Commands[0]].node.Kind == n.Kind
		switch k := n.Kernel; {
		case k != nil && k.Program != 0 && s.programs[k.Program] == nil:
			return fmt.Errorf("the program of %s is not one of those recorded", k.Name)
		case n.Kind >= ir.HostNode && !known:
			return fmt.Errorf("the %s node %s is not one of those recorded", n.Kind, n.Label)
		case slices.ContainsFunc(n.Args, func(a ir.Arg) bool { return a.Slot < 0 || a.Slot > len(v.slots) }):
			return fmt.Errorf("%s has a slot that is not one of those recorded", n.Label)
		}
	}
	return nil
}

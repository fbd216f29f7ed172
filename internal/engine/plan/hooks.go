package plan

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/ir"
)

// Detach gives a graph kernels, buffers and argument values of its own, which others may change.
func Detach(g *ir.Graph) {
	kernels, buffers := map[*ir.Kernel]*ir.Kernel{nil: nil}, map[*ir.Buffer]*ir.Buffer{}
	for i, b := range g.Buffers {
		own := new(*b)
		own.Scratch, own.Parent = slices.Clone(b.Scratch), buffers[b.Parent]
		g.Buffers[i], buffers[b] = own, own
	}
	for _, n := range g.Nodes {
		if _, ok := kernels[n.Kernel]; !ok {
			kernels[n.Kernel] = n.Kernel.Clone()
		}
		n.Kernel, n.Args = kernels[n.Kernel], slices.Clone(n.Args)
		for i, a := range n.Args {
			n.Args[i].Buffer, n.Args[i].Bytes = buffers[a.Buffer], slices.Clone(a.Bytes)
		}
	}
}

// applyHooks lets hooks change a graph as they like, and returns the numbers of the buffers that it then has.
func (p *Planner) applyHooks(hooks []Hook, g *ir.Graph, known map[*ir.Buffer]int) (map[*ir.Buffer]int, error) {
	shared := slices.Clone(g.Buffers)
	Detach(g)
	numbers := map[*ir.Buffer]int{}
	for i, b := range shared {
		if number, ok := known[b]; ok {
			numbers[g.Buffers[i]] = number
		}
	}
	texts := map[string]bool{}
	for k := range kernelsOf(g) {
		texts[k.String()] = true
	}
	for i, hook := range hooks {
		if err := hook(g); err != nil {
			return nil, fmt.Errorf("hook %d: %w", i, err)
		}
		for k := range kernelsOf(g) {
			if k.Opaque == "" && k.Verify() == nil && !texts[k.String()] {
				k.Program = 0
			}
		}
		if err := p.checkHooked(g, numbers); err != nil {
			return nil, fault.Invalid("hook %d broke the graph: %w", i, err)
		}
	}
	return numbers, nil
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

// checkHooked verifies a graph, and that it names only memory, programs, tasks and slots that exist. It numbers the
// buffers that it knows only by name and size, so that a hook may print the graph and parse it again.
func (p *Planner) checkHooked(g *ir.Graph, numbers map[*ir.Buffer]int) error {
	if err := g.Verify(); err != nil {
		return err
	}
	for _, b := range g.Buffers {
		if b.Parent != nil || b.Temporary {
			continue
		}
		named := func(known Buffer) bool { return known.Name == b.Name }
		i, ok := numbers[b]
		if !ok && lo.CountBy(p.given, named) == 1 {
			i, ok = slices.IndexFunc(p.given, named), true
		}
		if !ok || p.given[i].Bytes != b.Size {
			return fmt.Errorf("the buffer %s is not one of those recorded, or its size has changed", b.Name)
		}
		numbers[b] = i
	}
	for _, n := range g.Nodes {
		known := len(n.Commands) == 1 && n.Commands[0] >= 0 && n.Commands[0] < len(p.kinds) && p.kinds[n.Commands[0]] == n.Kind
		switch k := n.Kernel; {
		case k != nil && k.Program != 0 && p.in.Programs[k.Program] == nil:
			return fmt.Errorf("the program of %s is not one of those recorded", k.Name)
		case n.Kind.External() && !known:
			return fmt.Errorf("the %s node %s is not one of those recorded", n.Kind, n.Label)
		case slices.ContainsFunc(n.Args, func(a ir.Arg) bool { return a.Slot < 0 || a.Slot > p.in.Slots }):
			return fmt.Errorf("%s has a slot that is not one of those recorded", n.Label)
		}
	}
	return nil
}

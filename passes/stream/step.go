package stream

import (
	"slices"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/forward"
	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

// A step is a node as far as the search cares. Nodes that differ only in their scalars share one.
type step struct {
	node *ir.Node
	// writes is the node as a function of the cells that it writes, and samples as one of the cells of another grid that
	// it reads. Either may be nil.
	writes, samples *update
	// reads holds the buffers that it may read other than by the taps of writes, and uses all that it is given.
	reads, uses []*ir.Buffer
	// wall is set if it may let the host, or a stray pointer, see any buffer; or if nothing may be moved across it.
	wall bool
	// time is what it takes by itself.
	time float64
}

// updates returns the ways in which the step can be part of a pipeline.
func (s *step) updates() []*update {
	return slices.DeleteFunc([]*update{s.writes, s.samples}, func(u *update) bool { return u == nil || s.wall })
}

// on returns the step as an update of a grid, or nil.
func (s *step) on(g *grid) *update {
	for _, u := range s.updates() {
		if u.grid == g {
			return u
		}
	}
	return nil
}

// steps returns one for each node. Past the limit on fusions, none can share a launch.
func (found arrays) steps(g *ir.Graph, ctx *pass.Context) (steps []*step) {
	type question struct {
		kernel        *ir.Kernel
		extent        ir.Range
		wall, allowed bool
	}
	gates := gating.Find(g)
	for i, n := range g.Nodes {
		wall := !n.Works() || n.Kernel != nil && n.Alone || i > 0 && gates[n] != gates[g.Nodes[i-1]]
		allowed := ctx.Fusions < 0 || i <= ctx.Fusions
		find := func() *step { return found.step(n, wall, allowed, ctx) }
		if pass.Specialized(n) {
			steps = append(steps, pass.Once(ctx, question{n.Kernel, n.Range, wall, allowed}, find))
		} else {
			steps = append(steps, find())
		}
	}
	return steps
}

func (found arrays) step(n *ir.Node, wall, allowed bool, ctx *pass.Context) *step {
	s := &step{node: n, wall: wall}
	for _, u := range ctx.Uses(n) {
		if !u.Writes {
			s.reads = append(s.reads, u.Buffer)
		}
	}
	for _, a := range n.Args {
		if a.Buffer != nil {
			s.uses = append(s.uses, a.Buffer)
		}
	}
	if !pass.Specialized(n) {
		return s
	}
	a := ctx.Analyze(n.Kernel, n.Range)
	s.time = cost.Time(cost.Of(n.Kernel, n.Range, a, ctx.Target), ctx.Target)
	onGrid := slices.ContainsFunc(s.uses, func(b *ir.Buffer) bool { return found[b] != nil })
	if !allowed || !onGrid || !ordinary(n.Kernel, a) || !ctx.Budget.MaySearch(n.Kernel.Name) {
		return s
	}
	defer ctx.Budget.Searched(n.Kernel.Name, ctx.Budget.Used)
	if loadsOwnStores(a) {
		n = new(*n)
		n.Kernel = forward.Kernel(n.Kernel, n.Range, ctx)
		if loadsOwnStores(ctx.Analyze(n.Kernel, n.Range)) {
			return s
		}
	}
	s.writes = found.writing(n, ctx)
	s.samples = found.sampling(n, ctx)
	if s.writes != nil {
		s.reads = s.writes.buffers()
	}
	return s
}

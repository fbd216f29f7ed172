// Package ranges makes the other passes give one graph that is right for a range of sizes.
//
// They go on seeing constant ranges and buffers, but the largest of the class, with guards and scalars that name symbols.
// All that they prove then holds for each value of those. Around them:
//
//	choose.go     picks the class of sizes
//	specialize    widens and guards each launch
//	tidy.go       drops the guards and loops that the sizes make idle
//	pitch.go      pretends that rows have a constant length, and rows.go launches by rows what walks through them all
//	fit.go        finds the conditions under which the accesses stay in their memory
//	…             the other passes
//	bind.go       proves the result again, finds how much of each launch does anything, and makes parameters of the symbols
//
// What cannot be proved is refused, with an error that wraps [sizes.ErrNoRange].
package ranges

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
)

// A Plan is one try at a class of sizes.
type Plan struct {
	// Graph is for the passes. It has buffers of its own, which are as large as the class may need.
	Graph *ir.Graph
	Class *sizes.Class

	// premises are the conditions that the expressions alone need.
	premises []sizes.Condition
	given    []*ir.Buffer
	// items has, by command, the work-items or the bytes that it was recorded with.
	items map[int]int64
	// sized has the bytes of the buffers that follow sizes, and needed the last byte that the launches touch of each.
	sized   map[*ir.Buffer]affine.Form
	needed  map[*ir.Buffer]affine.Ceiling
	pitches map[*ir.Buffer]*pitch
	// slots has the slot of each symbol that a launch takes, by its number.
	slots    map[int]slot
	solution sizes.Solution
}

// New starts a plan, and leaves the graph as it is. Each of its nodes must have its Commands.
func New(g *ir.Graph, problem *sizes.Problem, spans []sizes.Span) (*Plan, error) {
	class, err := sizes.NewClass(problem, spans)
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Graph: g.Clone(), Class: class, premises: slices.Clone(class.Conditions), given: g.Buffers, items: map[int]int64{}, sized: map[*ir.Buffer]affine.Form{},
		needed: map[*ir.Buffer]affine.Ceiling{}, pitches: map[*ir.Buffer]*pitch{}, slots: map[int]slot{},
		solution: sizes.Solution{Extents: map[*ir.Node][3]*sizes.Expr{}, Buffers: map[*ir.Buffer]*sizes.Expr{}},
	}
	for _, n := range g.Nodes {
		switch {
		case n.Works() && len(n.Commands) != 1:
			return nil, sizes.Refuse("%s is not one command", n.Label)
		case n.Works() && !n.Launches() && class.ExtentsOf(n) != [3]*affine.Form{}:
			return nil, sizes.Refuse("%s has nothing to do at these sizes", n.Label)
		case n.Works():
			p.items[n.Commands[0]] = max(n.Range.Items(), n.Size)
		}
	}
	own := map[*ir.Buffer]*ir.Buffer{}
	for i, b := range g.Buffers {
		if b.Parent != nil {
			return nil, sizes.Refuse("%s is a part of another buffer", b.Name)
		}
		// A promise is about launches with equal ranges, which these may be at some sizes only.
		wide := new(*b)
		own[b], wide.Scope = wide, ir.ScopeNone
		if bytes, ok := class.Buffers[i]; ok {
			p.sized[wide], wide.Size, wide.Scratch = bytes, bytes.Bounds().Hi, nil
		}
	}
	replaceBuffers(p.Graph, own)
	return p, nil
}

func replaceBuffers(g *ir.Graph, with map[*ir.Buffer]*ir.Buffer) {
	replace := func(b **ir.Buffer) {
		if other := with[*b]; other != nil {
			*b = other
		}
	}
	for i, b := range g.Buffers {
		replace(&b.Parent)
		replace(&g.Buffers[i])
	}
	for _, n := range g.Nodes {
		n.Args = slices.Clone(n.Args) // which equal launches may share
		for i := range n.Args {
			replace(&n.Args[i].Buffer)
		}
	}
}

// LayOut is the pass that follows specialize.
func (p *Plan) LayOut(g *ir.Graph, _ *pass.Context) error {
	pass.Rewrite(g, func(n *ir.Node) bool {
		n.Kernel = tidy(n.Kernel, n.Range)
		return false
	})
	p.findPitches(g)
	for p.launchByRows(g) {
		p.findPitches(g)
	}
	p.pad(g)
	// A pass may drop an access that does not fit, but the command would still be wrong.
	return p.requireFit(g, true)
}

// Finish gives the graph back its buffers once the passes are done, and returns what must follow the sizes. It also
// replaces the buffers in a list.
func (p *Plan) Finish(list []*ir.Buffer) (sizes.Solution, error) {
	g, s, back := p.Graph, p.solution, map[*ir.Buffer]*ir.Buffer{}
	for i, b := range p.given {
		wide := g.Buffers[i]
		back[wide] = b
		if bytes, ok := p.sized[wide]; ok {
			last := p.Class.Space.Higher(affine.Ceiling{{bytes.Plus(-1)}}, p.needed[wide])
			back[wide] = new(*b)
			back[wide].Size, s.Buffers[back[wide]] = last.Highest()+1, p.Class.Count(last)
		}
	}
	replaceBuffers(g, back)
	for i, b := range list {
		if at := slices.Index(g.Buffers, back[b]); at >= 0 {
			list[i] = p.given[at]
		}
	}
	s.Conditions = p.Class.Conditions
	return s, p.holdsNow()
}

func (p *Plan) holdsNow() error {
	problem := p.Class.Problem
	for _, c := range p.Class.Conditions {
		if !c.Holds(problem.Values) {
			return sizes.Refuse("it needs %s to be at most %d", c.Expr.Format(problem.Names), c.Most)
		}
	}
	return nil
}

// distinct returns one of the specialized nodes that launch each kernel over each range.
func distinct(g *ir.Graph) (nodes []*ir.Node) {
	seen := map[launch]bool{}
	for _, n := range pass.Nodes(g) {
		if key := (launch{n.Kernel, n.Range}); !seen[key] {
			seen[key], nodes = true, append(nodes, n)
		}
	}
	return nodes
}

type launch struct {
	kernel *ir.Kernel
	extent ir.Range
}

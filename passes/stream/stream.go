// Package stream runs many sweeps over a grid in one launch, whether or not they work in place. This is time tiling.
//
// Buffers are taken for fields on a grid (grid.go, guess.go), and each launch for functions of a cell (stage.go), from
// where its stores land (writer.go) and its loads reach (tap.go). Some launches in a row then form a pipeline
// (pipeline.go), which a work-group runs along the slowest axis with a sliding window of each stage: in registers on a
// GPU (window.go), and in line buffers on a CPU (lines.go). Only what is live at its end is stored (live.go), and that
// in scratch memory if other work-groups still read the old words. The search (search.go) chooses the cuts by estimated
// time, against what the later passes would make of the same commands (plain.go).
package stream

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// A graph is the list of nodes as steps over fields.
type graph struct {
	arrays arrays
	fields []*field
	steps  []*step
	// choices has that of each node. Equal launches share a step, and need not share a choice.
	choices []*pass.Choice
}

// Run streams the launches that gain by it. The nodes that it makes are Alone until [Release].
func Run(g *ir.Graph, ctx *pass.Context) error {
	if lo.EveryBy(g.Nodes, func(n *ir.Node) bool { return ctx.ChoiceOf(n).Stream.Steps < 0 }) {
		return nil
	}
	type launch struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	distinct := lo.UniqBy(pass.Nodes(g), func(n *ir.Node) launch { return launch{n.Kernel, n.Range} })
	unfit := func(n *ir.Node) bool { return traits.Cooperative(n.Kernel) || len(ctx.Accesses(n)) > accessLimit }
	found := guessArrays(slices.DeleteFunc(distinct, unfit), ctx)
	for b := range pass.OutOfTurn(g) {
		delete(found, b)
	}
	fields := found.place(g.Buffers, ctx)
	if fields == nil {
		return nil
	}
	s := newSearcher(&graph{found, fields, found.steps(g, ctx), choicesOf(g, ctx)}, ctx)
	best := s.search()
	if first := s.unlimited(best).firstStream(); first >= 0 {
		s.learnPlain(g, first)
		best = s.search()
	}
	s.remarkOnScratch(g, best)
	if best.firstStream() >= 0 {
		rewrite(g, found, best, s.live, ctx)
		ctx.InvalidateEdges()
	}
	return nil
}

// choicesOf returns the choice of each node, with one pointer for those that are equal.
func choicesOf(g *ir.Graph, ctx *pass.Context) []*pass.Choice {
	return lo.Map(g.Nodes, func(n *ir.Node, _ int) *pass.Choice {
		choice := ctx.ChoiceOf(n)
		return pass.Once(ctx, choice, func() *pass.Choice { return new(choice) })
	})
}

// unlimited returns the best route if there were no limit on scratch memory, given the best within it.
func (s *searcher) unlimited(best *route) *route {
	if !s.limited {
		return best
	}
	other := *s
	other.limit = math.MaxInt64
	return other.search()
}

// remarkOnScratch names the first commands that would have shared a launch but for that limit.
func (s *searcher) remarkOnScratch(g *ir.Graph, best *route) {
	better := s.unlimited(best)
	if better.time >= best.time {
		return
	}
	at := 0
	for r := better; r != nil; at, r = at+r.steps, r.next {
		if r.schedule != nil && slices.ContainsFunc(r.schedule.sinks, func(w *sink) bool { return w.moves }) {
			s.Remark(remark.ScratchLimit.With(better.scratch, s.limit), g.Nodes[at], g.Nodes[at+r.steps-1])
			return
		}
	}
}

// Release hands the streamed nodes to the passes that follow it. Those before it have nothing to add to them.
func Release(g *ir.Graph, ctx *pass.Context) error {
	for _, n := range g.Nodes {
		if lo.HasKey(ctx.Streamed, n) {
			n.Alone = false
		}
	}
	return nil
}

package passes

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes/coarsen"
	"github.com/fusec/fusec/passes/launch"
	"github.com/fusec/fusec/passes/ranges"
	"github.com/fusec/fusec/passes/reorder"
)

// A plan for a range of sizes takes three runs, each over a copy of the graph:
//
//	at the present sizes, unfused      finds the faults, the warnings and the traffic, as for any plan
//	over a guessed class, unfused      finds the conditions, which show how far the class can go
//	over that class                    makes the plan

// notForRanges names the passes whose answers are about one size: the checks, and those that cut up or copy whole buffers.
var notForRanges = []string{"check", "promises", "untile", "planes", "last-stores", "stream", "release", "shrink", "gather", "columns"}

// runForRange is Run with Sizes. If it fails, the graph is as it was.
func runForRange(ctx context.Context, g *ir.Graph, opts Options) (Report, error) {
	if err := g.Verify(); err != nil {
		return Report{}, err
	}
	number(g)
	unfused := Options{Target: opts.Target, Mode: Never, AllowOutOfBounds: opts.AllowOutOfBounds}
	checked, err := run(ctx, atPresent(g, opts.Sizes), unfused, &pass.Context{})
	if err != nil {
		return Report{}, err
	}
	opts.ScratchLimit = new(min(lo.FromPtrOr(opts.ScratchLimit, math.MaxInt64), cost.ScratchForRanges))
	report, err := tryClass(ctx, g, opts, ranges.Choose(g, opts.Sizes, opts.Target, false))
	if errors.Is(err, sizes.ErrNoRange) {
		// An index may wrap only far from here, and a twin may be what moves too much.
		opts.ScratchLimit = new(int64(0))
		report, err = tryClass(ctx, g, opts, ranges.Choose(g, opts.Sizes, opts.Target, true))
	}
	warnings := lo.Filter(checked.Remarks, func(r ir.Remark, _ int) bool {
		return r.Warning && !slices.ContainsFunc(report.Remarks, func(said ir.Remark) bool { return said.Message == r.Message })
	})
	report.Remarks, report.Traffic = append(warnings, report.Remarks...), checked.Traffic
	return report, err
}

// atPresent returns a copy of a graph in which the scalars that follow sizes are constants.
func atPresent(g *ir.Graph, p *sizes.Problem) *ir.Graph {
	g = g.Clone()
	for _, n := range g.Nodes {
		for i, a := range n.Args {
			if p.Scalars[a.Slot] != nil {
				n.Args[i].Slot = 0
			}
		}
	}
	return g
}

func tryClass(ctx context.Context, g *ir.Graph, opts Options, spans []sizes.Span) (Report, error) {
	probe, _, err := planClass(ctx, g, Options{Target: opts.Target, Mode: Never, Sizes: opts.Sizes}, spans)
	if err != nil {
		return Report{}, err
	}
	spans, err = probe.Narrow(spans)
	if err != nil {
		return Report{}, err
	}
	plan, report, err := planClass(ctx, g, opts, spans)
	if err != nil {
		return Report{}, err
	}
	solution, err := plan.Finish(report.Internalized)
	if err != nil {
		return Report{}, err
	}
	*g, opts.Sizes.Solution = *plan.Graph, solution
	return report, nil
}

func planClass(ctx context.Context, g *ir.Graph, opts Options, spans []sizes.Span) (*ranges.Plan, Report, error) {
	plan, err := ranges.New(g, opts.Sizes, spans)
	if err != nil {
		return nil, Report{}, err
	}
	after := map[string][]entry{
		"specialize":  {{name: "lay-out", run: plan.LayOut, unfused: true}},
		"share-local": {{name: "runs", run: coarsen.Runs}},
		"revert":      {{name: "groups", run: launch.Groups}, {name: "bind-sizes", run: plan.Bind, unfused: true}, {name: "guarded-trips", run: reorder.GuardedTrips}},
	}
	var list []entry
	for _, p := range table {
		if !slices.Contains(notForRanges, p.name) {
			list = append(list, p)
		}
		list = append(list, after[p.name]...)
	}
	report, err := runTable(ctx, plan.Graph, opts, &pass.Context{}, list, plan.Class)
	if fault, ok := errors.AsType[*ir.GraphError](err); ok { // it may be a fault at other sizes only
		err = sizes.Refuse("%s", fault.Message)
	}
	return plan, report, err
}

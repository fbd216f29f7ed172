package explainer

import (
	"context"

	"github.com/samber/lo"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/internal/account"
	"github.com/fusec/fusec/internal/progress"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// passing returns the buffers that might be internal, and are not: those that are written, and last of all read.
// One that is last written is there to be a result. Marking it would internalize it only by undoing the graph's work.
func (r *explainer) passing() []*ir.Buffer {
	passing := r.Account.Passing()
	return lo.Filter(r.Recorded.Buffers, func(b *ir.Buffer, i int) bool { return passing[i] && !b.Internal && !b.Exposed })
}

// maxTrials bounds the runs of the passes. The second nearly always confirms the first.
const maxTrials = 4

// tryInternal marks the buffers together, since a stencil may pay to fuse only once all its inputs can go, and
// a run for each would take too long. It then tries again without those that stayed, until none does.
func (r *explainer) tryInternal(ctx context.Context) (*explain.Trial, error) {
	defer progress.Begin(ctx, "trying more buffers as internal")()
	marked := r.passing()
	for i := 0; i < maxTrials && len(marked) > 0 && r.Options.Mode != passes.Never; i++ {
		g, copies := withInternal(r.Recorded, marked)
		trial, opts := &explain.Trial{Buffers: namesOf(marked)}, r.Options
		if opts.Require {
			opts.Require, opts.Mode = false, passes.Always
		}
		opts.Observe, opts.Account = nil, &account.Account{}
		report, err := passes.Run(ctx, g, opts)
		if err != nil {
			return nil, err
		}
		internalized := lo.Keyify(report.Internalized)
		marked = lo.Filter(marked, func(b *ir.Buffer, _ int) bool { return lo.HasKey(internalized, copies[b]) })
		trial.Launches, trial.Bytes = report.Launches, opts.Account.Bytes(opts.Account.Launches)
		if len(marked) == len(trial.Buffers) {
			return trial, nil
		}
	}
	return nil, nil
}

// withInternal returns a copy of a graph in which internal copies stand for some buffers.
func withInternal(g *ir.Graph, buffers []*ir.Buffer) (*ir.Graph, map[*ir.Buffer]*ir.Buffer) {
	copies := lo.SliceToMap(buffers, func(b *ir.Buffer) (*ir.Buffer, *ir.Buffer) {
		own := new(*b)
		own.Internal, own.Scratch = true, nil
		return b, own
	})
	g = g.Clone()
	for i, b := range g.Buffers {
		g.Buffers[i] = lo.ValueOr(copies, b, b)
	}
	for _, n := range g.Nodes {
		for i, a := range n.Args {
			n.Args[i].Buffer = lo.ValueOr(copies, a.Buffer, a.Buffer)
		}
	}
	return g, copies
}

// Package replay explains a plan by running the passes on its graph once more, and watching them.
//
// The passes give the same result every time. So Finalize need keep nothing for an explanation but its input,
// and may take its own result from the cache.
package replay

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/internal/excerpt"
	"github.com/fusec/fusec/internal/progress"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// A Plan is what Finalize gave the passes, and what it made of their result.
type Plan struct {
	Recorded *ir.Graph
	Options  passes.Options
	Launched *ir.Graph
	Report   passes.Report
	// Code is the generated source of each launch that has one, by its first command.
	Code map[int]string
	// Programs holds the text behind each [ir.Kernel.Program].
	Programs map[int]*excerpt.Text
}

// The passes after which the graph is looked at.
const (
	specialized = "specialize"
	ordered     = "queue-barriers"
	// Later passes only change how a launch does its work, in code that is not meant to be analysed.
	settled = "kernel-barriers"
)

type replay struct {
	Plan
	report *explain.Report
	meter  meter
	// places gives the number of each command its place in Recorded. A hook may have moved or added some.
	places  map[int]int
	after   map[int]explain.Traffic // by a launch's first command
	passing []*ir.Buffer
	disk    excerpt.Text
}

// Explain returns the account of a plan, which it does not change.
func Explain(ctx context.Context, p Plan) (*explain.Report, error) {
	defer progress.Begin(ctx, "explaining")()
	r := &replay{Plan: p, places: map[int]int{}, after: map[int]explain.Traffic{}, report: &explain.Report{
		Device: p.Options.Target.Name, Commands: p.Report.Commands, Launches: p.Report.Launches,
		Internalized: namesOf(p.Report.Internalized), BarriersRemoved: p.Report.BarriersRemoved,
		Recorded: []explain.Command{}, Groups: []explain.Group{},
	}}
	r.Recorded = p.Recorded.Clone()
	r.commands()
	opts := p.Options
	opts.Observe = r.observe
	again, err := passes.Run(ctx, r.Recorded.Clone(), opts)
	if err != nil {
		return nil, err
	}
	r.groups()
	r.remarks(again.Remarks)
	r.report.IfInternal, err = r.tryInternal(ctx)
	return r.report, err
}

func namesOf(buffers []*ir.Buffer) []string {
	return lo.Map(buffers, func(b *ir.Buffer, _ int) string { return b.Name })
}

func (r *replay) commands() {
	sources := map[*ir.Kernel][]explain.Line{nil: nil}
	for i, n := range r.Recorded.Nodes {
		if n.Commands == nil {
			n.Commands = []int{i} // as the passes number it
		}
		for _, c := range n.Commands {
			r.places[c] = i
		}
		if !lo.HasKey(sources, n.Kernel) {
			sources[n.Kernel] = r.textOf(n.Kernel).Kernel(n.Kernel)
		}
		name, place, _ := strings.Cut(n.Label, " (")
		r.report.Recorded = append(r.report.Recorded, explain.Command{
			Kind: n.Kind.String(), Name: name, Place: strings.TrimSuffix(place, ")"), Group: -1, Source: sources[n.Kernel],
		})
	}
	r.report.Passes = []explain.Pass{{Name: "recorded", IR: r.Recorded.String}}
}

func (r *replay) textOf(k *ir.Kernel) *excerpt.Text {
	if t := r.Programs[k.Program]; t != nil {
		return t
	}
	return &r.disk
}

// placesOf returns the places of some commands in Recorded.
func (r *replay) placesOf(commands []int) []int {
	return lo.Uniq(lo.FilterMap(commands, func(c, _ int) (int, bool) {
		place, ok := r.places[c]
		return place, ok
	}))
}

// first identifies a node from pass to pass.
func first(n *ir.Node) int { return lo.FirstOr(n.Commands, -1) }

func (r *replay) observe(pass string, _ time.Duration, g *ir.Graph) {
	r.report.Passes = append(r.report.Passes, explain.Pass{Name: pass, IR: g.Clone().String})
	if pass == specialized {
		r.passing = r.meter.passing(g)
	}
	for _, n := range g.Nodes {
		place, ok := r.places[first(n)]
		if !ok {
			continue
		}
		switch c := &r.report.Recorded[place]; pass {
		case specialized:
			c.Traffic = r.meter.measure(n)
			if r.report.BytesBefore += c.Bytes; r.Options.Mode == passes.Never {
				c.After = r.edges(n)
			}
		case ordered:
			c.After = r.edges(n)
		case settled:
			r.after[first(n)] = r.meter.launched(n, c.Traffic)
		}
	}
}

func (r *replay) edges(n *ir.Node) []int {
	return slices.Sorted(slices.Values(r.placesOf(lo.Map(n.After, func(m *ir.Node, _ int) int { return first(m) }))))
}

func (r *replay) groups() {
	internalized := lo.Keyify(r.report.Internalized)
	standsFor := map[*ir.Node][]int{} // a node's own group, or the groups before one that does nothing
	for _, n := range r.Launched.Nodes {
		after := lo.Uniq(lo.FlatMap(n.After, func(m *ir.Node, _ int) []int { return standsFor[m] }))
		if slices.Sort(after); n.Kind == ir.EmptyNode || n.Works() && !n.Launches() {
			standsFor[n] = after
			continue
		}
		g := explain.Group{Kind: n.Kind.String(), Commands: r.placesOf(n.Commands), After: after, Code: r.Code[first(n)]}
		if n.Kind == ir.KernelNode {
			g.Global = slices.Clone(n.Range.Global[:n.Range.Dims])
			if n.Range.GroupSize() > 0 {
				g.Local = slices.Clone(n.Range.Local[:n.Range.Dims])
			}
		}
		for _, place := range g.Commands {
			c := &r.report.Recorded[place]
			c.Group, g.Traffic = len(r.report.Groups), lo.ValueOr(r.after, first(n), c.Traffic)
			g.Internalized = append(g.Internalized, lo.Filter(c.Writes, func(b string, _ int) bool { return lo.HasKey(internalized, b) })...)
		}
		g.Internalized, standsFor[n] = lo.Uniq(g.Internalized), []int{len(r.report.Groups)}
		r.report.Groups, r.report.BytesAfter = append(r.report.Groups, g), r.report.BytesAfter+g.Bytes
	}
}

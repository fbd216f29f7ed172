// Package explainer joins a plan, the account that the passes kept in making it, and the user's sources into an
// [explain.Report].
package explainer

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/explain"
	"github.com/fusec/fusec/internal/account"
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
	Account  *account.Account
	// Commands has those of each of the report's remarks as the passes number them, which tells the commands of a
	// sub-graph apart. It leaves out the remarks of tuning, which come last and name none.
	Commands [][]int
	// Code is the generated source of each launch that has one, by its first command.
	Code map[int]string
	// Programs holds the text behind each [ir.Kernel.Program].
	Programs map[int]*excerpt.Text
}

type explainer struct {
	Plan
	report *explain.Report
	// places gives the number of each command its place in Recorded. A hook may have moved or added some.
	places map[int]int
	disk   excerpt.Text
}

// Explain returns the account of a plan, which it does not change.
func Explain(ctx context.Context, p Plan) (*explain.Report, error) {
	defer progress.Begin(ctx, "explaining")()
	r := &explainer{Plan: p, places: map[int]int{}, report: &explain.Report{
		Device: p.Options.Target.Name, Commands: p.Report.Commands, Launches: p.Report.Launches,
		Internalized: namesOf(p.Report.Internalized), BarriersRemoved: p.Report.BarriersRemoved,
		Recorded: []explain.Command{}, Groups: []explain.Group{},
	}}
	r.Recorded = p.Recorded.Clone()
	r.commands()
	r.dependences()
	r.groups()
	r.remarks()
	r.report.Passes = r.listings(ctx)
	var err error
	r.report.IfInternal, err = r.tryInternal(ctx)
	return r.report, err
}

func namesOf(buffers []*ir.Buffer) []string {
	return lo.Map(buffers, func(b *ir.Buffer, _ int) string { return b.Name })
}

func (r *explainer) commands() {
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
}

func (r *explainer) textOf(k *ir.Kernel) *excerpt.Text {
	if t := r.Programs[k.Program]; t != nil {
		return t
	}
	return &r.disk
}

// placesOf returns the places of some commands in Recorded.
func (r *explainer) placesOf(commands []int) []int {
	return lo.Uniq(lo.FilterMap(commands, func(c, _ int) (int, bool) {
		place, ok := r.places[c]
		return place, ok
	}))
}

// first identifies a node from pass to pass.
func first(n *ir.Node) int { return lo.FirstOr(n.Commands, -1) }

func (r *explainer) groups() {
	internalized, moved := lo.Keyify(r.report.Internalized), r.traffic(r.Account.Launches)
	standsFor := map[*ir.Node][]int{} // a node's own group, or the groups before one that does nothing
	for _, n := range r.Launched.Nodes {
		after := lo.Uniq(lo.FlatMap(n.After, func(m *ir.Node, _ int) []int { return standsFor[m] }))
		slices.Sort(after)
		if n.Kind == ir.EmptyNode || n.Works() && !n.Launches() {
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
			c.Group, g.Traffic = len(r.report.Groups), lo.ValueOr(moved, first(n), c.Traffic)
			g.Internalized = append(g.Internalized, lo.Filter(c.Writes, func(b string, _ int) bool { return lo.HasKey(internalized, b) })...)
		}
		g.Internalized, standsFor[n] = lo.Uniq(g.Internalized), []int{len(r.report.Groups)}
		r.report.Groups, r.report.BytesAfter = append(r.report.Groups, g), r.report.BytesAfter+g.Bytes
	}
}

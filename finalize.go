package fusec

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// A Mode says how eagerly to fuse.
type Mode = passes.Mode

// The modes.
const (
	Auto   = passes.Auto   // where it pays; the default
	Always = passes.Always // wherever it is legal and fits the device
	Never  = passes.Never  // each command runs from its own source
)

// A Hook may inspect or rewrite a graph on its way to the device. The graph is verified after it.
// A kernel that it changes runs from generated code.
type Hook func(*ir.Graph) error

type settings struct {
	passes.Options
	strict, updatable, tune bool
	unoptimized             bool
	nodes                   []*Node // those that are observed,
	observed                []int   // and their ids
	before, after           []Hook
}

// An Option changes what [Graph.Finalize] does.
type Option func(*settings)

// Fuse sets the mode.
func Fuse(mode Mode) Option { return func(s *settings) { s.Mode = mode } }

// Strict turns contraction of a*b+c off, in fused and unfused code alike, so that both give the same bits.
func Strict() Option { return func(s *settings) { s.strict = true } }

// RequireFusion makes it an error, which gives the reasons, for more than one launch to be left between fences.
func RequireFusion() Option { return func(s *settings) { s.Require = true } }

// FuseLimit stops after n fusions, which bisects a fault. With 0, each command runs from its own source.
func FuseLimit(n int) Option { return func(s *settings) { s.Limit = &n } }

// AllowOutOfBounds lets a command run that certainly reaches outside its memory, as some programs that read a little
// past the end do. It runs unfused, with a remark, and what it does there is up to the driver.
func AllowOutOfBounds() Option { return func(s *settings) { s.AllowOutOfBounds = true } }

// Unoptimized has the driver build every kernel with -cl-opt-disable. If that changes a result under [Strict], the
// driver's optimizer is at fault, or the source does something undefined.
func Unoptimized() Option { return func(s *settings) { s.unoptimized = true } }

// BeforePasses adds a hook that gets the graph as it was recorded.
func BeforePasses(h Hook) Option { return func(s *settings) { s.before = append(s.before, h) } }

// AfterPasses adds a hook that gets the graph as it will be launched. It is called again if the driver
// rejects generated code, and the passes run once more. Both kinds are called whenever an update needs a new plan.
func AfterPasses(h Hook) Option { return func(s *settings) { s.after = append(s.after, h) } }

// Updatable keeps each scalar that only feeds arithmetic an argument, as if it were [Dynamic], so that
// [Executable.UpdateFrom] can change it and build nothing.
func Updatable() Option { return func(s *settings) { s.updatable = true } }

// Observe asks for events of nodes; see [Executable.NodeEvent].
func Observe(nodes ...*Node) Option { return func(s *settings) { s.nodes = append(s.nodes, nodes...) } }

// A Report tells what Finalize did, and why it did no more.
type Report = passes.Report

// Finalize checks and fuses a snapshot of the graph, and builds the result. The graph may then be
// extended and finalized again. A fault that the passes find is an [*ir.GraphError].
func (g *Graph) Finalize(ctx context.Context, opts ...Option) (*Executable, error) {
	d := g.device
	set := settings{Options: passes.Options{Target: d.Info().Target}}
	for _, opt := range opts {
		if opt != nil {
			opt(&set)
		}
	}
	if set.Limit != nil && *set.Limit <= 0 {
		set.Mode = Never
	}
	if err := g.has(set.nodes...); err != nil {
		return nil, err
	}
	set.observed = lo.Uniq(lo.Map(set.nodes, func(n *Node, _ int) int { return n.index }))
	x := newExecutable(d, set)
	x.graph = g
	if err := d.adopt(x); err != nil {
		return nil, err
	}
	err := x.become(ctx, func() (*version, error) { return newVersion(d, g.items(), g.scratch, set), nil })
	if err != nil {
		return nil, errors.Join(err, x.Close())
	}
	return x, nil
}

// makePlan runs the hooks and the passes.
func makePlan(ctx context.Context, v *version, set settings) (*plan, error) {
	s := v.snapshot()
	s.unoptimized = set.unoptimized
	if err := s.apply(set.before, v); err != nil {
		return nil, err
	}
	if set.strict {
		if err := s.makeStrict(ctx, v.device.Info().Target); err != nil {
			return nil, err
		}
	}
	if set.tune && set.Mode != Never {
		return s.tuned(ctx, v, set)
	}
	return s.plan(ctx, v, set)
}

// plan runs the passes, again without the commands of any code that the driver rejects.
func (s *snapshot) plan(ctx context.Context, v *version, set settings) (*plan, error) {
	var remarks []ir.Remark
	for {
		p, err := s.attempt(ctx, v, set)
		if err == nil {
			p.report.Remarks = append(remarks, p.report.Remarks...)
			for i, r := range p.report.Remarks {
				p.report.Remarks[i].Commands = v.ids(r.Commands)
			}
			return p, nil
		}
		no, ok := errors.AsType[*rejection](err)
		if !ok || set.Require || !s.isolate(no.node.Commands) {
			return nil, err
		}
		remarks = append(remarks, ir.Remark{Code: "rejected", Commands: no.node.Commands, Message: fmt.Sprintf(
			"the parts of %s run unfused, since the driver rejected their fused code: %s", no.node.Label, firstError(no.cause))})
	}
}

// ids returns the IDs of the nodes that some items do the work of.
func (v *version) ids(items []int) []int {
	return lo.Uniq(lo.FilterMap(items, func(i, _ int) (int, bool) {
		if i < 0 || i >= len(v.items) { // a hook's
			return 0, false
		}
		return v.items[i].id, true
	}))
}

// firstError returns the line of a build log that says most.
func firstError(err error) string {
	lines := strings.Split(err.Error(), "\n")
	return lines[max(slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, "error") }), 0)]
}

// isolate keeps the passes off some commands, and reports whether that is news.
func (s *snapshot) isolate(commands []int) (changed bool) {
	if s.remake != nil {
		s.graph, s.remake = s.remake(), nil
	}
	for _, n := range s.graph.Nodes {
		if !n.Alone && slices.ContainsFunc(n.Commands, func(c int) bool { return slices.Contains(commands, c) }) {
			n.Alone, changed = true, true
		}
	}
	return changed
}

// attempt uses up the graph if that can be made again, and else works on a copy.
func (s snapshot) attempt(ctx context.Context, v *version, set settings) (*plan, error) {
	from := origin{s.remake, set.Options, s.programs}
	if s.remake == nil {
		from.graph, s.graph = s.graph.Clone, s.graph.Clone()
	}
	report, err := s.transform(ctx, v.device, set.Options)
	if fault, ok := errors.AsType[*ir.GraphError](err); ok {
		fault.Commands = v.ids(fault.Commands)
		return nil, invalid("%w", err)
	} else if err != nil {
		return nil, err
	}
	if err := s.apply(set.after, v); err != nil {
		return nil, err
	}
	p, err := newPlan(ctx, v.device, &s)
	if err == nil {
		// The copies that fusec adds were not recorded.
		report.Launches, report.Commands = p.report.Launches, report.Commands-lo.CountBy(v.named, func(a *allocation) bool { return a.aside })
		p.report, p.origin = report, from
	}
	return p, err
}

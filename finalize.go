package fusec

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	strict        bool
	before, after []Hook
}

// An Option changes what [Graph.Finalize] does.
type Option func(*settings)

// Fuse sets the mode.
func Fuse(mode Mode) Option { return func(s *settings) { s.Mode = mode } }

// Strict turns contraction of a*b+c off, in fused and unfused code alike, so that both give the same bits.
func Strict() Option { return func(s *settings) { s.strict = true } }

// RequireFusion makes it an error, which gives the reasons, for more than one launch to be left between fences.
func RequireFusion() Option { return func(s *settings) { s.Require = true } }

// FuseLimit stops after n fusions, which bisects a fault.
func FuseLimit(n int) Option { return func(s *settings) { s.Limit = &n } }

// BeforePasses adds a hook that gets the graph as it was recorded.
func BeforePasses(h Hook) Option { return func(s *settings) { s.before = append(s.before, h) } }

// AfterPasses adds a hook that gets the graph as it will be launched. It is called again if the driver
// rejects generated code, and the passes run once more.
func AfterPasses(h Hook) Option { return func(s *settings) { s.after = append(s.after, h) } }

// An Executable is a finalized graph, ready for [Queue.Submit].
type Executable struct {
	device   *Device
	plan     *plan
	graph    *ir.Graph
	report   Report
	internal []*allocation
	// Guarded by the device's lock:
	lastQueue *Queue
	lastRun   Event
}

// A Report tells what Finalize did, and why it did no more.
type Report = passes.Report

// Finalize checks and fuses a snapshot of the graph, and builds the result. The graph may then be
// extended and finalized again. A fault that the passes find is an [*ir.GraphError].
func (g *Graph) Finalize(ctx context.Context, opts ...Option) (*Executable, error) {
	set := settings{Options: passes.Options{Target: g.device.Info().Target}}
	for _, opt := range opts {
		if opt != nil {
			opt(&set)
		}
	}
	var s *snapshot
	if err := g.device.locked(func() error { s = takeSnapshot(g.nodes); return nil }); err != nil {
		return nil, err
	}
	if err := s.apply(set.before); err != nil {
		return nil, err
	}
	var remarks []ir.Remark
	for {
		x, err := s.finalize(ctx, g.device, set)
		if err == nil {
			x.report.Remarks = append(remarks, x.report.Remarks...)
			return x, nil
		}
		no, ok := errors.AsType[*rejection](err)
		if !ok || set.Require || !s.isolate(no.node.Commands) {
			return nil, err
		}
		remarks = append(remarks, ir.Remark{Code: "rejected", Commands: no.node.Commands, Message: fmt.Sprintf(
			"the parts of %s run unfused, since the driver rejected their fused code: %s", no.node.Label, firstError(no.cause))})
	}
}

// firstError returns the line of a build log that says most.
func firstError(err error) string {
	lines := strings.Split(err.Error(), "\n")
	return lines[max(slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, "error") }), 0)]
}

// isolate keeps the passes off some commands, and reports whether that is news.
func (s *snapshot) isolate(commands []int) (changed bool) {
	for _, n := range s.graph.Nodes {
		if !n.Alone && slices.ContainsFunc(n.Commands, func(c int) bool { return slices.Contains(commands, c) }) {
			n.Alone, changed = true, true
		}
	}
	return changed
}

// finalize makes one attempt, on a copy of the snapshot.
func (s snapshot) finalize(ctx context.Context, d *Device, set settings) (*Executable, error) {
	s.graph = s.graph.Clone()
	report, err := passes.Run(ctx, s.graph, set.Options)
	if _, isFault := errors.AsType[*ir.GraphError](err); isFault {
		return nil, invalid("%w", err)
	} else if err != nil {
		return nil, err
	}
	if err := s.apply(set.after); err != nil {
		return nil, err
	}
	x := &Executable{device: d, graph: s.graph, report: report}
	for i, b := range report.Internalized {
		report.Internalized[i] = new(*b)
	}
	for b, a := range s.allocations {
		if b.Internal {
			x.internal = append(x.internal, a)
		}
	}
	if x.plan, err = newPlan(ctx, d, &s, set.strict); err != nil {
		return nil, err
	}
	x.report.Launches = len(x.plan.steps)
	return x, d.adopt(x)
}

// apply runs hooks on a copy of the graph that they may change as they like.
func (s *snapshot) apply(hooks []Hook) error {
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
		if err := s.verify(); err != nil {
			return invalid("hook %d broke the graph: %w", i, err)
		}
	}
	return s.graph.Sort()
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

// verify checks the graph, and that it names only memory and programs that exist. Buffers count by name
// and size, so that a hook may print the graph and parse it again.
func (s *snapshot) verify() error {
	if err := s.graph.Verify(); err != nil {
		return err
	}
	allocations := map[*ir.Buffer]*allocation{}
	for _, b := range s.graph.Buffers {
		matches := []*allocation{s.allocations[b]}
		if matches[0] == nil {
			matches = slices.DeleteFunc(slices.Collect(maps.Values(s.allocations)), func(a *allocation) bool { return a.buffer.Name != b.Name })
		}
		if len(matches) != 1 || matches[0].buffer.Size != b.Size {
			return fmt.Errorf("the buffer %s is not one of those recorded, or its size has changed", b.Name)
		}
		allocations[b] = matches[0]
	}
	s.allocations = allocations
	for k := range kernelsOf(s.graph) {
		if p := s.programs[k.Program]; k.Program != 0 && p == nil {
			return fmt.Errorf("the program of %s is not one of those recorded", k.Name)
		}
	}
	return nil
}

// Report tells what Finalize did.
func (x *Executable) Report() Report {
	r := x.report
	r.Internalized, r.Remarks = slices.Clone(r.Internalized), slices.Clone(r.Remarks)
	return r
}

// IR returns a copy of the graph as it is launched.
func (x *Executable) IR() *ir.Graph {
	s := snapshot{graph: x.graph.Clone()}
	s.detach()
	return s.graph
}

// Source returns the generated OpenCL C, with a comment on each launch.
func (x *Executable) Source() string { return x.plan.listing }

func (x *Executable) release() { x.plan.release() }

// Close waits for the executable's runs, and releases it.
func (x *Executable) Close() error {
	x.device.drop(x) // the driver keeps what pending runs need
	x.device.mu.Lock()
	last := x.lastRun
	x.device.mu.Unlock()
	return last.Wait(context.Background())
}

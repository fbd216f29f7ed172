package fusec

import (
	"context"
	"errors"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/engine/record"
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
	unoptimized, background bool
	observed                []*Node
	before, after           []plan.Hook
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

// ScratchLimit caps the bytes of device memory that fusing may add, which it needs for kernels that update a grid in
// place. Without it, the cap is half of what the graph's own buffers leave of the device's memory.
func ScratchLimit(bytes int64) Option {
	return func(s *settings) { s.ScratchLimit = new(max(bytes, 0)) }
}

// AllowOutOfBounds lets a command run that certainly reaches outside its memory, as some programs that read a little
// past the end do. It runs unfused, with a remark, and what it does there is up to the driver.
func AllowOutOfBounds() Option { return func(s *settings) { s.AllowOutOfBounds = true } }

// Unoptimized has the driver build every kernel with -cl-opt-disable. If that changes a result under [Strict], the
// driver's optimizer is at fault, or the source does something undefined.
func Unoptimized() Option { return func(s *settings) { s.unoptimized = true } }

// BeforePasses adds a hook that gets the graph as it was recorded.
func BeforePasses(h Hook) Option {
	return func(s *settings) { s.before = append(s.before, plan.Hook(h)) }
}

// AfterPasses adds a hook that gets the graph as it will be launched. It is called again if the driver
// rejects generated code, and the passes run once more. Both kinds are called whenever an update needs a new plan.
func AfterPasses(h Hook) Option { return func(s *settings) { s.after = append(s.after, plan.Hook(h)) } }

// Updatable keeps each scalar that only feeds arithmetic an argument, as if it were [Dynamic], so that
// [Executable.UpdateFrom] can change it and build nothing.
func Updatable() Option { return func(s *settings) { s.updatable = true } }

// Observe asks for events of nodes; see [Executable.NodeEvent].
func Observe(nodes ...*Node) Option {
	return func(s *settings) { s.observed = append(s.observed, nodes...) }
}

// Tune has Finalize time several ways to fuse and to tile the graph, unfused among them, and take the fastest.
// The winner is remembered on disk for the device, so a graph is timed once.
//
// The candidates run on copies of the memory as it then is, and leave the memory itself alone. So it must hold
// inputs that the kernels can run on, and the device must have room for the copies.
func Tune() Option { return func(s *settings) { s.tune = true } }

// Background has Finalize and updates return as soon as the graph can run unfused. Runs are fused from the time that
// the plan is made, which [Executable.Ready] waits for. Without [Strict], their last bits may change then.
//
// A graph that cannot run unfused, as when its internal memory is too large to allocate, is planned at once. AfterPasses
// hooks get the unfused graph, and later the fused one on another goroutine.
func Background() Option { return func(s *settings) { s.background = true } }

// A Report tells what Finalize did, and why it did no more.
type Report = passes.Report

// Finalize checks and fuses a snapshot of the graph, and builds the result. The graph may then be
// extended and finalized again. A fault that the passes find is an [*ir.GraphError].
func (g *Graph) Finalize(ctx context.Context, opts ...Option) (*Executable, error) {
	var set settings
	for _, opt := range opts {
		if opt != nil {
			opt(&set)
		}
	}
	if set.Limit != nil && *set.Limit <= 0 {
		set.Mode = Never
	}
	if set.background && set.tune {
		return nil, fault.Invalid("Tune cannot time a graph in the Background, while it runs; a plan that was tuned earlier is used all the same")
	}
	if err := g.has(set.observed...); err != nil {
		return nil, err
	}
	d, observed := g.device.exec, lo.Uniq(lo.Map(set.observed, func(n *Node, _ int) int { return n.index }))
	x, err := engine.NewExecutable(d, engine.Settings{
		Options: plan.Options{Passes: set.Options, Strict: set.strict, Unoptimized: set.unoptimized, Before: set.before, After: set.after},
		Tune:    set.tune, Background: set.background, Observed: observed,
	})
	if err != nil {
		return nil, err
	}
	err = x.Become(ctx, func(*record.Version) (*record.Version, error) {
		return record.NewVersion(d, g.items(), g.scratch, record.Options{Updatable: set.updatable, Observed: observed}), nil
	})
	if err != nil {
		return nil, errors.Join(err, x.Close())
	}
	return &Executable{g, x}, nil
}

// Package passes is the pipeline that turns a recorded graph into fewer, faster launches with the same results.
//
// It needs only a description of the device, so it can run on any [ir.Graph]. A pass only transforms;
// the driver here times it, shows its result, and verifies that.
package passes

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/account"
	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/progress"
	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes/barrier"
	"github.com/fusec/fusec/passes/check"
	"github.com/fusec/fusec/passes/coarsen"
	"github.com/fusec/fusec/passes/fuse"
	"github.com/fusec/fusec/passes/internalize"
	"github.com/fusec/fusec/passes/launch"
	"github.com/fusec/fusec/passes/overlap"
	"github.com/fusec/fusec/passes/recompute"
	"github.com/fusec/fusec/passes/reorder"
	"github.com/fusec/fusec/passes/serialize"
	"github.com/fusec/fusec/passes/small"
	"github.com/fusec/fusec/passes/specialize"
	"github.com/fusec/fusec/passes/stream"
	"github.com/fusec/fusec/passes/trips"
)

type entry struct {
	name string
	run  func(*ir.Graph, *pass.Context) error
	// needs names the passes that must come earlier.
	needs []string
	// unfused is set for a pass that also runs under Never.
	unfused bool
	// tried is set for a pass that decides what shares a launch, and that a stream must do better than.
	tried bool
	// forgets is set for a pass after which no other asks what it did, so that the answers need not be kept.
	forgets bool
	// record, if it is set, takes what the account needs of the graph as the pass leaves it.
	record func(*account.Recorder, *ir.Graph)
}

var table = []entry{
	{name: "specialize", run: specialize.Run, unfused: true},
	{name: "check", run: check.Run, needs: []string{"specialize"}, unfused: true},
	{name: "promises", run: fuse.CheckPromises, needs: []string{"specialize"}, unfused: true},
	// Messages name the buffers that the user knows.
	{name: "carve", run: specialize.SplitBuffers, needs: []string{"check", "promises"}},
	{name: "traffic", run: check.Traffic, needs: []string{"carve"}, unfused: true, record: (*account.Recorder).Commands},
	// The check for unordered nodes reads the recorded edges, which this replaces.
	{name: "queue-barriers", run: barrier.Queue, needs: []string{"check", "carve"}, record: (*account.Recorder).Edges},
	{name: "untile", run: recompute.Untile, needs: []string{"queue-barriers"}},
	{name: "planes", run: specialize.Planes, needs: []string{"queue-barriers"}},
	{name: "locals", run: trips.Locals, needs: []string{"queue-barriers"}},
	{name: "rotate", run: trips.Rotate, needs: []string{"locals"}},
	{name: "last-stores", run: internalize.LastStores, needs: []string{"queue-barriers"}},
	{name: "stream", run: stream.Run, needs: []string{"queue-barriers"}},
	// The other passes would search long for what one work-group does better.
	{name: "small-runs", run: small.Solo, needs: []string{"queue-barriers", "promises"}, tried: true},
	{name: "fuse", run: fuse.Run, needs: []string{"queue-barriers", "promises"}, tried: true, forgets: true},
	{name: "internalize", run: internalize.Run, needs: []string{"fuse"}, tried: true, forgets: true},
	// A producer is what is left of a group once its own intermediates are gone.
	{name: "recompute", run: recompute.Run, needs: []string{"internalize"}, tried: true},
	{name: "epilogue", run: recompute.Epilogues, needs: []string{"recompute"}, tried: true},
	// A launch that is left by itself after recomputation is one that only these can save.
	{name: "small-rest", run: small.SoloRest, needs: []string{"recompute"}, tried: true},
	{name: "redo", run: small.Redo, needs: []string{"small-rest"}, tried: true},
	{name: "kept", run: internalize.Finish, needs: []string{"redo"}, tried: true},
	{name: "ride", run: trips.Ride, needs: []string{"kept"}, tried: true},
	{name: "shrink", run: internalize.Shrink, needs: []string{"kept"}},
	// Internalizing changes which memory a barrier must fence.
	{name: "kernel-barriers", run: barrier.Kernels, needs: []string{"kept"}, tried: true, record: (*account.Recorder).Launches},
	// It adds edges, which a pass that had them found again would lose.
	{name: "overlap", run: overlap.Run, needs: []string{"kernel-barriers"}},
	{name: "gather", run: internalize.Gather, needs: []string{"shrink", "overlap"}},
	// A kernel that has lost its last barrier may be regrouped.
	{name: "coarsen", run: coarsen.Run, needs: []string{"kernel-barriers"}, forgets: true},
	{name: "columns", run: coarsen.Columns, needs: []string{"coarsen"}},
	{name: "reorder", run: reorder.Run, needs: []string{"coarsen"}},
	{name: "release", run: stream.Release, needs: []string{"stream", "coarsen"}},
	{name: "serialize", run: serialize.Run, needs: []string{"coarsen"}},
	// Arrays that share memory would seem to conflict.
	{name: "share-local", run: barrier.ShareLocal, needs: []string{"kernel-barriers"}},
	{name: "revert", run: specialize.Revert, needs: []string{"serialize"}, unfused: true},
	// No pass may fold what this one hides.
	{name: "launch", run: launch.Run, needs: []string{"revert", "share-local"}},
}

// services lends each pass what it may ask of the others.
func services(ctx *pass.Context) pass.Services {
	return pass.Services{
		Estimate:  func(n *ir.Node) float64 { return coarsen.Estimate(n, ctx) },
		Pair:      func(first, second *ir.Node) *ir.Node { return fuse.Pair(first, second, ctx) },
		OneGroup:  func(nodes []*ir.Node, size int64) *ir.Node { return fuse.OneGroup(nodes, size, ctx) },
		Regrouped: func(n *ir.Node, size, groups int64) *ir.Node { return fuse.Regrouped(n, size, groups, ctx) },
		Resizable: func(n *ir.Node) bool { return fuse.Resizable(n, ctx) },
		Try:       func(part pass.Subgraph) []pass.Launch { return try(part, ctx) },
	}
}

// A Mode says how eagerly to fuse.
type Mode uint8

// The modes.
const (
	Auto   Mode = iota // where it pays
	Always             // wherever it is legal and fits the device
	Never              // check the graph, and run each command from its own source
)

// String returns the mode as the flag --fuse takes it.
func (m Mode) String() string {
	if m > Never {
		return fmt.Sprintf("invalid(%d)", uint8(m))
	}
	return [...]string{Auto: "auto", Always: "always", Never: "never"}[m]
}

// A Choice is a way to fuse and to tile that tuning may try.
type Choice = pass.Choice

// Options control a run of the pipeline. Only Target is required.
type Options struct {
	Target ir.Target
	Mode   Mode
	// Limit, if not nil, caps the number of fusions, which bisects a fault. At 0 the mode is Never.
	Limit *int
	// Require makes it an error for commands to be left in more than one launch, other than by a fence,
	// a host task or an outside event.
	Require bool
	// AllowOutOfBounds has a command that certainly reaches outside its memory run from its source, and not be an error.
	AllowOutOfBounds bool
	// ScratchLimit, if not nil, caps the bytes of the [ir.Buffer.Temporary] buffers that the passes add.
	ScratchLimit *int64
	// Choice overrides the cost model.
	Choice Choice
	// Groups gives some commands another Choice. It is for the engine's tuning.
	Groups []pass.Group
	// Observe, if not nil, is shown the graph after each pass. It must not change it.
	Observe func(pass string, took time.Duration, g *ir.Graph)
	// Account, if not nil, is given what an explanation needs of the run. It is for the engine, which alone can make one.
	Account *account.Account
	// Sizes, if not nil, asks for a graph that is right for a range of sizes, and is given its Solution. It too is for the engine.
	Sizes *sizes.Problem
}

// A Report tells what the pipeline did.
type Report struct {
	// Commands counts the kernels, copies and fills before, and Launches those that are left to run.
	Commands, Launches int
	// Internalized holds the internal buffers that commands were given, and that no launch now uses.
	Internalized []*ir.Buffer
	// BarriersRemoved counts the barrier nodes, and the barrier calls in each command's source, that are gone.
	BarriersRemoved int
	// Traffic is the bytes that the commands read of buffers that are not internal, plus those that they write.
	Traffic int64
	Remarks []ir.Remark
}

// Run transforms a graph in place. A fault that it finds in the graph is an [*ir.GraphError].
// It numbers the nodes that have no Commands by their place in the list.
func Run(ctx context.Context, g *ir.Graph, opts Options) (Report, error) {
	if opts.Sizes != nil {
		return runForRange(ctx, g, opts)
	}
	return run(ctx, g, opts, &pass.Context{})
}

// run is Run, and leaves what the passes shared in state.
func run(ctx context.Context, g *ir.Graph, opts Options, state *pass.Context) (Report, error) {
	return runTable(ctx, g, opts, state, table, nil)
}

// runTable is run with any passes, for a class of sizes if it is given one.
func runTable(ctx context.Context, g *ir.Graph, opts Options, state *pass.Context, table []entry, class *sizes.Class) (Report, error) {
	if t := opts.Target; min(t.MaxGroup, t.MaxLocal[0], t.MaxLocal[1], t.MaxLocal[2]) < 1 {
		return Report{}, fmt.Errorf("the target %q has no work-group limits", t.Name)
	}
	if quirk.CutsLoops.Of(opts.Target) {
		opts.Target.GPU, opts.Target.CPU = true, false
	}
	if quirk.DoublesLocal.Of(opts.Target) {
		opts.Target.LocalBytes /= 2
	}
	if slices.ContainsFunc(g.Nodes, func(n *ir.Node) bool { return n != nil && n.Control != nil }) {
		opts.Target.ParamBytes -= abi.GuardBytes
	}
	verified := map[*ir.Kernel]bool{} // no pass changes a kernel in place
	if err := g.VerifyBut(verified); err != nil {
		return Report{}, err
	}
	number(g)
	if err := g.Sort(); err != nil {
		return Report{}, err
	}
	*state = pass.Context{Target: opts.Target, Always: opts.Mode == Always || opts.Require, Fusions: -1, Choice: opts.Choice, Kept: map[*ir.Buffer]bool{}}
	state.Choices = pass.NewChoices(opts.Choice, opts.Groups)
	state.AllowOutOfBounds, state.Sizes, state.Services = opts.AllowOutOfBounds, class, services(state)
	if opts.Limit != nil {
		state.Fusions = max(*opts.Limit, 0)
	}
	if state.Fusions == 0 {
		opts.Mode = Never
		remarkOnLimit(g, state)
	}
	state.Streamed, state.ScratchLimit = map[*ir.Node][]pass.Moved{}, lo.FromPtrOr(opts.ScratchLimit, math.MaxInt64)
	state.Unchecked = map[*ir.Buffer]bool{}
	before, recorder := take(g), account.NewRecorder(state)
	for _, p := range table {
		if opts.Mode == Never && !p.unfused {
			continue
		}
		if err := ctx.Err(); err != nil {
			return Report{}, err
		}
		start, end := time.Now(), progress.Begin(ctx, "compiling (%s)", p.name)
		state.RenewBudget(g, before.commands)
		err := p.apply(g, state, verified)
		end()
		if err != nil {
			return Report{}, err
		}
		state.RemarkOnBudget(g)
		recorder.Ran(p.name)
		if p.record != nil {
			p.record(recorder, g)
		}
		if p.forgets {
			state.Forget(g)
			clear(verified)
			for _, n := range g.Nodes {
				verified[n.Kernel] = true
			}
		}
		if opts.Observe != nil {
			opts.Observe(p.name, time.Since(start), g)
		}
	}
	kept := recorder.Finish(g)
	if opts.Account != nil {
		*opts.Account = *kept
	}
	report := before.compare(take(g), g.Buffers)
	report.Internalized = slices.DeleteFunc(report.Internalized, func(b *ir.Buffer) bool { return state.Kept[b] })
	report.Remarks, report.Traffic = state.Remarks(), state.Traffic
	if opts.Require {
		return report, requireFused(g, report)
	}
	return report, nil
}

func number(g *ir.Graph) {
	for i, n := range g.Nodes {
		if n.Commands == nil {
			n.Commands = []int{i}
		}
	}
}

// remarkOnLimit names the first two commands that a limit of 0 keeps apart.
func remarkOnLimit(g *ir.Graph, state *pass.Context) {
	launches := slices.DeleteFunc(slices.Clone(g.Nodes), func(n *ir.Node) bool { return !n.Launches() })
	if len(launches) > 1 {
		state.Remark(remark.LimitOfZero.With(), launches[:2]...)
	}
}

func (p entry) apply(g *ir.Graph, state *pass.Context, verified map[*ir.Kernel]bool) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("fusec has a fault: the pass %s panicked: %v", p.name, r)
		}
	}()
	if err := p.transform(g, state); err != nil {
		return err
	}
	if err := g.VerifyBut(verified); err != nil {
		return fmt.Errorf("fusec has a fault: the pass %s broke the graph: %w", p.name, err)
	}
	return nil
}

func (p entry) transform(g *ir.Graph, state *pass.Context) error {
	if err := p.run(g, state); err != nil || !state.TakeStaleEdges() {
		return err
	}
	return barrier.Queue(g, state)
}

// A census is what a report counts in a graph.
type census struct {
	commands, launches, barriers int
	used                         map[*ir.Buffer]bool
}

func take(g *ir.Graph) census {
	c, calls := census{used: map[*ir.Buffer]bool{}}, map[*ir.Kernel]int{nil: 0}
	for _, n := range g.Nodes {
		if _, ok := calls[n.Kernel]; !ok {
			calls[n.Kernel] = barrierCalls(n.Kernel)
		}
		c.barriers += calls[n.Kernel]
		if n.Kind == ir.BarrierNode {
			c.barriers++
		}
		if n.Works() {
			c.commands++
		}
		if n.Launches() {
			c.launches++
		}
		for _, a := range n.Args {
			c.used[a.Buffer] = true
		}
	}
	return c
}

// barrierCalls counts the barriers that come from a source, each once however often it was unrolled.
func barrierCalls(k *ir.Kernel) int {
	names := map[string]bool{}
	for v := range ir.Walk(k.Body) {
		if traits.IsBarrier(v) && v.Name != "" {
			names[v.Name] = true
		}
	}
	return len(names)
}

func (c census) compare(after census, buffers []*ir.Buffer) Report {
	return Report{
		Commands: c.commands, Launches: after.launches, BarriersRemoved: c.barriers - after.barriers,
		Internalized: slices.DeleteFunc(slices.Clone(buffers), func(b *ir.Buffer) bool { return !b.Internal || !c.used[b] && b.Parent == nil || after.used[b] }),
	}
}

func requireFused(g *ir.Graph, report Report) error {
	gates, sinceFence := gating.Find(g), map[gating.Set]int{}
	for _, n := range g.Nodes {
		if n.Kind == ir.FenceNode {
			clear(sinceFence)
		} else if n.Launches() {
			sinceFence[gates[n]]++
		}
		if sinceFence[gates[n]] < 2 {
			continue
		}
		text := fmt.Sprintf("fusion was required, but %d launches are left", report.Launches)
		for _, r := range report.Remarks {
			if remark.ClassOf(r).Obstacle() {
				text += "\n  " + r.Message
			}
		}
		return &ir.GraphError{Code: "not-fused", Message: text, Commands: n.Commands}
	}
	return nil
}

package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/account"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// A Device is all that planning knows of one.
type Device struct {
	ir.Target
	Platform, Version, Driver string
	// MemoryBytes is the size of global memory, and MaxAllocBytes that of the largest allocation.
	MemoryBytes, MaxAllocBytes int64
}

// A Source is a user's program, as planning needs it.
type Source interface {
	numerics.Program
	// Call returns how to run a kernel from its own source with arguments that a driver takes, or nil if there is no way.
	Call(kernel string, args []ir.Arg, strict bool) (*Call, error)
	// Variant returns what the driver is given for a variant of the program.
	Variant(Variant) Program
}

// A Call is a kernel of a user's program, with its arguments.
type Call struct {
	Kernel string
	Args   []ir.Arg
	// Unit and Text are those of a [Variant].
	Unit int
	Text string
}

// An Input is a graph to plan.
type Input struct {
	Device Device
	// Graph returns the graph, with new nodes and the same buffers each time, as [ir.Graph.Clone] does.
	// The Commands of each node are its place in the list.
	Graph func() *ir.Graph
	// Traits, unless it is nil, has those of each of the graph's buffers.
	Traits []Traits
	// Programs has the source behind each [ir.Kernel.Program].
	Programs map[int]Source
	// Slots is the highest [ir.Arg.Slot] that a run has a value for.
	Slots int
	// Added counts the commands that fusec has added to the user's, and that the report leaves out.
	Added int
	// Sizes, unless it is nil, asks for a Plan that holds for a range of sizes. There may be no hooks.
	Sizes *sizes.Problem
	// IDs, unless it is nil, gives the numbers by which remarks and errors name some commands.
	IDs func(commands []int) []int
}

// A Hook may inspect or rewrite a graph.
type Hook func(*ir.Graph) error

// Options say how to plan.
type Options struct {
	// Passes takes its Target from the device.
	Passes passes.Options
	// Strict turns contraction off, and Unoptimized the driver's optimizer.
	Strict, Unoptimized bool
	// Before and After are called around the passes.
	Before, After []Hook
}

// A Result is a Plan, and what it was made from.
type Result struct {
	Plan *Plan
	// Launched is the graph that the steps were made of.
	Launched *ir.Graph
	// Recorded and Options are what the passes were given: after hooks, and with the commands set aside whose code
	// the driver rejected.
	Recorded func() *ir.Graph
	Options  passes.Options
	// Account is what the passes kept of their run.
	Account *account.Account
	// Remarked has the commands of each remark by their places in Recorded, where the Plan has their IDs.
	Remarked [][]int
}

// Replace gives another reason in place of each remark that has some cause's code.
func (r *Result) Replace(cause *remark.Cause, with *remark.Reason) {
	for i, old := range r.Plan.Report.Remarks {
		if old.Code == cause.Code {
			said := with.About()
			said.Commands, said.Bytes = old.Commands, old.Bytes
			r.Plan.Report.Remarks[i] = said
		}
	}
}

// A Rejection is the driver's refusal of the code that was generated for a step.
type Rejection struct {
	Step  *Step
	Cause error
}

func (r *Rejection) Error() string {
	return fmt.Sprintf("the driver rejected the code generated for %s: %v", r.Step.Label, r.Cause)
}

func (r *Rejection) Unwrap() error { return r.Cause }

// A Planner makes plans of one graph. Its methods leave it as it is.
type Planner struct {
	in   Input
	opts Options
	// given describes the graph's buffers, and numbers gives each buffer of in.Graph its place there.
	given   []Buffer
	numbers map[*ir.Buffer]int
	// kinds has the kind of each command, to check what hooks return.
	kinds []ir.Kind
	// atOneSize, if it is set, stands for in.Graph in a [Result].
	atOneSize func() *ir.Graph
	// strictness is by program.
	strictness map[int]numerics.Strictness
}

// New returns a planner, once it has called the hooks that come before the passes.
func New(ctx context.Context, in Input, opts Options) (*Planner, error) {
	p, g := newPlanner(in, opts)
	changed := len(opts.Before) > 0
	if changed {
		var err error
		p.numbers, err = p.applyHooks(opts.Before, g, p.numbers)
		if err != nil {
			return nil, err
		}
	}
	if opts.Strict {
		var unreadable bool
		p.strictness, unreadable = numerics.MakeStrict(ctx, g, in.Device.Target, in.Programs)
		changed = changed || unreadable
	}
	if changed {
		p.in.Graph = g.Clone
	}
	return p, context.Cause(ctx)
}

func newPlanner(in Input, opts Options) (*Planner, *ir.Graph) {
	g := in.Graph()
	opts.Passes.Target = in.Device.Target
	p := &Planner{in: in, opts: opts, numbers: map[*ir.Buffer]int{}}
	for i, b := range g.Buffers {
		known := Buffer{Name: b.Name, Bytes: b.Size, Internal: b.Internal}
		if in.Traits != nil {
			known.Traits = in.Traits[i]
		}
		p.given, p.numbers[b] = append(p.given, known), i
	}
	if opts.Passes.ScratchLimit == nil && in.Device.MemoryBytes > 0 {
		p.opts.Passes.ScratchLimit = new(max(in.Device.MemoryBytes-lo.SumBy(p.given, func(b Buffer) int64 { return b.Bytes }), 0) / 2)
	}
	p.kinds = lo.Map(g.Nodes, func(n *ir.Node, _ int) ir.Kind { return n.Kind })
	return p, g
}

// Eager returns the Plan that runs each command as it is, with no pass.
func Eager(in Input) (*Plan, error) {
	p, g := newPlanner(in, Options{})
	return p.lower(g, p.numbers, nil)
}

// Graph returns the graph that the passes are given. Its kernels and buffers must not be changed.
func (p *Planner) Graph() *ir.Graph { return p.in.Graph() }

// With returns a planner with other options for the passes.
func (p *Planner) With(change func(*passes.Options)) *Planner {
	other := *p
	change(&other.opts.Passes)
	return &other
}

// For returns a planner with the same options, for a range of sizes of the same graph. What explains its plans is this one's graph.
func (p *Planner) For(ctx context.Context, in Input) (*Planner, error) {
	other, err := New(ctx, in, p.opts)
	if err == nil {
		other.atOneSize = p.in.Graph
	}
	return other, err
}

// Plan runs the passes and makes a Plan of their result. It offers that to accept, unless that is nil. If the answer is
// a [*Rejection], it starts over, and keeps the passes off the step's commands. So it does for a step that would [overflow].
func (p *Planner) Plan(ctx context.Context, accept func(*Plan) error) (*Result, error) {
	var remarks []ir.Remark
	for {
		r, err := p.attempt(ctx)
		if err != nil {
			return nil, err
		}
		if n, bytes := overflow(r.Launched, p.opts.Passes.Target); n != nil {
			if smaller := p.isolate(n.Commands); smaller != nil {
				p, remarks = smaller, append(remarks, remark.Stack.With(bytes).About(n))
				continue
			}
		}
		report := &r.Plan.Report
		report.Commands -= p.in.Added
		report.Remarks = slices.Concat(remarks, report.Remarks)
		for i, m := range report.Remarks {
			r.Remarked, report.Remarks[i].Commands = append(r.Remarked, m.Commands), p.ids(m.Commands)
		}
		if accept != nil {
			err = accept(r.Plan)
		}
		if err == nil {
			return r, nil
		}
		no, rejected := errors.AsType[*Rejection](err)
		if !rejected || p.opts.Passes.Require {
			return nil, err
		}
		p = p.isolate(no.Step.Commands)
		if p == nil {
			return nil, err
		}
		remarks = append(remarks, remark.Rejected.With(fault.Gist(no.Cause)).About(&ir.Node{Label: no.Step.Label, Commands: no.Step.Commands}))
	}
}

func (p *Planner) ids(commands []int) []int {
	if p.in.IDs == nil {
		return commands
	}
	return p.in.IDs(commands)
}

// isolate returns a planner that keeps the passes off some commands, or nil if this one does already.
func (p *Planner) isolate(commands []int) *Planner {
	g, changed := p.in.Graph(), false
	for _, n := range g.Nodes {
		if !n.Alone && lo.Some(n.Commands, commands) {
			n.Alone, changed = true, true
		}
	}
	if !changed {
		return nil
	}
	other := *p
	other.in.Graph = g.Clone
	return &other
}

// attempt makes one Plan, or takes it from the cache.
func (p *Planner) attempt(ctx context.Context) (*Result, error) {
	g := p.in.Graph()
	entry := p.entry("plan", g)
	done, cached := p.load(entry, g)
	if !cached {
		opts := p.opts.Passes
		opts.Account = &account.Account{}
		var solution *sizes.Solution
		if p.in.Sizes != nil {
			opts.Sizes = new(*p.in.Sizes)
			solution = &opts.Sizes.Solution
		}
		report, err := passes.Run(ctx, g, opts)
		if found, ok := errors.AsType[*ir.GraphError](err); ok {
			found.Commands = p.ids(found.Commands)
			return nil, fault.AsInvalid(err)
		} else if err != nil {
			return nil, err
		}
		done = transformed{graph: g, numbers: p.numbers, report: reportOf(report), account: opts.Account, solution: solution}
	}
	r := &Result{Plan: done.plan, Launched: done.graph, Recorded: p.in.Graph, Options: p.opts.Passes, Account: done.account}
	if p.atOneSize != nil {
		r.Recorded = p.atOneSize
	}
	if r.Plan != nil {
		return r, nil
	}
	numbers := done.numbers
	var err error
	if len(p.opts.After) > 0 {
		r.Launched = done.graph.Clone()
		numbers, err = p.applyHooks(p.opts.After, r.Launched, numbers)
		if err != nil {
			return nil, err
		}
	}
	r.Plan, err = p.lower(r.Launched, numbers, done.solution)
	if err != nil {
		return nil, err
	}
	// The stored report is that of the passes, since lowering says its part each time.
	done.report.Launches = r.Plan.Report.Launches
	said := r.Plan.Report.Remarks
	r.Plan.Report = done.report
	r.Plan.Report.Remarks = slices.Concat(done.report.Remarks, said)
	if !cached {
		p.store(entry, done, r.Plan)
	}
	return r, nil
}

// transformed is a graph after the passes.
type transformed struct {
	graph    *ir.Graph
	numbers  map[*ir.Buffer]int
	report   Report
	account  *account.Account
	solution *sizes.Solution
	plan     *Plan // if the cache had it
}

func reportOf(r passes.Report) Report {
	return Report{
		Commands: r.Commands, Launches: r.Launches, BarriersRemoved: r.BarriersRemoved, Traffic: r.Traffic, Remarks: r.Remarks,
		Internalized: lo.Map(r.Internalized, func(b *ir.Buffer, _ int) Internalized { return Internalized{b.Name, b.Size} }),
	}
}

// ForAPI returns the report in the form that the API has, which shares no list with it.
func (r Report) ForAPI() passes.Report {
	return passes.Report{
		Commands: r.Commands, Launches: r.Launches, BarriersRemoved: r.BarriersRemoved, Traffic: r.Traffic, Remarks: slices.Clone(r.Remarks),
		Internalized: lo.Map(r.Internalized, func(b Internalized, _ int) *ir.Buffer {
			return &ir.Buffer{Name: b.Name, Size: b.Bytes, Internal: true}
		}),
	}
}

package exec

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// Arguments are what a run of a Plan is given.
type Arguments struct {
	// Memory and Values are as [plan.Conditions] describes them.
	Memory []*Allocation
	Values [][]byte
	// Sizes are for a Plan that holds for a range of them.
	Sizes []int64
	// Outside may be nil if no step meets the outside.
	Outside Outside
}

// Outside is what the steps that meet the outside stand for. Each is known by its one command.
type Outside interface {
	Task(ctx context.Context, command int) error
	// Fault returns the error to report for a command's.
	Fault(command int, err error) error
	// Events returns what a wait waits for now.
	Events(command int) []Event
	// Signal is given the event of a signal, in each run.
	Signal(command int, e Event)
}

// A Binding is a Plan with its arguments. A run keeps the one that it started with.
type Binding struct {
	*Loaded
	// Plan is the loaded one at the sizes.
	Plan *plan.Plan
	Arguments
	// backing has, for each buffer that needs memory, the allocation that has it.
	backing []*Allocation
	batches []batch // by stage
}

// Bind gives memory to the buffers that a Plan uses, and makes the driver's steps. The device is locked.
func (l *Loaded) Bind(args Arguments, pools *Pools) (*Binding, error) {
	info, sizes := l.device.Info(), lo.Map(args.Memory, func(a *Allocation, _ int) int64 { return a.Buffer.Size })
	if err := l.Plan.Admits(info.Name, info.Platform, sizes, args.Values); err != nil {
		return nil, err
	}
	at, err := l.Plan.At(args.Sizes)
	if err != nil {
		return nil, err
	}
	b := &Binding{Loaded: l, Plan: at, Arguments: args, backing: make([]*Allocation, len(l.Plan.Buffers))}
	for i, a := range args.Memory {
		known, err := &l.Plan.Buffers[i], a.Usable()
		if err == nil && known.Lifetime == plan.Borrowed {
			err = a.Exists(false)
		}
		if err == nil && known.Place == nil && (known.Used || known.Lifetime == plan.Made) {
			b.backing[i], err = a, a.Reserve()
		}
		if err != nil {
			return nil, err
		}
	}
	if err := b.place(pools); err != nil {
		return nil, err
	}
	b.makeSteps()
	return b, nil
}

// place gives their memory to the buffers that live in pools.
func (b *Binding) place(pools *Pools) (err error) {
	for i, known := range b.Plan.Buffers {
		if known.Place == nil {
			continue
		}
		b.backing[i], err = pools.get(b.device, known.Place.Pool, b.Plan.Pools[known.Place.Pool], b.Loaded.Plan.Pools[known.Place.Pool].Bytes)
		if err != nil {
			return b.blame(known.Place.Pool, err)
		}
	}
	return nil
}

// blame names the largest buffer of a pool that could not be had, and the first command that uses it.
func (b *Binding) blame(pool int, err error) error {
	largest := slices.IndexFunc(b.Plan.Buffers, func(known plan.Buffer) bool {
		return known.Place != nil && known.Place.Pool == pool && known.Place.Offset+known.Bytes == b.Plan.Pools[pool].Bytes
	})
	user, used := lo.Find(b.Plan.Steps, func(s plan.Step) bool {
		return len(s.Commands) > 0 && slices.ContainsFunc(s.Args, func(a plan.Arg) bool { return a.Kind == plan.BufferArg && a.Buffer == largest })
	})
	if !used || largest >= len(b.Memory) || b.Outside == nil { // scratch memory is no command's
		return err
	}
	return b.Outside.Fault(user.Commands[0], fmt.Errorf("there is no room for %s: %w", b.Plan.Buffers[largest].Name, err))
}

func (b *Binding) makeSteps() {
	add := func(steps []runtime.Step, i, _ int) []runtime.Step {
		if s := &b.Plan.Steps[i]; s.Kind.Launches() {
			return append(steps, b.step(s, b.kernels[i]))
		}
		return steps
	}
	b.batches = make([]batch, len(b.stages))
	for i, stage := range b.stages {
		b.batches[i] = batch{
			steps: lo.Reduce(lo.RangeFrom(stage.First, stage.End-stage.First), add, nil), pieces: b.pieces[i],
			inPiece: lo.Map(b.pieces[i], func(p piece, _ int) []runtime.Step { return lo.Reduce(p.steps, add, nil) }),
		}
	}
}

func (b *Binding) step(s *plan.Step, k *runtime.Kernel) runtime.Step {
	step := runtime.Step{Label: s.Label, Kernel: k, Range: ir.Range(s.Range), Size: s.Size, Args: make([]runtime.Arg, len(s.Args))}
	for i, a := range s.Args {
		switch a.Kind {
		case plan.BufferArg:
			step.Args[i].Memory = b.backing[a.Buffer].memory
		case plan.SlotArg:
			step.Args[i].Bytes = b.Values[a.Slot-1]
		default:
			step.Args[i] = runtime.Arg{Bytes: a.Value, Local: a.Size}
		}
	}
	if s.Kind != plan.Kernel {
		step.To = runtime.Place{Memory: step.Args[0].Memory, Offset: s.Args[0].Offset}
		step.From, step.Pattern = runtime.Place{Memory: step.Args[1].Memory, Offset: s.Args[1].Offset}, step.Args[1].Bytes
	}
	return step
}

// outside returns the first step of a stage that needs the host, or nil if it is all the device's work.
func (b *Binding) outside(stage int) *plan.Step {
	s := b.stages[stage]
	if s.End > s.First && (b.Plan.Steps[s.First].Kind.MeetsOutside() || b.Plan.Steps[s.First].Kind.Opens()) {
		return &b.Plan.Steps[s.First]
	}
	return nil
}

// DeviceBytes returns the device memory that a run needs, with what buffers share counted once.
func (b *Binding) DeviceBytes() int64 {
	return lo.SumBy(lo.Uniq(lo.Compact(b.backing)), func(a *Allocation) int64 { return a.Buffer.Size })
}

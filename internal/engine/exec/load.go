package exec

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"slices"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/fusec/fusec/internal/cache"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/options"
	"github.com/fusec/fusec/internal/progress"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// Loaded is a Plan with the driver's programs and kernels. It is the device's.
type Loaded struct {
	Plan     *plan.Plan
	device   *Device
	stages   []plan.Stage
	pieces   [][]piece   // by stage
	ends     map[int]int // see [plan.Plan.Ends]
	programs []*runtime.Program
	kernels  []*runtime.Kernel          // by step
	shared   map[string]*runtime.Kernel // by program, name and arguments
	// roaming are the kernels that may access unknown memory, and reached the allocations that they have been told of.
	roaming []*runtime.Kernel
	reached []*Allocation
	// ended has where each loop's last run ended, by its step. The device's lock guards it.
	ended map[int]cost.Progress
}

// Load has the driver, if there is one, build what a verified Plan needs. Its refusal of generated code is a [*plan.Rejection].
func (d *Device) Load(ctx context.Context, p *plan.Plan) (*Loaded, error) {
	l := &Loaded{
		Plan: p, device: d, stages: p.Stages(), shared: map[string]*runtime.Kernel{},
		programs: make([]*runtime.Program, len(p.Programs)), kernels: make([]*runtime.Kernel, len(p.Steps)),
	}
	l.pieces = lo.Map(l.stages, func(stage plan.Stage, _ int) []piece { return cut(p, stage) })
	l.ends, _ = p.Ends() // it is verified
	if !d.Described {
		err := l.buildAll(ctx)
		if err == nil {
			err = l.makeKernels()
		}
		if err != nil {
			l.Release()
			return nil, err
		}
	}
	return l, d.Adopt(l)
}

// Close gives the programs and kernels up, once what has been submitted is done with them.
func (l *Loaded) Close() {
	l.device.Lock()
	defer l.device.Unlock()
	l.device.Drop(l)
}

// Release implements [Resource].
func (l *Loaded) Release() {
	for _, k := range l.shared {
		k.Release()
	}
	for _, p := range lo.Compact(l.programs) {
		p.Release()
	}
}

func (l *Loaded) buildAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(goruntime.GOMAXPROCS(0))
	for i, p := range l.Plan.Programs {
		group.Go(func() (err error) {
			defer progress.Begin(ctx, "building kernel %d of %d", i+1, len(l.programs))()
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			l.programs[i], err = l.device.Build(p)
			if err == nil || !p.Generated() {
				return err
			}
			first := slices.IndexFunc(l.Plan.Steps, func(s plan.Step) bool { return s.Kind == plan.Kernel && s.Program == i })
			if first < 0 {
				return err
			}
			return &plan.Rejection{Step: &l.Plan.Steps[first], Cause: err}
		})
	}
	return group.Wait()
}

// Build has the driver build a program, which the caller must release.
func (d *Device) Build(p plan.Program) (built *runtime.Program, err error) {
	switch {
	case len(p.Link) > 0:
		sources, flags := lo.UnzipBy2(p.Link, func(part plan.Program) (string, string) { return part.Source, part.Options })
		built, err = d.Context.Link(sources, flags)
	case p.Module != nil:
		built, err = d.Context.BuildModule(p.Module, p.Options)
	case p.Generated():
		return d.buildGenerated(p)
	default:
		built, err = d.Context.Build(p.Source, p.Options)
	}
	refusal, refused := errors.AsType[*runtime.BuildError](err)
	if !refused {
		return built, err
	}
	log := refusal.Log
	if len(p.Link) == 0 { // only Link knows whose lines its log has
		log = options.Renumber(log, p.Source)
	}
	return nil, fault.Invalid("%s does not build: %w", p.Name, &runtime.BuildError{Log: log, Status: refusal.Status})
}

// buildGenerated has the driver build generated code, or load what it made of that before.
func (d *Device) buildGenerated(code plan.Program) (*runtime.Program, error) {
	entry := cache.For("binary", Describe(d.Info()).Identity(), code.Options, code.Source)
	var binary []byte
	entry.Load(&binary)
	built, err := d.Context.BuildFrom(binary, code.Source, code.Options)
	if err == nil && entry != (cache.Entry{}) && (binary == nil || built.Refused()) {
		entry.Store(built.Binary())
	}
	return built, err
}

// makeKernels gives each launch its kernel. Launches with the same arguments share one, which then need not be set again.
func (l *Loaded) makeKernels() (err error) {
	for i := range l.Plan.Steps {
		s := &l.Plan.Steps[i]
		if s.Kind != plan.Kernel {
			continue
		}
		l.kernels[i], err = l.kernelFor(s)
		if err != nil && l.Plan.Programs[s.Program].Generated() {
			return &plan.Rejection{Step: s, Cause: err}
		} else if err != nil {
			return fmt.Errorf("%s: %w", s.Label, err)
		}
	}
	return nil
}

func (l *Loaded) kernelFor(s *plan.Step) (*runtime.Kernel, error) {
	key := fmt.Appendf(nil, "%d %s", s.Program, s.Kernel)
	for _, a := range s.Args {
		key = fmt.Appendf(key, " %s %x %d %d %d", a.Kind, []byte(a.Value), a.Size, a.Slot, a.Buffer)
	}
	if k := l.shared[string(key)]; k != nil {
		return k, nil
	}
	k, err := l.programs[s.Program].Kernel(s.Kernel)
	if err != nil {
		return nil, err
	}
	l.shared[string(key)] = k
	if s.UnknownMemory {
		l.roaming = append(l.roaming, k)
	}
	limits, err := k.Limits()
	switch group := ir.Range(s.Range).GroupSize(); {
	case err != nil || !l.Plan.Programs[s.Program].Generated():
		return k, err
	case !l.device.HoldsLocal(limits, 0):
		return nil, errors.New("it needs more local memory than the device has")
	case !l.device.takesGroup(limits, group):
		return nil, fmt.Errorf("it needs work-groups of %d work-items, and can have %d", group, limits.MaxGroup)
	}
	return k, nil
}

// reach tells the kernels that may follow pointers which addresses have been given out. The device is locked.
// It compares allocations, since a new one may have the address of one that was freed.
func (l *Loaded) reach() error {
	d := l.device
	if len(l.roaming) == 0 || slices.Equal(l.reached, d.exposed) {
		return nil
	}
	listed := d.exposed
	if len(listed) == 0 { // the old list must go, and a driver need not take an empty one
		if d.placeholder == nil {
			d.placeholder = &Allocation{Device: d, Mappable: true, Buffer: &ir.Buffer{Name: "a placeholder"}}
		}
		if err := d.placeholder.Materialize(); err != nil {
			return err
		}
		listed = []*Allocation{d.placeholder}
	}
	addresses := lo.Map(listed, func(a *Allocation, _ int) uintptr { return a.memory.Address })
	for _, k := range l.roaming {
		if err := k.Reach(addresses); err != nil {
			return err
		}
	}
	l.reached = d.exposed
	return nil
}

package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/samber/lo"

	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A candidate runs this often, or until it has taken this long.
const timedRuns, timedFor = 15, 300 * time.Millisecond

// Its launches are timed in runs of their own, since an event for each slows the host.
const profiledRuns = 3

// ErrNoRoom is wrapped by the error of a [Timer] that cannot have its memory.
var ErrNoRoom = errors.New("the device has no room")

// A Timer times plans on copies of some memory, which it leaves alone. No step may meet the outside.
type Timer struct {
	device          *Device
	args            Arguments
	queue, profiled *runtime.Queue
	copies          map[int]*Allocation // by number
	pools           Pools
}

// NewTimer returns a timer, which the caller must Close.
func (d *Device) NewTimer(args Arguments) *Timer {
	return &Timer{device: d, args: args, copies: map[int]*Allocation{}}
}

// Close frees the copies.
func (t *Timer) Close() {
	_ = t.device.Locked(func() error { // closing the device has freed them
		for _, a := range t.copies {
			a.Free()
		}
		t.pools.Free()
		for _, q := range lo.Compact([]*runtime.Queue{t.queue, t.profiled}) {
			q.Release()
		}
		return nil
	})
}

// Time returns the least time that a run takes, and the part of that for each launch. Each run starts from fresh
// copies: a graph may be fit to run once only.
func (t *Timer) Time(ctx context.Context, p *Loaded) (whole time.Duration, each []time.Duration, _ error) {
	whole = math.MaxInt64
	launches, spent := 0, time.Duration(0)
	for run := 0; run < timedRuns && (run < 3 || spent < timedFor); run++ {
		err := t.run(ctx, p, func(steps []runtime.Step) error {
			start := time.Now()
			_, err := t.queue.Run(steps)
			err = cmp.Or(err, t.queue.Finish())
			if took := time.Since(start); run > 0 { // in the first, the driver may still be compiling
				whole, spent, launches = min(whole, took), spent+took, len(steps)
			}
			return err
		})
		if err != nil {
			return 0, nil, err
		}
	}
	each, err := t.profile(ctx, p, launches)
	between := max(whole-lo.Sum(each), 0)
	for i := range each {
		each[i] += between / time.Duration(launches)
	}
	return whole, each, err
}

// profile returns the least time for which each launch keeps the device.
func (t *Timer) profile(ctx context.Context, p *Loaded, launches int) (each []time.Duration, err error) {
	each = make([]time.Duration, launches)
	for run := 0; run < profiledRuns && launches > 1 && err == nil; run++ {
		err = t.run(ctx, p, func(steps []runtime.Step) error {
			end, err := t.profiled.Run(steps)
			if err := cmp.Or(err, t.profiled.Finish()); err != nil {
				return err
			}
			spans, err := end.Profile()
			for i, s := range spans {
				if run == 0 || s.End-s.Start < each[i] {
					each[i] = s.End - s.Start
				}
			}
			return err
		})
	}
	return each, err
}

// run gives a plan's steps to f, once the copies are fresh.
func (t *Timer) run(ctx context.Context, p *Loaded, f func([]runtime.Step) error) error {
	err := t.device.Locked(func() error {
		steps, err := t.prepare(p)
		if err != nil {
			return err
		}
		return f(steps)
	})
	return cmp.Or(err, context.Cause(ctx))
}

// prepare copies the memory that a plan uses, and returns its steps. The device is locked.
func (t *Timer) prepare(l *Loaded) (_ []runtime.Step, err error) {
	if t.queue == nil {
		t.queue, err = t.device.Context.NewQueue(false)
		if err == nil {
			t.profiled, err = t.device.Context.NewQueue(true)
		}
		if err != nil {
			return nil, err
		}
	}
	b := &Binding{Loaded: l, Plan: l.Plan, Arguments: t.args, backing: make([]*Allocation, len(l.Plan.Buffers))}
	for i, a := range t.args.Memory {
		if known := l.Plan.Buffers[i]; !known.Used || known.Place != nil {
			continue
		}
		b.backing[i], err = t.copyOf(i, a)
		if err != nil {
			return nil, err
		}
	}
	if b.place(&t.pools) != nil {
		return nil, fmt.Errorf("%w for a copy of the internal memory", ErrNoRoom)
	}
	t.pools.Trim()
	b.makeSteps()
	return lo.FlatMap(b.batches, func(stage batch, _ int) []runtime.Step { return stage.steps }), t.queue.Finish()
}

func (t *Timer) copyOf(number int, a *Allocation) (_ *Allocation, err error) {
	if err := a.Usable(); err != nil {
		return nil, err
	}
	size := a.Buffer.Size
	if t.copies[number] == nil {
		t.copies[number] = &Allocation{Device: t.device, Buffer: &ir.Buffer{Name: "a copy of " + a.Buffer.Name, Size: size}}
	}
	own := t.copies[number]
	switch {
	case own.Materialize() != nil:
		return nil, fmt.Errorf("%w for %s", ErrNoRoom, own.Buffer.Name)
	case size == 0:
	case a.memory == nil:
		err = a.staged.upload(t.queue, own.memory, size)
	default:
		_, err = t.queue.Run([]runtime.Step{{Label: "tuning", To: runtime.Place{Memory: own.memory}, From: runtime.Place{Memory: a.memory}, Size: size}})
	}
	return own, err
}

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

// ErrNoRoom is wrapped by the error of a [Timer] that cannot have its memory.
var ErrNoRoom = errors.New("the device has no room")

// A Timer times plans on copies of some memory, which it leaves alone. No step may meet the outside.
type Timer struct {
	device *Device
	args   Arguments
	queue  *runtime.Queue
	copies map[int]*Allocation // by number
	pools  Pools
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
		if t.queue != nil {
			t.queue.Release()
		}
		return nil
	})
}

// Time returns the least time that a run takes. Each starts from fresh copies: a graph may be fit to run once only.
func (t *Timer) Time(ctx context.Context, p *Loaded) (time.Duration, error) {
	best, spent := time.Duration(math.MaxInt64), time.Duration(0)
	for run := 0; run < timedRuns && (run < 3 || spent < timedFor); run++ {
		err := t.device.Locked(func() error {
			steps, err := t.prepare(p)
			if err != nil {
				return err
			}
			start := time.Now()
			_, err = t.queue.Run(steps)
			err = cmp.Or(err, t.queue.Finish())
			if took := time.Since(start); run > 0 { // in the first, the driver may still be compiling
				best, spent = min(best, took), spent+took
			}
			return err
		})
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return 0, err
		}
	}
	return best, nil
}

// prepare copies the memory that a plan uses, and returns its steps. The device is locked.
func (t *Timer) prepare(l *Loaded) (_ []runtime.Step, err error) {
	if t.queue == nil {
		t.queue, err = t.device.Context.NewQueue(false)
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

package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/passes"
)

// With Settings.Background, a version that needs a new plan gets an unfused one, which stands in until the real one is made.
// One worker makes those, always for the version that is current: versions that came and went meanwhile get none.

// standIn makes a version run unfused for now. That can fail where the real plan will not, as if internal memory is too large to allocate.
func (x *Executable) standIn(ctx context.Context, j job, key record.Key) error {
	p, err := x.build(ctx, j.planner.With(func(o *passes.Options) { o.Mode, o.Require = passes.Never, false }))
	if err != nil {
		return err
	}
	p.awaits = &j
	return x.adopt(key, j.version, p)
}

// work starts the worker, unless it runs. The device is locked.
func (x *Executable) work() {
	if x.working != nil {
		return
	}
	x.working = make(chan struct{})
	polite, hurry := context.WithTimeout(context.Background(), longestPause)
	x.hurry = hurry
	x.stop = x.device.Go(func(ctx context.Context) {
		defer context.AfterFunc(ctx, hurry)()
		x.yield(polite)
		hurry()
		for x.replaceStandIn(ctx) {
		}
	})
}

// On a CPU, planning takes cores from the runs. So the worker gives the caller a moment to submit one, and lets that end first.
const submitPause, longestPause = 5 * time.Millisecond, 2 * time.Second

func (x *Executable) yield(ctx context.Context) {
	if !x.device.Info().CPU {
		return
	}
	select {
	case <-time.After(submitPause):
	case <-ctx.Done():
	}
	x.device.Lock()
	last := x.lastRun
	x.device.Unlock()
	_ = last.Finish(ctx) // a failure is for its own wait to report
}

// replaceStandIn does that for the current version, and reports whether it had one. If not, the worker has ended.
func (x *Executable) replaceStandIn(ctx context.Context) bool {
	x.device.Lock()
	key, old := x.key, x.plans[x.key]
	j := old.awaits
	if j == nil || ctx.Err() != nil {
		close(x.working)
		x.stop()
		x.working = nil
		x.device.Unlock()
		return false
	}
	x.device.Unlock()
	err := func() (err error) {
		defer func() {
			if value := recover(); value != nil { // such as a hook's, which has no caller to go to
				err = fmt.Errorf("planning panicked: %v", value)
			}
		}()
		return x.planAndTake(ctx, *j, func(p *built) error { return x.replace(key, old, p) })
	}()
	x.device.Lock()
	defer x.device.Unlock()
	old.awaits, old.failure = nil, err
	return true
}

// replace puts a plan in the place of its stand-in, if that is still kept; one for a range of sizes is kept in any case, since the
// sizes may change faster than plans are made. If that fails, it drops the plan.
func (x *Executable) replace(key record.Key, old, p *built) error {
	return x.device.Locked(func() (err error) {
		kept := x.plans[key]
		if !x.device.Owns(x) || kept != old && (kept != nil || p.Plan.Sizing == nil) {
			x.device.Drop(p.loaded)
			return nil
		}
		x.plans[key] = p
		if kept == nil {
			x.recent = slices.Insert(x.recent, len(x.recent)-1, key)
		}
		if now, _ := x.find(x.key, x.state.Version); now == key {
			err = x.settle(key, x.state.Version)
		}
		switch {
		case kept == nil:
		case err != nil:
			x.plans[key] = old
			x.device.Drop(p.loaded)
		default:
			x.device.Drop(old.loaded)
		}
		return err
	})
}

// Ready waits until the current version has its real plan, or returns why it keeps its stand-in.
func (x *Executable) Ready(ctx context.Context) error {
	for {
		var working chan struct{}
		err := x.locked(func() error {
			if x.plans[x.key].awaits != nil {
				working = x.working
				x.hurry()
			}
			return x.plans[x.key].failure
		})
		if working == nil {
			return err
		}
		select {
		case <-working:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

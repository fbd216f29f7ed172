package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/progress"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/passes"
)

// A candidate must take less than this part of the best time so far, or noise would choose.
const tuneMargin = 0.98

// A verdict is what tuning found.
type verdict struct {
	Winner candidate
	Times  string
}

// tunedBefore reports whether the cache has a winner for the graph. A graph's key takes long to make, so that is done
// only for a device on which something was tuned.
func tunedBefore(planner *plan.Planner) bool {
	return planner.DeviceEntry("tuned").Load(new(bool)) && planner.Entry("tuning").Load(new(verdict))
}

// tuned returns the plan of the fastest candidate.
func (x *Executable) tuned(ctx context.Context, planner *plan.Planner, v *record.Version) (*built, error) {
	entry, found := planner.Entry("tuning"), verdict{Winner: candidate{Mode: x.settings.Passes.Mode}}
	var said *remark.Reason
	if entry.Load(&found) {
		said = remark.TunedBefore.With(found.Winner, found.Times)
	} else {
		err := x.search(ctx, planner, v, &found)
		switch {
		case err == nil:
			said = remark.Tuned.With(found.Winner, found.Times)
			entry.Store(found)
			planner.DeviceEntry("tuned").Store(true)
		case errors.As(err, new(untimed)) || errors.Is(err, exec.ErrNoRoom):
			said = remark.NotTuned.With(err.Error())
		default:
			return nil, err
		}
	}
	p, err := x.build(ctx, planner.With(found.Winner.apply))
	if err != nil {
		return nil, err
	}
	p.Plan.Report.Remarks = append(p.Plan.Report.Remarks, said.About())
	return p, nil
}

// untimed says why a graph cannot be timed.
type untimed string

func (u untimed) Error() string { return string(u) }

// search tries the axes in turn, starting from the verdict's winner.
func (x *Executable) search(ctx context.Context, planner *plan.Planner, v *record.Version, found *verdict) error {
	if x.device.Described {
		return untimed("the device is only described")
	}
	for _, n := range planner.Graph().Nodes {
		if n.Control != nil {
			return untimed("a graph with a loop or a branch cannot be timed")
		}
		if k := n.Kernel; gating.IsGate(n) || k != nil && (k.Opaque != "" || traits.Prints(k) || traits.MayAccessUnknownMemory(k)) {
			return untimed(n.Label + " may need more than copies of the memory, or may change more")
		}
	}
	t := &tuner{Executable: x, planner: planner, timer: x.device.NewTimer(arguments(v, nil)), least: math.MaxInt64, seen: map[string]bool{}}
	defer t.timer.Close()
	if _, err := t.try(ctx, found.Winner); err != nil {
		return err
	}
	for _, along := range axes(x.device.Info().Target, x.settings.Passes.Mode == passes.Auto && !x.settings.Passes.Require) {
		if err := t.walk(ctx, along); err != nil {
			return err
		}
	}
	found.Winner, found.Times = t.best.candidate, strings.Join(t.times, ", ")
	return nil
}

// A tuner times the candidates for one graph.
type tuner struct {
	*Executable
	planner *plan.Planner
	timer   *exec.Timer
	// best is the fastest trial so far, and least its time.
	best  trial
	least time.Duration
	// seen holds the listings of the plans that were timed, and times what the remark says of each.
	seen  map[string]bool
	times []string
}

// walk tries the candidates of an axis, and then the one that gives each group the best of those.
func (t *tuner) walk(ctx context.Context, along axis) error {
	trials := []trial{t.best}
	for _, c := range along(t.best.candidate) {
		timed, err := t.try(ctx, c)
		if err != nil && !errors.Is(err, fault.ErrInvalid) { // it does not fuse all that was required
			return err
		}
		if timed != nil && c.Mode == trials[0].Mode {
			trials = append(trials, *timed)
		}
	}
	if len(trials) == 1 {
		return nil
	}
	if _, err := t.try(ctx, mix(trials)); !errors.Is(err, fault.ErrInvalid) {
		return err
	}
	return nil
}

// try times a candidate. It returns nil for one whose code has been timed.
func (t *tuner) try(ctx context.Context, c candidate) (*trial, error) {
	defer progress.Begin(ctx, "tuning, %d timed, now (%v)", len(t.times), c)()
	p, err := t.build(ctx, t.planner.With(c.apply))
	if err != nil {
		return nil, err
	}
	defer p.loaded.Close()
	listing := p.Plan.Listing()
	if t.seen[listing] {
		return nil, nil
	}
	took, each, err := t.timer.Time(ctx, p.loaded)
	if err != nil {
		return nil, err
	}
	t.seen[listing], t.times = true, append(t.times, fmt.Sprintf("(%v) %.1f µs", c, took.Seconds()*1e6))
	timed := trial{c, timedLaunches(p.Plan, each)}
	if float64(took) < tuneMargin*float64(t.least) {
		t.best, t.least = timed, took
	}
	return &timed, nil
}

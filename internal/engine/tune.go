package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/progress"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// A candidate is one setting of the passes.
type candidate struct {
	Mode passes.Mode
	passes.Choice
}

func (c candidate) String() string {
	words := []string{map[passes.Mode]string{passes.Auto: "auto", passes.Always: "always", passes.Never: "unfused"}[c.Mode]}
	names := []string{"depth", "rows", "layers", "lanes", "stream", "stream block", "stream chunk", "panels"}
	for i, n := range []int64{int64(c.Depth), c.Rows, c.Layers, c.Lanes, int64(c.Stream.Steps), c.Stream.Block[0] * c.Stream.Block[1], c.Stream.Chunk, c.Panels.Items} {
		if n < 0 {
			words = append(words, names[i]+" off")
		} else if n > 0 {
			words = append(words, fmt.Sprint(names[i], " ", n))
		}
	}
	if p := c.Panels; p.Items > 0 {
		words = append(words, fmt.Sprint("adders ", p.Adders, " of ", p.Block, " by ", p.Trips))
	}
	return strings.Join(words, ", ")
}

// An axis is some changes to try, each on the best candidate that the axes before it found.
type axis = []func(*candidate)

// setting returns the axis that gives one field each of some values.
func setting[T any](field func(*candidate) *T, values ...T) axis {
	return lo.Map(values, func(v T, _ int) func(*candidate) { return func(c *candidate) { *field(c) = v } })
}

func axes(target ir.Target) []axis {
	return []axis{
		setting(func(c *candidate) *passes.Mode { return &c.Mode }, passes.Always),
		setting(func(c *candidate) *int { return &c.Depth }, -1, 1, 2, 4),
		setting(func(c *candidate) *int { return &c.Stream.Steps }, -1, 2, 3, 4, 6, 8, 12, 18),
		setting(func(c *candidate) *[2]int64 { return &c.Stream.Block }, cost.StreamBlocks(target)...),
		setting(func(c *candidate) *int64 { return &c.Stream.Chunk }, 32, 64, 128),
		setting(func(c *candidate) *cost.PanelShape { return &c.Panels }, append(cost.PanelShapes(target, cost.PanelShape{}), cost.PanelShape{Items: -1})...),
		setting(func(c *candidate) *int64 { return &c.Rows }, -1, 1, 2, 4, 8, 12, 24),
		setting(func(c *candidate) *int64 { return &c.Layers }, 1, 2, 4),
		setting(func(c *candidate) *int64 { return &c.Lanes }, -1, 1, 2),
		setting(func(c *candidate) *candidate { return c }, candidate{Mode: passes.Never}),
	}
}

// A candidate must take less than this part of the best time so far, or noise would choose.
const tuneMargin = 0.98

// A verdict is what tuning found.
type verdict struct {
	Winner candidate
	Times  string
}

func (c candidate) apply(opts *passes.Options) { opts.Mode, opts.Choice = c.Mode, c.Choice }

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
	timer := x.device.NewTimer(arguments(v, nil))
	defer timer.Close()
	first, best, seen := found.Winner, time.Duration(math.MaxInt64), map[string]bool{}
	var times []string
	try := func(c candidate) error {
		defer progress.Begin(ctx, "tuning, %d timed, now (%v)", len(times), c)()
		p, err := x.build(ctx, planner.With(c.apply))
		if err != nil {
			return err
		}
		defer p.loaded.Close()
		listing := p.Plan.Listing()
		if seen[listing] {
			return nil
		}
		took, err := timer.Time(ctx, p.loaded)
		seen[listing], times = true, append(times, fmt.Sprintf("(%v) %.1f µs", c, took.Seconds()*1e6))
		if float64(took) < tuneMargin*float64(best) {
			best, found.Winner = took, c
		}
		return err
	}
	mayUnfuse := x.settings.Passes.Mode == passes.Auto && !x.settings.Passes.Require
	err := try(first)
	for _, axis := range axes(x.device.Info().Target) {
		for i, from := 0, found.Winner; i < len(axis) && err == nil; i++ {
			c := from
			axis[i](&c)
			if c.Mode == passes.Never && !mayUnfuse {
				continue
			}
			err = try(c)
			if errors.Is(err, fault.ErrInvalid) { // it does not fuse all that was required
				err = nil
			}
		}
	}
	found.Times = strings.Join(times, ", ")
	if err != nil {
		found.Winner = first
	}
	return err
}

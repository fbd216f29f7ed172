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

// A candidate is one setting of the passes.
type candidate struct {
	Mode passes.Mode
	passes.Choice
}

func (c candidate) String() string {
	words := []string{map[passes.Mode]string{passes.Auto: "auto", passes.Always: "always", passes.Never: "unfused"}[c.Mode]}
	for i, n := range []int64{int64(c.Depth), c.Rows, c.Layers, c.Lanes} {
		if name := []string{"depth", "rows", "layers", "lanes"}[i]; n < 0 {
			words = append(words, name+" off")
		} else if n > 0 {
			words = append(words, fmt.Sprint(name, " ", n))
		}
	}
	return strings.Join(words, ", ")
}

// axes are the changes to try. Each list is tried on the best candidate that those before it found.
var axes = [][]func(*candidate){
	{
		func(c *candidate) { c.Mode = passes.Always }, func(c *candidate) { c.Depth = -1 },
		func(c *candidate) { c.Depth = 1 }, func(c *candidate) { c.Depth = 2 }, func(c *candidate) { c.Depth = 4 },
	},
	{
		func(c *candidate) { c.Rows = -1 }, func(c *candidate) { c.Rows = 1 }, func(c *candidate) { c.Rows = 2 },
		func(c *candidate) { c.Rows = 4 }, func(c *candidate) { c.Rows = 8 }, func(c *candidate) { c.Rows = 12 },
		func(c *candidate) { c.Rows = 24 },
	},
	{func(c *candidate) { c.Layers = 1 }, func(c *candidate) { c.Layers = 2 }, func(c *candidate) { c.Layers = 4 }},
	{func(c *candidate) { c.Lanes = -1 }, func(c *candidate) { c.Lanes = 1 }, func(c *candidate) { c.Lanes = 2 }},
	{func(c *candidate) { *c = candidate{Mode: passes.Never} }},
}

// A candidate must take less than this part of the best time so far, or noise would choose.
const tuneMargin = 0.98

// A verdict is what tuning found.
type verdict struct {
	Winner candidate
	Times  string
}

func (c candidate) apply(opts *passes.Options) { opts.Mode, opts.Choice = c.Mode, c.Choice }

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
	for _, axis := range axes {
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

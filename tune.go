package fusec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/progress"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
	"github.com/fusec/fusec/runtime"
)

// Tune has Finalize time several ways to fuse and to tile the graph, unfused among them, and take the fastest.
// The winner is remembered on disk for the device, so a graph is timed once.
//
// The candidates run on copies of the memory as it then is, and leave the memory itself alone. So it must hold
// inputs that the kernels can run on, and the device must have room for the copies.
func Tune() Option { return func(s *settings) { s.tune = true } }

// A candidate is one setting of the passes.
type candidate struct {
	Mode Mode
	passes.Choice
}

func (c candidate) String() string {
	words := []string{map[Mode]string{Auto: "auto", Always: "always", Never: "unfused"}[c.Mode]}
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
		func(c *candidate) { c.Mode = Always }, func(c *candidate) { c.Depth = -1 },
		func(c *candidate) { c.Depth = 1 }, func(c *candidate) { c.Depth = 2 }, func(c *candidate) { c.Depth = 4 },
	},
	{
		func(c *candidate) { c.Rows = -1 }, func(c *candidate) { c.Rows = 1 }, func(c *candidate) { c.Rows = 2 },
		func(c *candidate) { c.Rows = 4 }, func(c *candidate) { c.Rows = 8 }, func(c *candidate) { c.Rows = 12 },
		func(c *candidate) { c.Rows = 24 },
	},
	{func(c *candidate) { c.Layers = 1 }, func(c *candidate) { c.Layers = 2 }, func(c *candidate) { c.Layers = 4 }},
	{func(c *candidate) { c.Lanes = -1 }, func(c *candidate) { c.Lanes = 1 }, func(c *candidate) { c.Lanes = 2 }},
	{func(c *candidate) { *c = candidate{Mode: Never} }},
}

const (
	// A candidate runs this often, or until it has taken this long.
	tuneRuns, tuneTime = 15, 300 * time.Millisecond
	// It must take less than this part of the best time so far, or noise would choose.
	tuneMargin = 0.98
)

// A verdict is what tuning found.
type verdict struct {
	Winner candidate
	Times  string
}

// tuned returns the plan of the fastest candidate.
func (s *snapshot) tuned(ctx context.Context, v *version, set settings) (*plan, error) {
	planFor := func(c candidate) (*plan, error) {
		set.Mode, set.Choice = c.Mode, c.Choice
		own := *s
		own.graph = s.graph.Clone()
		return own.plan(ctx, v, set)
	}
	entry, found := v.device.entry(fmt.Sprint("tuning ", set.strict), s.graph, set.Options), verdict{Winner: candidate{Mode: set.Mode}}
	remark := ir.Remark{Code: "tuned"}
	if entry.Load(&found) {
		remark.Message = "tuned before: "
	} else if err := s.search(ctx, v, &found, set.Mode == Auto && !set.Require, planFor); err == nil {
		remark.Message = "tuned: "
		entry.Store(found)
	} else if why, ok := errors.AsType[untimed](err); ok {
		remark, found = ir.Remark{Code: "not-tuned", Message: "the cost model chose, since " + string(why)}, verdict{Winner: found.Winner}
	} else {
		return nil, err
	}
	p, err := planFor(found.Winner)
	if err != nil {
		return nil, err
	}
	if remark.Code == "tuned" {
		remark.Message += fmt.Sprintf("(%v) won, of %s", found.Winner, found.Times)
	}
	p.report.Remarks = append(p.report.Remarks, remark)
	return p, nil
}

// untimed says why a graph cannot be timed.
type untimed string

func (u untimed) Error() string { return string(u) }

// search tries the axes in turn, starting from the verdict's winner.
func (s *snapshot) search(ctx context.Context, v *version, found *verdict, mayUnfuse bool, planFor func(candidate) (*plan, error)) error {
	if v.device.described {
		return untimed("the device is only described")
	}
	for _, n := range s.graph.Nodes {
		if k := n.Kernel; gating.IsGate(n) || k != nil && (k.Opaque != "" || traits.Prints(k) || traits.MayAccessUnknownMemory(k)) {
			return untimed(n.Label + " may need more than copies of the memory, or may change more")
		}
	}
	t := &timer{device: v.device, version: v, copies: map[int]*allocation{}}
	defer t.release()
	first, best, seen := found.Winner, time.Duration(math.MaxInt64), map[string]bool{}
	var times []string
	try := func(c candidate) error {
		defer progress.Begin(ctx, "tuning, %d timed, now (%v)", len(times), c)()
		p, err := planFor(c)
		if err != nil {
			return err
		}
		defer t.drop(p)
		if seen[p.listing] {
			return nil
		}
		took, err := t.time(ctx, p)
		if seen[p.listing], times = true, append(times, fmt.Sprintf("(%v) %.1f µs", c, took.Seconds()*1e6)); float64(took) < tuneMargin*float64(best) {
			best, found.Winner = took, c
		}
		return err
	}
	err := try(first)
	for _, axis := range axes {
		for i, from := 0, found.Winner; i < len(axis) && err == nil; i++ {
			c := from
			if axis[i](&c); c.Mode == Never && !mayUnfuse {
				continue
			}
			if err = try(c); errors.Is(err, ErrInvalid) { // it does not fuse all that was required
				err = nil
			}
		}
	}
	if found.Times = strings.Join(times, ", "); err != nil {
		found.Winner = first
	}
	return err
}

// A timer runs plans on copies of a version's memory.
type timer struct {
	device  *Device
	version *version
	queue   *runtime.Queue
	copies  map[int]*allocation // by number
}

func (t *timer) drop(p *plan) {
	_ = t.device.locked(func() error { t.device.drop(p); return nil }) // closing the device has dropped it
}

func (t *timer) release() {
	_ = t.device.locked(func() error { // likewise
		for _, a := range t.copies {
			a.free()
		}
		if t.queue != nil {
			t.queue.Release()
		}
		return nil
	})
}

// time returns the least time that a run takes. Each starts from fresh copies: a graph may be fit to run once only.
func (t *timer) time(ctx context.Context, p *plan) (time.Duration, error) {
	best, spent := time.Duration(math.MaxInt64), time.Duration(0)
	for run := 0; run < tuneRuns && (run < 3 || spent < tuneTime); run++ {
		err := t.device.locked(func() error {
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
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return 0, err
		}
	}
	return best, nil
}

// prepare copies the memory that a plan uses, and returns its steps. The device is locked.
func (t *timer) prepare(p *plan) (steps []runtime.Step, err error) {
	if t.queue == nil {
		if t.queue, err = t.device.context.NewQueue(false); err != nil {
			return nil, err
		}
	}
	b := &binding{plan: p, version: t.version, backing: make([]*allocation, len(p.buffers))}
	for i, a := range t.version.named {
		if !p.buffers[i].used || err != nil {
			continue
		}
		if err := a.usable(); err != nil {
			return nil, err
		}
		if t.copies[i] == nil {
			t.copies[i] = &allocation{device: t.device, buffer: &ir.Buffer{Name: "a copy of " + a.buffer.Name, Size: a.buffer.Size}}
		}
		if b.backing[i] = t.copies[i]; b.backing[i].materialize() != nil {
			return nil, untimed("the device has no room for " + t.copies[i].buffer.Name)
		}
		restore := runtime.Step{Label: "tuning", To: runtime.Place{Memory: t.copies[i].memory}, From: runtime.Place{Memory: a.memory}, Size: a.buffer.Size}
		switch {
		case a.buffer.Size == 0:
		case a.memory == nil:
			err = a.staged.upload(t.queue, restore.To.Memory, a.buffer.Size)
		default:
			_, err = t.queue.Run([]runtime.Step{restore})
		}
	}
	for _, st := range p.stages {
		for i := range st.launches {
			steps = append(steps, b.step(&st.launches[i]))
		}
	}
	return steps, cmp.Or(err, t.queue.Finish())
}

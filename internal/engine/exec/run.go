package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/runtime"
)

// Run starts a binding after some events, whose failure skips it, and after an earlier run, whose failure does not.
// Its loops stop when ctx ends.
// If the driver refuses a step at once, it returns both that error and the event of what was started. The device is locked.
func (q *Queue) Run(ctx context.Context, b *Binding, after []Event, earlier *Completion) (Event, error) {
	g := gate{follows: []*Completion{earlier}}
	for _, e := range after {
		g.needs = append(g.needs, e.on(q.device))
	}
	return q.run(ctx, b, g)
}

// RunEager runs the plan of one command that is in no graph, and takes the plan over. The device is locked.
func (q *Queue) RunEager(l *Loaded, args Arguments, isBarrier bool) (Event, error) {
	d := q.device
	if !d.owned[q] {
		d.Drop(l)
		return Event{}, fault.Closed("the queue")
	}
	if q.kept != nil {
		d.Drop(q.kept)
	}
	q.kept = l
	var pools Pools
	defer pools.Free()
	b, err := l.Bind(args, &pools)
	if err != nil {
		return Event{}, err
	}
	var follows []*Completion
	if isBarrier {
		follows = slices.Clone(q.sinceBarrier.list)
	}
	e, err := q.run(context.Background(), b, gate{follows: follows})
	if err != nil {
		return e, err
	}
	if isBarrier {
		q.barrier, q.sinceBarrier = e.end, backlog{}
	}
	// Outside a graph, internal memory keeps its contents, and allocated memory is there at once.
	for i, a := range args.Memory {
		a.spent = false
		if l.Plan.Buffers[i].Lifetime == plan.Made {
			a.made = &Completion{}
		}
	}
	return e, nil
}

// run starts the stages of a binding, each as soon as it can.
func (q *Queue) run(ctx context.Context, b *Binding, g gate) (Event, error) {
	d := q.device
	if d.Described {
		return Event{}, ErrDescribed
	}
	for _, a := range b.Memory {
		if err := a.Usable(); err != nil {
			return Event{}, err
		}
	}
	if err := b.reach(); err != nil {
		return Event{}, err
	}
	end := q.start(ctx, b, g)
	for i, a := range b.Memory {
		known := &b.Plan.Buffers[i]
		a.spent = known.Internal
		if known.Lifetime == plan.Made {
			a.made = end
		}
	}
	if !q.OutOfOrder {
		q.barrier = end
	}
	e := Event{device: d, end: end, profiled: q.Profiling}
	if end.issued == nil {
		return e, end.err
	}
	q.open.add(end)
	if q.OutOfOrder {
		q.sinceBarrier.add(end)
	}
	resources := []Resource{q, b.Loaded}
	for _, a := range slices.Concat(b.backing, b.reached) {
		if a != nil {
			resources = append(resources, a)
		}
	}
	d.hold(end, resources)
	return e, nil
}

func (q *Queue) start(ctx context.Context, b *Binding, g gate) *Completion {
	elsewhere := func(c *Completion) bool { return c != nil && (c.issued != nil || c.event != q.last) }
	if len(b.stages) == 1 && b.outside(0) == nil && !elsewhere(q.barrier) && !slices.ContainsFunc(g.follows, elsewhere) {
		return q.issue(b.batches[0], gate{needs: g.needs}, nil) // the usual run, which the driver's queue orders by itself
	}
	g.follows = append(slices.Clone(g.follows), q.barrier)
	if len(b.stages) == 1 {
		return q.startStage(ctx, b, 0, g)
	}
	parts := make([]*Completion, len(b.stages))
	for i, stage := range b.stages {
		own := gate{slices.Clip(g.needs), g.follows}
		for _, j := range stage.After {
			own.needs = append(own.needs, parts[j])
		}
		parts[i] = q.startStage(ctx, b, i, own)
	}
	return q.issue(batch{}, gate{needs: parts}, parts)
}

func (q *Queue) startStage(ctx context.Context, b *Binding, i int, g gate) *Completion {
	switch s := b.outside(i); {
	case s == nil:
		return q.issue(b.batches[i], g, nil)
	case b.stages[i].End-b.stages[i].First > 1:
		return q.steer(ctx, b, i, g)
	case s.Kind == plan.Host:
		return onHost(g, func(own *Completion) error { return b.runTask(ctx, s.Commands[0], own) })
	case s.Kind == plan.Wait:
		for _, e := range b.Outside.Events(s.Commands[0]) {
			g.needs = append(g.needs, e.on(q.device))
		}
		return q.issue(batch{}, g, nil)
	default:
		c := q.issue(batch{}, g, nil)
		b.Outside.Signal(s.Commands[0], Event{device: q.device, end: c})
		return c
	}
}

// issue gives steps to the driver once a gate allows: now, with the device locked, or later, on another goroutine.
func (q *Queue) issue(steps batch, g gate, parts []*Completion) *Completion {
	c, before := &Completion{parts: parts}, g.all()
	if !slices.ContainsFunc(before, func(b *Completion) bool { return !b.isIssued() }) && g.failure() == nil {
		q.enqueue(c, steps, before)
		return c
	}
	c.issued, c.blockers = make(chan struct{}), before
	go func() {
		defer c.settle()
		awaitIssue(before)
		q.device.Lock()
		defer q.device.Unlock()
		c.err = g.failure()
		q.enqueue(c, steps, before)
	}()
	return c
}

// enqueue completes c by giving steps to the driver. If c has failed, it gives none, but still makes an
// event that comes after all before it.
func (q *Queue) enqueue(c *Completion, work batch, before []*Completion) {
	var events []*runtime.Event
	for _, b := range before {
		if b.event != nil {
			events = append(events, b.event)
		}
	}
	if c.err != nil {
		work = batch{}
	}
	var event *runtime.Event
	var err error
	if work.pieces == nil {
		event, err = q.queue.Run(work.steps, events...)
	} else {
		var each []*runtime.Event
		event, each, err = q.spread(work, events)
		c.parts = lo.Map(each, func(e *runtime.Event, _ int) *Completion { return &Completion{event: e} })
	}
	c.err = cmp.Or(c.err, err)
	if err != nil {
		q.finish() // no event stands for the steps that were enqueued
		return
	}
	c.event, q.last = event, event
}

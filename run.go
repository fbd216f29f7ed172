package fusec

import (
	"cmp"
	"slices"

	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// run starts the stages of a binding, each as soon as it can. The device is locked.
// If the driver refuses a step at once, it returns both that error and the event of what was started.
func (q *Queue) run(b *binding, g gate) (Event, error) {
	d := q.device
	if d.described {
		return Event{}, errDescribed
	}
	for _, a := range b.named {
		if err := a.usable(); err != nil {
			return Event{}, err
		}
	}
	if err := b.plan.reach(d); err != nil {
		return Event{}, err
	}
	end := q.start(b, g)
	for i, a := range b.named {
		if a.spent = b.plan.buffers[i].internal; b.plan.buffers[i].made {
			a.made = end
		}
	}
	if !q.outOfOrder {
		q.barrier = end
	}
	e := Event{device: d, end: end, profiled: q.profiling}
	if end.issued == nil {
		return e, end.err
	}
	q.open.add(end)
	if q.outOfOrder {
		q.sinceBarrier.add(end)
	}
	resources := []resource{q, b.plan}
	for _, a := range b.backing {
		if a != nil {
			resources = append(resources, a)
		}
	}
	for _, a := range b.plan.reached {
		resources = append(resources, a)
	}
	d.hold(end, resources)
	return e, nil
}

func (q *Queue) start(b *binding, g gate) *completion {
	onQueue := func(c *completion) bool { return c == nil || c.issued == nil && c.event == q.last }
	if len(b.plan.stages) == 1 && b.plan.stages[0].kind == ir.KernelNode && onQueue(q.barrier) &&
		!slices.ContainsFunc(g.follows, func(c *completion) bool { return !onQueue(c) }) {
		return q.issue(b.steps[0], gate{needs: g.needs}, nil) // the usual run, which the driver's queue orders by itself
	}
	if g.follows = append(slices.Clone(g.follows), q.barrier); len(b.plan.stages) == 1 {
		return q.startStage(b, 0, g)
	}
	parts := make([]*completion, len(b.plan.stages))
	for i, st := range b.plan.stages {
		own := gate{slices.Clip(g.needs), g.follows}
		for _, j := range st.after {
			own.needs = append(own.needs, parts[j])
		}
		parts[i] = q.startStage(b, i, own)
	}
	return q.issue(nil, gate{needs: parts}, parts)
}

func (q *Queue) startStage(b *binding, i int, g gate) *completion {
	st := b.plan.stages[i]
	switch st.kind {
	case ir.HostNode:
		return onHost(g, func(own *completion) error { return runTask(b.version.items[st.item], b, own) })
	case ir.WaitNode:
		for _, e := range b.version.items[st.item].events {
			g.needs = append(g.needs, e.on(q.device))
		}
	}
	c := q.issue(b.steps[i], g, nil)
	if st.kind == ir.SignalNode {
		b.signals[b.version.items[st.item].id].Store(&Event{device: q.device, end: c})
	}
	return c
}

// issue gives steps to the driver once a gate allows: now, with the device locked, or later, on another goroutine.
func (q *Queue) issue(steps []runtime.Step, g gate, parts []*completion) *completion {
	c, before := &completion{parts: parts}, g.all()
	if !slices.ContainsFunc(before, func(b *completion) bool { return !b.isIssued() }) && g.failure() == nil {
		q.enqueue(c, steps, before)
		return c
	}
	c.issued, c.blockers = make(chan struct{}), before
	go func() {
		defer c.settle()
		for _, b := range before {
			if b.issued != nil {
				<-b.issued
			}
		}
		q.device.mu.Lock()
		defer q.device.mu.Unlock()
		c.err = g.failure()
		q.enqueue(c, steps, before)
	}()
	return c
}

// enqueue completes c by giving steps to the driver. If c has failed, it gives none, but still makes an
// event that comes after all before it.
func (q *Queue) enqueue(c *completion, steps []runtime.Step, before []*completion) {
	var events []*runtime.Event
	for _, b := range before {
		if b.event != nil {
			events = append(events, b.event)
		}
	}
	if c.err != nil {
		steps = nil
	}
	event, err := q.queue.Run(steps, events...)
	if c.err = cmp.Or(c.err, err); err != nil {
		_ = q.queue.Finish() // no event stands for the steps that were enqueued
		return
	}
	c.event, q.last = event, event
}

package fusec

import (
	"context"
	"slices"

	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

// A Queue runs commands and executables, or, while it is recording, adds its commands to a graph.
type Queue struct {
	device     *Device
	queue      *runtime.Queue
	outOfOrder bool
	// The rest is guarded by the device's lock.
	recording *Graph
	order     ordering
	// last is the plan of the latest command that was run at once. Keeping it keeps its programs built.
	last *plan
}

// A QueueOption changes how a queue behaves.
type QueueOption func(*Queue)

// OutOfOrder makes a queue on which only barriers and events give order.
func OutOfOrder() QueueOption { return func(q *Queue) { q.outOfOrder = true } }

// NewQueue returns a queue on which, unless it is [OutOfOrder], each command waits for the one before.
func (d *Device) NewQueue(opts ...QueueOption) (*Queue, error) {
	q := &Queue{device: d}
	for _, opt := range opts {
		opt(q)
	}
	err := d.locked(func() (err error) {
		if q.queue, err = d.context.NewQueue(); err == nil {
			d.owned[q] = true
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return q, nil
}

func (q *Queue) release() {
	if q.last != nil {
		q.last.release()
	}
	q.queue.Release()
	delete(q.device.pending, q)
}

// Close waits for all that has been submitted to the queue, and releases it.
func (q *Queue) Close() error {
	defer q.device.drop(q)
	return q.drain(context.Background())
}

func (q *Queue) locked(f func() error) error {
	return q.device.locked(func() error {
		if !q.device.owned[q] {
			return closed("the queue")
		}
		return f()
	})
}

// BeginRecording makes the queue add its commands to a graph, and run none.
func (q *Queue) BeginRecording(g *Graph) error {
	return q.locked(func() error {
		switch {
		case g == nil || g.device != q.device:
			return invalid("the graph is nil, or belongs to another device")
		case q.recording != nil:
			return invalid("the queue is already recording")
		}
		q.recording, q.order = g, ordering{}
		return nil
	})
}

// EndRecording makes the queue run its commands again.
func (q *Queue) EndRecording() {
	q.device.mu.Lock()
	defer q.device.mu.Unlock()
	q.recording, q.order = nil, ordering{}
}

// An Event is the end of a command or of a run, or stands for a recorded command.
// The zero Event is one that has happened.
type Event struct {
	device *Device
	event  *runtime.Event
	node   *Node
}

// Node returns the node of a recorded command, and nil for one that was run.
func (e Event) Node() *Node { return e.node }

// Wait waits for the event, or until ctx ends. Waiting for a recorded command is an error.
func (e Event) Wait(ctx context.Context) error {
	switch {
	case e.node != nil:
		return invalid("%s was recorded, and so cannot be waited for", e.node)
	case e.event == nil:
		return nil
	}
	return e.event.Wait(ctx)
}

// Enqueue runs a command, unfused, after the given events, or records it. It does not wait.
func (q *Queue) Enqueue(c Command, after ...Event) (e Event, err error) {
	err = q.locked(func() error {
		if q.recording == nil {
			return c.check(q.device)
		}
		e.node, err = q.record(c, after)
		return err
	})
	if err != nil || e.node != nil {
		return e, err
	}
	p, err := newPlan(context.Background(), q.device, takeSnapshot([]*Node{{command: c}}), false)
	if err != nil {
		return Event{}, err
	}
	err = q.locked(func() error {
		e, err = q.run(p, after)
		p, q.last = q.last, p
		return err
	})
	if p != nil {
		p.release()
	}
	return e, err
}

func (q *Queue) record(c Command, after []Event) (*Node, error) {
	var before []*Node
	for _, e := range after {
		if e.event != nil {
			return nil, invalid("%s: %s: a recorded command cannot wait for one that was run", c.where, c.what)
		} else if e.node != nil {
			before = append(before, e.node)
		}
	}
	n, err := q.recording.add(c, before, false)
	if err == nil {
		n.waitFor(q.order.admit(n, !q.outOfOrder || c.node.Kind == ir.BarrierNode))
	}
	return n, err
}

// Submit runs an executable after the given events, and after its own earlier runs. It does not wait.
func (q *Queue) Submit(x *Executable, after ...Event) (e Event, err error) {
	err = q.locked(func() error {
		switch {
		case x == nil || x.device != q.device:
			return invalid("the executable is nil, or belongs to another device")
		case !q.device.owned[x]:
			return closed("the executable")
		case q.recording != nil:
			return invalid("an executable cannot be submitted to a queue that is recording")
		case x.lastQueue != q:
			after = append(slices.Clip(after), x.lastRun)
		}
		if e, err = q.run(x.plan, after); err == nil {
			x.lastQueue, x.lastRun = q, e
			for _, a := range x.internal {
				a.spent = true
			}
		}
		return err
	})
	return e, err
}

// run enqueues a plan. The device is locked.
func (q *Queue) run(p *plan, after []Event) (Event, error) {
	var events []*runtime.Event
	for _, e := range after {
		if e.node != nil || e.event != nil && e.device != q.device {
			return Event{}, invalid("what is run cannot wait for a recorded command, or for an event of another device")
		} else if e.event != nil {
			events = append(events, e.event)
		}
	}
	for _, a := range p.allocations {
		if err := a.usable(); err != nil {
			return Event{}, err
		}
	}
	event, err := q.queue.Run(p.steps, events...)
	if err != nil {
		_ = q.queue.Finish() // no event stands for the steps that were enqueued
		return Event{}, err
	}
	q.device.pending[q] = event
	return Event{device: q.device, event: event}, nil
}

// Wait waits for all that has been submitted to the queue, or until ctx ends. It is an error while recording.
func (q *Queue) Wait(ctx context.Context) error {
	err := q.locked(func() error {
		if q.recording != nil {
			return invalid("a queue that is recording cannot be waited for")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return q.drain(ctx)
}

func (q *Queue) drain(ctx context.Context) error {
	q.device.mu.Lock()
	last := Event{event: q.device.pending[q]}
	q.device.mu.Unlock()
	return last.Wait(ctx)
}

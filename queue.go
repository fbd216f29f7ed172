package fusec

import (
	"cmp"
	"context"
	"slices"

	"github.com/fusec/fusec/runtime"
)

// A Queue runs commands and executables, or, while it is recording, adds its commands to a graph.
type Queue struct {
	device                *Device
	queue                 *runtime.Queue
	outOfOrder, profiling bool
	// The rest is guarded by the device's lock.
	recording *Graph
	order     ordering
	// barrier is what each submission follows: the one before, or on a queue that is out of order, the last barrier.
	barrier *completion
	// open holds the submissions that have not reached the driver, or have failed unseen; last is the latest that has.
	open backlog
	last *runtime.Event
	// sinceBarrier holds those of open that the next barrier must follow, on a queue that is out of order.
	sinceBarrier backlog
	// kept is the plan of the latest command that was run at once. Keeping it keeps its programs built.
	kept *plan
	// harmless holds commands that were run at once, and do not use their null pointers.
	harmless map[planKey]bool
}

// A QueueOption changes how a queue behaves.
type QueueOption func(*Queue)

// OutOfOrder makes a queue on which only barriers and events give order.
func OutOfOrder() QueueOption { return func(q *Queue) { q.outOfOrder = true } }

// Profiling makes a queue whose events have a [Event.Profile].
func Profiling() QueueOption { return func(q *Queue) { q.profiling = true } }

// NewQueue returns a queue on which, unless it is [OutOfOrder], each command waits for the one before.
func (d *Device) NewQueue(opts ...QueueOption) (*Queue, error) {
	q := &Queue{device: d}
	for _, opt := range opts {
		opt(q)
	}
	return q.attach(func() (*runtime.Queue, error) { return d.context.NewQueue(q.profiling) })
}

func (q *Queue) attach(open func() (*runtime.Queue, error)) (*Queue, error) {
	d := q.device
	err := d.locked(func() (err error) {
		if q.queue, err = open(); err == nil {
			d.owned[q], d.queues[q] = true, true
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return q, nil
}

func (q *Queue) release() {
	if q.kept != nil {
		q.device.drop(q.kept)
	}
	_ = q.queue.Finish() // for a submission that came while the queue was closing; its own wait reports a failure
	q.queue.Release()
	delete(q.device.queues, q)
}

// Close waits for all that has been submitted to the queue, and releases it.
func (q *Queue) Close() error {
	if err := mayWait(q.pending()...); err != nil {
		return err
	}
	err := q.drain(context.Background())
	q.device.mu.Lock()
	defer q.device.mu.Unlock()
	q.device.drop(q)
	return err
}

func (q *Queue) locked(f func() error) error {
	return q.device.locked(func() error {
		if !q.device.owned[q] {
			return closed("the queue")
		}
		return f()
	})
}

// BeginRecording makes the queue add its commands to a graph, and run none. A queue that is given the
// event of a recorded command begins by itself.
func (q *Queue) BeginRecording(g *Graph) error { return q.locked(func() error { return q.begin(g) }) }

func (q *Queue) begin(g *Graph) error {
	switch {
	case g == nil || g.device != q.device:
		return invalid("the graph is nil, or belongs to another device")
	case q.recording != nil:
		return invalid("the queue is already recording")
	}
	q.recording, q.order = g, ordering{}
	return nil
}

// Recording returns the graph to which the queue is recording, or nil.
func (q *Queue) Recording() *Graph {
	q.device.mu.Lock()
	defer q.device.mu.Unlock()
	return q.recording
}

// EndRecording makes the queue run its commands again.
func (q *Queue) EndRecording() {
	q.device.mu.Lock()
	defer q.device.mu.Unlock()
	q.recording, q.order = nil, ordering{}
}

// Enqueue runs a command, unfused, after the given events, or records it. It does not wait.
func (q *Queue) Enqueue(c Command, after ...Event) (e Event, err error) {
	c = c.After(after...)
	var v *version
	err = q.locked(func() error {
		if i := slices.IndexFunc(c.events, func(e Event) bool { return e.node != nil }); i >= 0 && q.recording == nil {
			if err := cmp.Or(c.check(q.device), q.begin(c.events[i].node.graph)); err != nil {
				return err
			}
		}
		if q.recording == nil {
			v, err = loneVersion(q.device, c)
		} else if e.node, err = q.recording.add(c, nil, false); err == nil {
			e.node.waitFor(q.order.admit(e.node, !q.outOfOrder || c.kind == BarrierKind))
		}
		return err
	})
	if err != nil || e.node != nil {
		return e, err
	}
	return q.runAtOnce(c, v)
}

// runAtOnce runs a command as a graph by itself, with no passes.
func (q *Queue) runAtOnce(c Command, v *version) (e Event, err error) {
	d := q.device
	x := newExecutable(d, settings{})
	if err := q.checkNulls(v); err != nil {
		return Event{}, err
	}
	p, err := newPlan(context.Background(), d, v.snapshot())
	if err != nil {
		return Event{}, err
	}
	err = d.locked(func() error {
		defer x.freePools()
		if p, q.kept = q.kept, p; p != nil {
			d.drop(p)
		}
		if !d.owned[q] {
			d.drop(q.kept)
			return closed("the queue")
		}
		b, err := x.bind(q.kept, v)
		if err != nil {
			return err
		}
		var follows []*completion
		isBarrier := c.kind == BarrierKind || c.kind == FenceKind
		if isBarrier {
			follows = slices.Clone(q.sinceBarrier.list)
		}
		if e, err = q.run(b, gate{follows: follows}); err == nil && isBarrier {
			q.barrier, q.sinceBarrier = e.end, backlog{}
		}
		for i := 0; err == nil && i < len(b.named); i++ {
			// Outside a graph, internal memory keeps its contents, and allocated memory is there at once.
			if b.named[i].spent = false; b.plan.buffers[i].made {
				b.named[i].made = &completion{}
			}
		}
		if err == nil && c.kind == FreeKind {
			c.allocations[0].free()
		}
		return err
	})
	return e, err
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
			return invalid("an executable cannot be submitted to a queue that is recording; enqueue a Subgraph")
		}
		g := gate{follows: []*completion{x.lastRun}}
		for _, e := range after {
			if e.node != nil {
				return e.node.fault(invalid("it is a recorded command, which a run cannot wait for"))
			}
			g.needs = append(g.needs, e.on(q.device))
		}
		if e, err = q.run(x.bound, g); e.end != nil {
			x.lastRun = e.end
		}
		return err
	})
	return e, err
}

// Wait waits for all that has been submitted to the queue, or until ctx ends. It returns a failure that
// no other wait has. It is an error while recording.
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

// pending returns the submissions that have not reached the driver, or have failed unseen.
func (q *Queue) pending() []*completion {
	q.device.mu.Lock()
	defer q.device.mu.Unlock()
	q.open.prune()
	return slices.Clone(q.open.list)
}

func (q *Queue) drain(ctx context.Context) (failure error) {
	open := q.pending()
	for _, c := range open {
		if err := c.finish(ctx); err != nil {
			return err
		}
	}
	q.device.mu.Lock()
	last := &completion{event: q.last}
	q.device.mu.Unlock()
	for _, c := range open {
		if c.err != nil && !c.reported.Swap(true) {
			failure = cmp.Or(failure, c.err)
		}
	}
	return cmp.Or(failure, last.finish(ctx))
}

// A backlog lists the submissions that have not reached the driver or have failed unseen, and some that no longer
// count. It is pruned only when it has doubled, so that adding takes constant time however many are held back.
type backlog struct {
	list   []*completion
	pruned int // its length after that
}

func (b *backlog) add(c *completion) {
	if len(b.list) >= 2*b.pruned {
		b.prune()
	}
	b.list = append(b.list, c)
}

func (b *backlog) prune() {
	b.list = slices.DeleteFunc(b.list, func(c *completion) bool { return c.isIssued() && (c.err == nil || c.reported.Load()) })
	b.pruned = len(b.list)
}

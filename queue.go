package fusec

import (
	"cmp"
	"context"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine"
	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/internal/engine/record"
	"github.com/fusec/fusec/runtime"
)

// A Queue runs commands and executables, or, while it is recording, adds its commands to a graph.
type Queue struct {
	device  *Device
	options exec.QueueOptions
	exec    *exec.Queue
	eager   engine.Eager
	// The rest is guarded by the device's lock.
	recording *Graph
	order     ordering
}

// A QueueOption changes how a queue behaves.
type QueueOption func(*Queue)

// OutOfOrder makes a queue on which only barriers and events give order.
func OutOfOrder() QueueOption { return func(q *Queue) { q.options.OutOfOrder = true } }

// Profiling makes a queue whose events have a [Event.Profile].
func Profiling() QueueOption { return func(q *Queue) { q.options.Profiling = true } }

// NewQueue returns a queue on which, unless it is [OutOfOrder], each command waits for the one before.
func (d *Device) NewQueue(opts ...QueueOption) (*Queue, error) {
	q := &Queue{device: d}
	for _, opt := range opts {
		opt(q)
	}
	return q.attach(func() (*runtime.Queue, error) { return d.exec.Context.NewQueue(q.options.Profiling) })
}

func (q *Queue) attach(open func() (*runtime.Queue, error)) (*Queue, error) {
	opened, err := q.device.exec.NewQueue(q.options, open)
	if err != nil {
		return nil, err
	}
	q.exec, q.eager = opened, engine.Eager{Device: q.device.exec, Queue: opened}
	return q, nil
}

// Close waits for all that has been submitted to the queue, and releases it.
func (q *Queue) Close() error { return q.exec.Close() }

// BeginRecording makes the queue add its commands to a graph, and run none. A queue that is given the
// event of a recorded command begins by itself.
func (q *Queue) BeginRecording(g *Graph) error {
	return q.exec.Locked(func() error { return q.begin(g) })
}

func (q *Queue) begin(g *Graph) error {
	switch {
	case g == nil || g.device != q.device:
		return fault.Invalid("the graph is nil, or belongs to another device")
	case q.recording != nil:
		return fault.Invalid("the queue is already recording")
	}
	q.recording, q.order, g.recorders = g, ordering{}, append(g.recorders, q)
	return nil
}

// Recording returns the graph to which the queue is recording, or nil.
func (q *Queue) Recording() *Graph {
	q.device.exec.Lock()
	defer q.device.exec.Unlock()
	return q.recording
}

// EndRecording makes the queue run its commands again.
func (q *Queue) EndRecording() {
	q.device.exec.Lock()
	defer q.device.exec.Unlock()
	q.endRecording()
}

func (q *Queue) endRecording() {
	if g := q.recording; g != nil {
		g.recorders = lo.Without(g.recorders, q)
	}
	q.recording, q.order = nil, ordering{}
}

// Enqueue runs a command, unfused, after the given events, or records it. It does not wait.
func (q *Queue) Enqueue(c Command, after ...Event) (e Event, err error) {
	c = c.After(after...)
	var v *record.Version
	err = q.exec.Locked(func() error {
		if len(c.recorded) > 0 && q.recording == nil {
			if err := cmp.Or(c.op.Check(q.device.exec), q.begin(c.recorded[0].graph)); err != nil {
				return err
			}
		}
		if q.recording == nil {
			v, err = record.Eager(q.device.exec, c.op)
			return err
		}
		e.node, err = q.recording.add(c, nil, false)
		if err == nil {
			e.node.waitFor(q.order.admit(e.node, !q.options.OutOfOrder || c.kind() == BarrierKind))
		}
		return err
	})
	if err == nil && e.node == nil {
		e.exec, err = q.eager.Run(c.op, v)
	}
	return e, err
}

// Submit runs an executable after the given events, and after its own earlier runs. It does not wait.
func (q *Queue) Submit(x *Executable, after ...Event) (e Event, err error) {
	return q.SubmitContext(context.Background(), x, after...)
}

// SubmitContext is Submit for a run that may be stopped. Once ctx ends, the innermost [While] that is running stops after a whole
// number of trips, and fails with the cause. Host tasks get a context that ends with it.
func (q *Queue) SubmitContext(ctx context.Context, x *Executable, after ...Event) (e Event, err error) {
	err = q.exec.Locked(func() error {
		switch {
		case x == nil || x.graph == nil || x.graph.device != q.device:
			return fault.Invalid("the executable is nil, or belongs to another device")
		case !q.device.exec.Owns(x.engine):
			return fault.Closed("the executable")
		case q.recording != nil:
			return fault.Invalid("an executable cannot be submitted to a queue that is recording; enqueue a Subgraph")
		}
		var events []exec.Event
		for _, e := range after {
			if e.node != nil {
				return e.node.fault(fault.Invalid("it is a recorded command, which a run cannot wait for"))
			}
			events = append(events, e.exec)
		}
		e.exec, err = x.engine.Run(ctx, q.exec, events)
		return err
	})
	return e, err
}

// Wait waits for all that has been submitted to the queue, or until ctx ends. It returns a failure that
// no other wait has. It is an error while recording.
func (q *Queue) Wait(ctx context.Context) error {
	err := q.exec.Locked(func() error {
		if q.recording != nil {
			return fault.Invalid("a queue that is recording cannot be waited for")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return q.exec.Wait(ctx)
}

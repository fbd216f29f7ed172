package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/runtime"
)

// A Queue runs bindings.
type Queue struct {
	device *Device
	queue  *runtime.Queue
	QueueOptions
	// The rest is guarded by the device's lock.
	// barrier is what each submission follows: the one before, or on a queue that is out of order, the last barrier.
	barrier *Completion
	// open holds the submissions that have not reached the driver, or have failed unseen; last is the latest that has.
	open backlog
	last *runtime.Event
	// sinceBarrier holds those of open that the next barrier must follow, on a queue that is out of order.
	sinceBarrier backlog
	// sides are the other queues of the driver, on which launches overlap, by their numbers.
	sides map[int]*runtime.Queue
	// kept is the plan of the latest eager command. Keeping it keeps its programs built.
	kept *Loaded
}

// QueueOptions say how a queue behaves.
type QueueOptions struct{ OutOfOrder, Profiling bool }

// NewQueue returns a queue over the driver's that open returns, which it calls with the device locked.
func (d *Device) NewQueue(opts QueueOptions, open func() (*runtime.Queue, error)) (*Queue, error) {
	q := &Queue{device: d, QueueOptions: opts}
	err := d.Locked(func() (err error) {
		q.queue, err = open()
		if err == nil {
			d.owned[q], d.queues[q] = true, true
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return q, nil
}

// Handle returns the queue's cl_command_queue, borrowed.
func (q *Queue) Handle() uintptr { return q.queue.Handle() }

// Release implements [Resource].
func (q *Queue) Release() {
	if q.kept != nil {
		q.device.Drop(q.kept)
	}
	q.finish() // for a submission that came while the queue was closing
	for _, side := range q.sides {
		side.Release()
	}
	q.queue.Release()
	delete(q.device.queues, q)
}

// Close waits for all that has been submitted to the queue, and releases it.
func (q *Queue) Close() error {
	if err := MayWait(q.pending()...); err != nil {
		return err
	}
	err := q.Wait(context.Background())
	q.device.Lock()
	defer q.device.Unlock()
	q.device.Drop(q)
	return err
}

// Locked calls f with the device locked, unless the queue is closed.
func (q *Queue) Locked(f func() error) error {
	return q.device.Locked(func() error {
		if !q.device.owned[q] {
			return fault.Closed("the queue")
		}
		return f()
	})
}

// pending returns the submissions that have not reached the driver, or have failed unseen.
func (q *Queue) pending() []*Completion {
	q.device.Lock()
	defer q.device.Unlock()
	q.open.prune()
	return slices.Clone(q.open.list)
}

// Wait waits for all that has been submitted to the queue, or until ctx ends. It returns a failure that no other wait has.
func (q *Queue) Wait(ctx context.Context) (failure error) {
	open := q.pending()
	for _, c := range open {
		if err := c.Finish(ctx); err != nil {
			return err
		}
	}
	q.device.Lock()
	last := &Completion{event: q.last}
	q.device.Unlock()
	for _, c := range open {
		if c.err != nil && !c.reported.Swap(true) {
			failure = cmp.Or(failure, c.err)
		}
	}
	return cmp.Or(failure, last.Finish(ctx))
}

// A backlog lists the submissions that have not reached the driver or have failed unseen, and some that no longer
// count. It is pruned only when it has doubled, so that adding takes constant time however many are held back.
type backlog struct {
	list   []*Completion
	pruned int // its length after that
}

func (b *backlog) add(c *Completion) {
	if len(b.list) >= 2*b.pruned {
		b.prune()
	}
	b.list = append(b.list, c)
}

func (b *backlog) prune() {
	b.list = slices.DeleteFunc(b.list, func(c *Completion) bool { return c.isIssued() && (c.err == nil || c.reported.Load()) })
	b.pruned = len(b.list)
}

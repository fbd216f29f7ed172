package fusec

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fusec/fusec/runtime"
)

// Work reaches the driver only once all that it waits for is either on the device or done. So a driver's
// queue never waits for the host, and a host task or an outside event holds back only what depends on it.

// A completion is the end of some work.
type completion struct {
	// issued is closed once the rest is set; it is nil if that was so from the start.
	issued chan struct{}
	// blockers are what it waits for until then.
	blockers []*completion
	// event is what is left to wait for on the device, or nil.
	event *runtime.Event
	err   error
	// parts are the stages of a run that has several.
	parts    []*completion
	reported atomic.Bool // a wait has returned err
}

func (c *completion) isIssued() bool {
	if c == nil || c.issued == nil {
		return true
	}
	select {
	case <-c.issued:
		return true
	default:
		return false
	}
}

func (c *completion) done() bool { return c.isIssued() && (c.event == nil || c.event.Done()) }

// finish waits for the work to end, and returns the failure of the wait or of the device.
func (c *completion) finish(ctx context.Context) error {
	if !c.isIssued() {
		end, err := beginWait(ctx, c)
		if err != nil {
			return err
		}
		defer end()
		select {
		case <-c.issued:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if c == nil || c.event == nil {
		return nil
	}
	return c.event.Wait(ctx)
}

// onHost returns the completion of a function that is called on another goroutine, once a gate has been passed.
func onHost(g gate, f func(own *completion) error) *completion {
	c := &completion{issued: make(chan struct{}), blockers: g.all()}
	go func() {
		defer c.settle()
		if c.err = g.pass(); c.err == nil && f != nil {
			c.err = f(c)
		}
	}()
	return c
}

// A gate is what some work waits for. A failure of what it needs skips the work; one of what it only follows does not.
type gate struct{ needs, follows []*completion }

func (g gate) all() []*completion {
	return slices.DeleteFunc(slices.Concat(g.needs, g.follows), func(c *completion) bool { return c == nil })
}

func (g gate) failure() (err error) {
	for _, c := range g.needs {
		if c != nil {
			err = cmp.Or(err, c.err)
		}
	}
	return err
}

// pass waits on the host for all of a gate.
func (g gate) pass() (err error) {
	for _, c := range g.all() {
		err = cmp.Or(err, c.finish(context.Background()))
	}
	return cmp.Or(g.failure(), err)
}

// An Event is the end of a command or of a run, or stands for a recorded command.
// The zero Event is one that has happened.
type Event struct {
	device   *Device
	end      *completion
	node     *Node
	profiled bool
	// latest, if set, holds the event that this one stands for now.
	latest *atomic.Pointer[Event]
}

// current returns the event that e stands for now.
func (e Event) current() Event {
	for e.latest != nil {
		e = *cmp.Or(e.latest.Load(), &Event{})
	}
	return e
}

// on returns the completion of an event, as work on a device can wait for it.
func (e Event) on(d *Device) *completion {
	if e = e.current(); e.end == nil || e.device == d {
		return e.end
	}
	return onHost(gate{needs: []*completion{e.end}}, nil)
}

// Node returns the node of a recorded command, and nil for any other event.
func (e Event) Node() *Node { return e.node }

// Wait waits for the event, or until ctx ends. It returns the failure of the work, or of what that needed.
// Waiting for a recorded command is an error.
func (e Event) Wait(ctx context.Context) error {
	if e = e.current(); e.node != nil {
		return e.node.fault(invalid("it was recorded, and so cannot be waited for"))
	}
	if err := e.end.finish(ctx); err != nil || e.end == nil {
		return err
	}
	e.end.reported.Store(true)
	return e.end.err
}

// A DynamicEvent stands for another event, which may change between runs. A run reads it when it is
// submitted. Until it is set, it has happened. The zero value is ready, and must not be copied.
type DynamicEvent struct{ target atomic.Pointer[Event] }

// Event returns the event to wait for.
func (d *DynamicEvent) Event() Event { return Event{latest: &d.target} }

// Set points the dynamic event at e, or at what e stands for now.
func (d *DynamicEvent) Set(e Event) error {
	if e = e.current(); e.node != nil {
		return e.node.fault(invalid("it was recorded, so a dynamic event cannot stand for it"))
	}
	d.target.Store(&e)
	return nil
}

// A Span is when something ran, by the device's clock.
type Span = runtime.Span

// A Profile is the time that a run took on the device.
type Profile struct {
	// Duration is from the start of the first launch to the end of the last.
	Duration time.Duration
	Launches []Span
}

// Profile waits for an event of a queue with [Profiling], and returns its times.
func (e Event) Profile(ctx context.Context) (p Profile, _ error) {
	if e = e.current(); e.end == nil || !e.profiled {
		return p, invalid("the event is not of a queue with profiling")
	}
	if err := e.Wait(ctx); err != nil {
		return p, err
	}
	for _, part := range append(slices.Clip(e.end.parts), e.end) {
		if part.event != nil {
			spans, err := part.event.Profile()
			if p.Launches = append(p.Launches, spans...); err != nil {
				return p, err
			}
		}
	}
	slices.SortStableFunc(p.Launches, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, span := range p.Launches {
		p.Duration = max(p.Duration, span.End-p.Launches[0].Start)
	}
	return p, nil
}

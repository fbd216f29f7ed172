package runtime

import (
	"context"
	goruntime "runtime"
	"time"
	"unsafe"

	"github.com/fusec/fusec/internal/cl"
)

// An Event is the end of some steps. It is released when it is no longer referred to.
type Event struct {
	handle cl.Handle
	queue  *Queue
	timed  []timedStep // on a queue with profiling; the last owns the handle
}

type timedStep struct {
	label string
	event *Event
}

func newEvent(handle cl.Handle, q *Queue) *Event {
	e := &Event{handle: handle, queue: q}
	goruntime.AddCleanup(e, cl.ReleaseEvent.Release, handle)
	return e
}

// Wait waits for the event, or until ctx ends; the device carries on either way.
func (e *Event) Wait(ctx context.Context) error {
	wait := func() error { return cl.WaitForEvents.Call(1, uintptr(unsafe.Pointer(&e.handle))) }
	if ctx.Done() == nil {
		return wait()
	}
	done := make(chan error, 1)
	go func() { done <- wait() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Done reports whether the event has happened, or failed.
func (e *Event) Done() bool {
	defer goruntime.KeepAlive(e)
	return int32(about(cl.GetEventInfo, e.handle).number(cl.EventCommandExecutionStatus)) <= 0
}

// A Span is when a step ran, by the device's clock.
type Span struct {
	Label      string
	Start, End time.Duration
}

// Profile returns the span of each step of an event that has happened on a queue with profiling.
func (e *Event) Profile() (spans []Span, _ error) {
	defer goruntime.KeepAlive(e)
	for _, step := range e.timed {
		q := about(cl.GetEventProfilingInfo, step.event.handle)
		spans = append(spans, Span{step.label, time.Duration(q.number(cl.ProfilingCommandStart)), time.Duration(q.number(cl.ProfilingCommandEnd))})
		if q.err != nil {
			return nil, q.err
		}
	}
	return spans, nil
}

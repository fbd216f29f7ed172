package exec

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/runtime"
)

// An Event is the end of a run. The zero Event is one that has happened.
type Event struct {
	device   *Device
	end      *Completion
	profiled bool
	// latest, if set, holds the event that this one stands for now.
	latest *atomic.Pointer[Event]
}

// Latest returns the event that stands for whichever a variable holds when it is looked at.
func Latest(of *atomic.Pointer[Event]) Event { return Event{latest: of} }

// End returns the completion of a run's event, or nil if nothing was started.
func (e Event) End() *Completion { return e.end }

// Current returns the event that e stands for now.
func (e Event) Current() Event {
	for e.latest != nil {
		e = *cmp.Or(e.latest.Load(), &Event{})
	}
	return e
}

// on returns the completion of an event, as work on a device can wait for it.
func (e Event) on(d *Device) *Completion {
	e = e.Current()
	if e.end == nil || e.device == d {
		return e.end
	}
	return onHost(gate{needs: []*Completion{e.end}}, nil)
}

// Wait waits for the event, or until ctx ends. It returns the failure of the work, or of what that needed.
func (e Event) Wait(ctx context.Context) error {
	e = e.Current()
	if err := e.end.Finish(ctx); err != nil || e.end == nil {
		return err
	}
	e.end.reported.Store(true)
	return e.end.err
}

// Spans waits for an event of a queue with profiling, and returns when each launch ran, the earliest first.
func (e Event) Spans(ctx context.Context) (all []runtime.Span, _ error) {
	e = e.Current()
	if e.end == nil || !e.profiled {
		return nil, fault.Invalid("the event is not of a queue with profiling")
	}
	if err := e.Wait(ctx); err != nil {
		return nil, err
	}
	for work := []*Completion{e.end}; len(work) > 0; work = work[1:] {
		part := work[0]
		work = append(work, part.parts...)
		if part.event == nil {
			continue
		}
		spans, err := part.event.Profile()
		if err != nil {
			return nil, err
		}
		all = append(all, spans...)
	}
	slices.SortStableFunc(all, func(a, b runtime.Span) int { return cmp.Compare(a.Start, b.Start) })
	return all, nil
}

// AdoptEvent returns an Event for one of any context. A goroutine waits until it happens.
func (d *Device) AdoptEvent(event *runtime.Event) Event {
	return Event{device: d, end: onHost(gate{}, func(*Completion) error { return event.Wait(context.Background()) })}
}

// EventHandle returns a cl_event of the device's context that happens, or fails, when e does. The caller must release it.
func (d *Device) EventHandle(e Event) (handle uintptr, err error) {
	err = d.Locked(func() error {
		c := e.on(d)
		if c != nil && c.isIssued() && c.event != nil && c.err == nil {
			handle, err = c.event.Retain()
			return err
		}
		event, finish, err := d.Context.NewUserEvent()
		if err != nil {
			return err
		}
		go func() { finish(gate{needs: []*Completion{c}}.pass() != nil) }()
		handle, err = event.Retain()
		return err
	})
	return handle, err
}

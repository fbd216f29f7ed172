package fusec

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/fusec/fusec/internal/engine/exec"
	"github.com/fusec/fusec/internal/engine/fault"
	"github.com/fusec/fusec/runtime"
)

// An Event is the end of a command or of a run, or stands for a recorded command.
// The zero Event is one that has happened.
type Event struct {
	exec exec.Event
	node *Node
}

// Node returns the node of a recorded command, and nil for any other event.
func (e Event) Node() *Node { return e.node }

// Wait waits for the event, or until ctx ends. It returns the failure of the work, or of what that needed.
// Waiting for a recorded command is an error.
func (e Event) Wait(ctx context.Context) error {
	if e.node != nil {
		return e.node.fault(fault.Invalid("it was recorded, and so cannot be waited for"))
	}
	return e.exec.Wait(ctx)
}

// A DynamicEvent stands for another event, which may change between runs. A run reads it when it is
// submitted. Until it is set, it has happened. The zero value is ready, and must not be copied.
type DynamicEvent struct{ target atomic.Pointer[exec.Event] }

// Event returns the event to wait for.
func (d *DynamicEvent) Event() Event { return Event{exec: exec.Latest(&d.target)} }

// Set points the dynamic event at e, or at what e stands for now.
func (d *DynamicEvent) Set(e Event) error {
	if e.node != nil {
		return e.node.fault(fault.Invalid("it was recorded, so a dynamic event cannot stand for it"))
	}
	d.target.Store(new(e.exec.Current()))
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
	spans, err := e.exec.Spans(ctx)
	for _, span := range spans {
		p.Duration = max(p.Duration, span.End-spans[0].Start)
	}
	p.Launches = spans
	return p, err
}

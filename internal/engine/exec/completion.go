package exec

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/fusec/fusec/runtime"
)

// Work reaches the driver only once all that it waits for is either on the device or done. So a driver's
// queue never waits for the host, and a host task or an outside event holds back only what depends on it.

// A Completion is the end of some work.
type Completion struct {
	// issued is closed once the rest is set; it is nil if that was so from the start.
	issued chan struct{}
	// blockers are what it waits for until then.
	blockers []*Completion
	// event is what is left to wait for on the device, or nil.
	event *runtime.Event
	err   error
	// parts are the stages of a run that has several; or the pieces of a stage; or, with profiling, what a loop has enqueued.
	parts    []*Completion
	reported atomic.Bool // a wait has returned err
}

func (c *Completion) isIssued() bool {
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

// awaitIssue waits until each of some work has reached the driver, or has ended on the host.
func awaitIssue(work []*Completion) {
	for _, c := range work {
		if c.issued != nil {
			<-c.issued
		}
	}
}

func (c *Completion) done() bool { return c.isIssued() && (c.event == nil || c.event.Done()) }

// Finish waits for the work to end, and returns the failure of the wait or of the device.
func (c *Completion) Finish(ctx context.Context) error {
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
func onHost(g gate, f func(own *Completion) error) *Completion {
	c := &Completion{issued: make(chan struct{}), blockers: g.all()}
	go func() {
		defer c.settle()
		c.err = g.pass()
		if c.err == nil && f != nil {
			c.err = f(c)
		}
	}()
	return c
}

// A gate is what some work waits for. A failure of what it needs skips the work; one of what it only follows does not.
type gate struct{ needs, follows []*Completion }

func (g gate) all() []*Completion {
	return slices.DeleteFunc(slices.Concat(g.needs, g.follows), func(c *Completion) bool { return c == nil })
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
		err = cmp.Or(err, c.Finish(context.Background()))
	}
	return cmp.Or(g.failure(), err)
}

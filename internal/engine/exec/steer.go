package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/runtime"
)

// A stage that is a loop or a branch has a goroutine, which walks its steps and feeds the driver. For a guarded loop it stays a
// batch of trips ahead of what it knows, so the device never runs dry:
//
//	the queue    trip trip look₁ trip trip trip look₂ trip trip trip look₃
//	the host                                    waits for look₁      waits for look₂, which finds 0, and stops
//
// The trips after the one that cleared the condition do nothing. For any other loop or branch, the host waits for each look.

// ErrTripLimit is wrapped by the error of a loop that has made all its trips.
var ErrTripLimit = errors.New("the loop has reached its limit on trips")

// A steersman runs one such stage once.
type steersman struct {
	*Binding
	queue *Queue
	own   *Completion
	// launches has the driver's steps of the stage, and before counts those that come before each of its steps.
	launches []runtime.Step
	before   []int
	first    int
	mailbox  *mailbox
	looks    int
	latest   *Completion // of what it has enqueued
	// awaited has the events that each wait stood for when the run was submitted, by its step.
	awaited map[int][]*Completion
}

// steer starts a stage that is a loop or a branch. The device is locked.
func (q *Queue) steer(ctx context.Context, b *Binding, stage int, g gate) *Completion {
	before, span := g.all(), b.stages[stage]
	c := &Completion{issued: make(chan struct{}), blockers: before}
	s := &steersman{Binding: b, queue: q, own: c, launches: b.batches[stage].steps, before: []int{0}, first: span.First, awaited: map[int][]*Completion{}}
	for i := span.First; i < span.End; i++ {
		step, count := &b.Plan.Steps[i], s.before[i-span.First]
		if step.Kind.Launches() {
			count++
		}
		s.before = append(s.before, count)
		if step.Kind == plan.Wait {
			for _, e := range b.Outside.Events(step.Commands[0]) {
				s.awaited[i] = append(s.awaited[i], e.on(q.device))
			}
			c.blockers = slices.Concat(c.blockers, s.awaited[i])
		}
	}
	go func() {
		defer c.settle()
		awaitIssue(before)
		err := cmp.Or(s.enqueue(nil, before), g.failure())
		if err == nil {
			err = s.walk(ctx, span.First, span.End)
		}
		q.device.Lock()
		defer q.device.Unlock()
		c.err = err
		q.enqueue(c, batch{}, nil)
		if s.mailbox != nil {
			q.device.mailboxes = append(q.device.mailboxes, s.mailbox)
		}
	}()
	return c
}

// enqueue gives launches to the driver, to start after some work that it has.
func (s *steersman) enqueue(launches []runtime.Step, before []*Completion) error {
	s.device.Lock()
	defer s.device.Unlock()
	s.latest = &Completion{}
	s.queue.enqueue(s.latest, batch{steps: launches}, before)
	if s.queue.Profiling {
		s.own.parts = append(s.own.parts, s.latest)
	}
	return s.latest.err
}

// between returns the launches among the steps from one place up to another.
func (s *steersman) between(from, to int) []runtime.Step {
	return s.launches[s.before[from-s.first]:s.before[to-s.first]]
}

// walk runs the steps from one place up to another.
func (s *steersman) walk(ctx context.Context, from, to int) error {
	for from < to {
		at := from
		for at < to && (s.Plan.Steps[at].Kind.Launches() || s.Plan.Steps[at].Kind == plan.Join) {
			at++
		}
		if launches := s.between(from, at); len(launches) > 0 {
			if err := s.enqueue(launches, nil); err != nil {
				return err
			}
		}
		if at == to {
			break
		}
		if err := s.onHost(ctx, at); err != nil {
			return err
		}
		for from = at; s.ends[from] != 0; {
			from = s.ends[from]
		}
		from++
	}
	return nil
}

// onHost does a step that is not the device's, with all that it holds.
func (s *steersman) onHost(ctx context.Context, at int) error {
	step, end := &s.Plan.Steps[at], s.ends[at]
	switch step.Kind {
	case plan.Wait:
		return gate{needs: s.awaited[at]}.pass()
	case plan.Host:
		if err := s.latest.Finish(context.Background()); err != nil {
			return err
		}
		return s.runTask(ctx, step.Commands[0], s.own)
	case plan.While:
		if step.Guarded {
			return s.loopAhead(ctx, at, s.between(at, end))
		}
		return s.loop(ctx, step, at+1, end)
	}
	switch holds, err := s.look(step)(); {
	case err != nil:
		return err
	case holds:
		return s.walk(ctx, at+1, end)
	case s.Plan.Steps[end].Kind == plan.Else:
		return s.walk(ctx, end+1, s.ends[end])
	}
	return nil
}

// look enqueues a read of a condition, and returns the function that waits for it.
func (s *steersman) look(step *plan.Step) func() (holds bool, _ error) {
	s.device.Lock()
	defer s.device.Unlock()
	var err error
	if s.mailbox == nil {
		s.mailbox, err = s.device.takeMailbox()
	}
	var value []byte
	var arrived *runtime.Event
	if err == nil {
		value, s.looks = s.mailbox.bytes[s.looks%conditionsInFlight*conditionBytes:][:step.Size], s.looks+1
		arrived, err = s.queue.queue.StartRead(value, runtime.Place{Memory: s.backing[step.Args[0].Buffer].memory, Offset: step.Args[0].Offset})
	}
	return func() (bool, error) {
		if err == nil {
			err = arrived.Wait(context.Background())
		}
		return slices.ContainsFunc(value, func(b byte) bool { return b != 0 }), err
	}
}

// stop returns why a loop whose condition holds must stop after some trips, or nil.
func (s *steersman) stop(ctx context.Context, step *plan.Step, trips int64) error {
	err := context.Cause(ctx)
	if trips == step.Limit {
		err = fmt.Errorf("%w, %d, and its condition still holds", ErrTripLimit, trips)
	}
	if err == nil {
		return nil
	}
	return s.Outside.Fault(step.Commands[0], err)
}

// loop tests the condition before it enqueues each trip.
func (s *steersman) loop(ctx context.Context, step *plan.Step, from, to int) error {
	for trips := int64(0); ; trips++ {
		if holds, err := s.look(step)(); err != nil || !holds {
			return err
		}
		if err := s.stop(ctx, step, trips); err != nil {
			return err
		}
		if err := s.walk(ctx, from, to); err != nil {
			return err
		}
	}
}

// loopAhead enqueues each batch of trips before it waits for the look that followed the last.
func (s *steersman) loopAhead(ctx context.Context, at int, trip []runtime.Step) error {
	step, start := &s.Plan.Steps[at], time.Now()
	var now cost.Progress
	s.device.Lock()
	last := s.ended[at]
	s.device.Unlock()
	// A loop that made trips in its last run is taken to start. If it does not, they do nothing, and the next look says so.
	wait := func() (bool, error) { return true, nil }
	if last.Held == 0 || s.stop(ctx, step, 0) != nil {
		wait = s.look(step)
	}
	defer func() {
		s.device.Lock()
		defer s.device.Unlock()
		s.ended = lo.Assign(s.ended, map[int]cost.Progress{at: now})
	}()
	for {
		if reason := s.stop(ctx, step, now.Sent); reason != nil {
			if holds, err := wait(); err != nil || !holds {
				return err
			}
			return reason
		}
		more := min(cost.TripsPerLook(len(trip), now, last), step.Limit-now.Sent)
		failure := s.enqueue(slices.Repeat(trip, int(more)), nil)
		earlier := wait
		wait = s.look(step)
		if holds, err := earlier(); failure != nil || err != nil || !holds {
			_, late := wait() // the mailbox goes to another loop
			return cmp.Or(failure, err, late)
		}
		now = cost.Progress{Held: now.Sent, Sent: now.Sent + more, Took: time.Since(start)}
	}
}

package exec

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/engine/plan"
	"github.com/fusec/fusec/runtime"
)

// A stage whose steps have several queues starts and ends on the submission's own, so that nothing else need know of the others.
// Events are dear, so the steps are cut into as few pieces as their edges allow, and only the end of a piece has one:
//
//	queue 0    start ─► [a] ─► [b] ─────► [e] ─► end
//	queue 1              ╰───► [c d] ────╯

// A piece is some steps in a row on one queue, with the earlier pieces that they wait for.
type piece struct {
	queue int
	steps []int
	after []int
}

// cut returns the pieces of a stage, or nil if it has one queue.
func cut(p *plan.Plan, stage plan.Stage) (pieces []piece) {
	steps := p.Steps[stage.First:stage.End]
	if !slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Queue > 0 }) {
		return nil
	}
	elsewhere := func(s plan.Step) []int {
		return lo.Filter(s.After, func(j, _ int) bool { return j >= stage.First && p.Steps[j].Queue != s.Queue })
	}
	awaited := lo.Keyify(lo.FlatMap(steps, func(s plan.Step, _ int) []int { return elsewhere(s) }))
	pieceOf, open := map[int]int{}, map[int]int{} // by step, and by queue
	for i := stage.First; i < stage.End; i++ {
		queue, after := p.Steps[i].Queue, lo.Uniq(lo.Map(elsewhere(p.Steps[i]), func(j, _ int) int { return pieceOf[j] }))
		if !lo.HasKey(open, queue) || len(after) > 0 {
			open[queue], pieces = len(pieces), append(pieces, piece{queue: queue, after: after})
		}
		own := &pieces[open[queue]]
		pieceOf[i], own.steps = open[queue], append(own.steps, i)
		if lo.HasKey(awaited, i) {
			delete(open, queue)
		}
	}
	return pieces
}

// A batch is what goes to the driver at once: steps for one queue, or else pieces, each with its steps.
type batch struct {
	steps   []runtime.Step
	pieces  []piece
	inPiece [][]runtime.Step
}

// spread enqueues pieces after some events, and returns the event of their end, with those of the pieces. The device is locked.
func (q *Queue) spread(work batch, after []*runtime.Event) (end *runtime.Event, each []*runtime.Event, err error) {
	start, err := q.queue.Run(nil, after...)
	if err != nil {
		return nil, nil, err
	}
	latest := map[int]*runtime.Event{}
	for i, p := range work.pieces {
		waits := lo.Map(p.after, func(j, _ int) *runtime.Event { return each[j] })
		if latest[p.queue] == nil {
			waits = append(waits, start)
		}
		own, err := q.side(p.queue)
		if err == nil {
			latest[p.queue], err = own.Run(work.inPiece[i], waits...)
		}
		if err != nil {
			return nil, nil, err
		}
		each = append(each, latest[p.queue])
	}
	end, err = q.queue.Run(nil, lo.Values(latest)...)
	return end, each, err
}

// side returns the driver's queue with a number, which it makes when that is first needed. The device is locked.
func (q *Queue) side(number int) (*runtime.Queue, error) {
	if number == 0 {
		return q.queue, nil
	}
	if q.sides[number] == nil {
		made, err := q.device.Context.NewQueue(q.Profiling)
		if err != nil {
			return nil, err
		}
		q.sides = lo.Assign(q.sides, map[int]*runtime.Queue{number: made})
	}
	return q.sides[number], nil
}

// finish waits for all that the driver has of the queue. Failures are for the waits of submissions to report.
func (q *Queue) finish() {
	for _, side := range q.sides {
		_ = side.Finish()
	}
	_ = q.queue.Finish()
}

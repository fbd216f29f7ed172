package exec

import (
	"bytes"
	"context"
	goruntime "runtime"
	"slices"
	"sync"

	"github.com/fusec/fusec/internal/engine/fault"
)

// A host task that waits for work which waits for the task would never end. So each completion that has not been issued
// lists those that it is waiting for, a task's own waits included, and a wait fails if it would close a cycle:
//
//	task ─► the end of its run ─► task        Device.Wait, called by the task
//	task ─► a run on another queue            which is fine
//
// The task is known by the context that it was given, or, since Close takes none, by its goroutine.

// waits is shared by all devices, since work may wait for the events of another. It guards each completion's blockers.
var waits = struct {
	sync.Mutex
	tasks map[string]*Completion // those that are running, by goroutine
}{tasks: map[string]*Completion{}}

type taskKey struct{}

var errOwnRun = fault.Invalid("a host task cannot wait for its own run, or for work that follows that; " +
	"to use device memory, it must pass on the context that it is given")

// goroutine returns the number of the caller's, which starts its stack trace: "goroutine 7 [running]".
func goroutine() string {
	var trace [32]byte
	number, _, _ := bytes.Cut(trace[len("goroutine "):goruntime.Stack(trace[:], false)], []byte(" "))
	return string(number)
}

// enterTask notes that the caller's goroutine runs a task until leave is called, and returns the task's context.
func enterTask(ctx context.Context, task *Completion) (_ context.Context, leave func()) {
	id := goroutine()
	waits.Lock()
	defer waits.Unlock()
	waits.tasks[id] = task
	return context.WithValue(ctx, taskKey{}, task), func() {
		waits.Lock()
		defer waits.Unlock()
		delete(waits.tasks, id)
	}
}

// callingTask returns the task that makes a call, or nil. waits is locked.
func callingTask(ctx context.Context) *Completion {
	if len(waits.tasks) == 0 {
		return nil
	}
	if task := waits.tasks[goroutine()]; task != nil {
		return task
	}
	task, _ := ctx.Value(taskKey{}).(*Completion)
	return task
}

// beginWait fails if a task would wait for itself by waiting for some work. If not, the wait counts until end is called.
func beginWait(ctx context.Context, work ...*Completion) (end func(), _ error) {
	waits.Lock()
	defer waits.Unlock()
	task := callingTask(ctx)
	if task.isIssued() {
		return func() {}, nil
	}
	seen := map[*Completion]bool{}
	for left := slices.Clone(work); len(left) > 0; left = left[1:] {
		switch c := left[0]; {
		case c == task:
			return nil, errOwnRun
		case !seen[c] && !c.isIssued():
			seen[c], left = true, append(left, c.blockers...)
		}
	}
	wait := &Completion{issued: make(chan struct{}), blockers: work}
	task.blockers = append(slices.DeleteFunc(slices.Clone(task.blockers), (*Completion).isIssued), wait)
	return func() { close(wait.issued) }, nil
}

// MayWait fails if the caller is a task that would wait for itself by waiting for some work.
func MayWait(work ...*Completion) error {
	end, err := beginWait(context.Background(), work...)
	if err == nil {
		end()
	}
	return err
}

// settle marks a completion as issued. It forgets its blockers, or a chain of runs would never be collected.
func (c *Completion) settle() {
	waits.Lock()
	defer waits.Unlock()
	c.blockers = nil
	close(c.issued)
}

package fusec_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/fusec/fusec"
)

func TestATaskCannotWaitForItself(t *testing.T) {
	r := newRig(t)
	other := get(r.device.NewQueue())(t)
	var x *fusec.Executable
	var run fusec.Event
	for name, wait := range map[string]func(context.Context) error{
		"device":           r.device.Wait,
		"queue":            r.queue.Wait,
		"close device":     func(context.Context) error { return r.device.Close() },
		"close queue":      func(context.Context) error { return r.queue.Close() },
		"close executable": func(context.Context) error { return x.Close() },
		"own run":          func(context.Context) error { return run.Wait(t.Context()) }, //nolint:gocritic // run is set later
		"read":             func(context.Context) error { return r.x.Read(t.Context(), make([]float32, 1)) },
		"map":              func(context.Context) error { return r.x.Map(t.Context(), 1, func([]float32) {}) },
		"what follows": func(ctx context.Context) error {
			e, err := other.Enqueue(fusec.Empty(), run)
			if err != nil {
				return err
			}
			return e.Wait(ctx)
		},
		"another goroutine": func(ctx context.Context) error {
			result := make(chan error)
			go func() { result <- r.device.Wait(ctx) }()
			return <-result
		},
	} {
		submitted := make(chan struct{})
		var got error
		x = r.finalize(r.record(fusec.HostTask(func(ctx context.Context) error {
			<-submitted
			got = wait(ctx)
			return nil
		}), r.axpb(r.x, r.y, 6, 1)))
		run = get(r.queue.Submit(x))(t)
		close(submitted)
		r.ok(run.Wait(t.Context()))
		t.Log(name)
		r.fails(got, fusec.ErrInvalid, "cannot wait for its own run")
	}
	r.submit(r.finalize(r.pair())) // nothing was closed
	r.expect(r.y, sixTimesPlusOne)
}

func TestATaskMayWaitForOtherWork(t *testing.T) {
	r := newRig(t)
	other := get(r.device.NewQueue())(t)
	held, release := r.held()
	get(other.Enqueue(held))(t)
	e := get(r.queue.Enqueue(fusec.HostTask(func(ctx context.Context) error {
		go release()
		return other.Wait(ctx)
	})))(t)
	r.ok(e.Wait(t.Context()))
}

func TestTwoTasksCannotWaitForEachOther(t *testing.T) {
	r := newRig(t)
	queues, submitted := []*fusec.Queue{r.queue, get(r.device.NewQueue())(t)}, make(chan struct{})
	var got [2]error
	for i, q := range queues {
		get(q.Enqueue(fusec.HostTask(func(ctx context.Context) error {
			<-submitted
			got[i] = queues[1-i].Wait(ctx)
			return nil
		})))(t)
	}
	close(submitted)
	r.ok(r.device.Wait(t.Context()))
	r.fails(errors.Join(got[:]...), fusec.ErrInvalid, "cannot wait for its own run")
}

func TestWritingToVastInternalMemory(t *testing.T) {
	r := newRig(t)
	vast := get(fusec.Alloc[float32](r.device, 1<<38, fusec.Internal(), fusec.Named("vast")))(t)
	r.fails(vast.Write(t.Context(), []float32{1}), fusec.ErrInvalid, "vast cannot have contents")

	// What is written across the pages in which the host keeps it comes back, before and after it reaches the device.
	const page = 1 << 18
	p := get(fusec.Alloc[float32](r.device, 3*page+5, fusec.Internal()))(t)
	r.ok(p.Add(2*page-2).Write(t.Context(), []float32{1, 2, 3, 4}))
	want := make([]float32, p.Len()-1)
	copy(want[2*page-3:], []float32{1, 2, 3, 4})
	for range 2 {
		got := slices.Repeat([]float32{9}, len(want))
		r.ok(p.Add(1).Read(t.Context(), got))
		if !slices.Equal(got, want) {
			t.Error("the contents differ")
		}
		r.ok(p.Map(t.Context(), 1, func([]float32) {}))
	}
}

package fusec_test

import (
	"context"
	"errors"
	"os"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fusec/fusec"
)

// bothWays runs a test fused and unfused. Where it can tell them apart, it gets pick to choose what to expect.
func bothWays(t *testing.T, test func(r *rig, mode fusec.Option, pick func(fused, unfused int) int)) {
	for i, mode := range []fusec.Mode{fusec.Always, fusec.Never} {
		t.Run([]string{"fused", "unfused"}[i], func(t *testing.T) {
			test(newRig(t), fusec.Fuse(mode), func(fused, unfused int) int { return []int{fused, unfused}[i] })
		})
	}
}

func (r *rig) launches(report fusec.Report, want int) {
	r.Helper()
	if report.Launches != want {
		r.Errorf("want %d launches; got %+v", want, report)
	}
}

func (r *rig) finalize(g *fusec.Graph, opts ...fusec.Option) *fusec.Executable {
	r.Helper()
	return get(g.Finalize(r.Context(), opts...))(r)
}

func (r *rig) submit(x *fusec.Executable, after ...fusec.Event) fusec.Event {
	r.Helper()
	return get(r.queue.Submit(x, after...))(r)
}

// held returns a host task that ends when release is called.
func (r *rig) held() (task fusec.Command, release func()) {
	ctx, release := context.WithCancel(r.Context())
	return fusec.HostTask(func(context.Context) error { <-ctx.Done(); return nil }).Uses(), release
}

// pending checks that an event has not happened.
func (r *rig) pending(e fusec.Event) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), 20*time.Millisecond)
	defer cancel()
	r.fails(e.Wait(ctx), context.DeadlineExceeded, "")
}

func (r *rig) failsAt(err error, node int, text string) {
	r.Helper()
	if fault, ok := errors.AsType[*fusec.NodeError](err); !ok || fault.Node != node {
		r.Errorf("got %#v, want a fault of node %d", err, node)
	}
	r.fails(err, fusec.ErrInvalid, text)
}

func TestQueriesAndSeveralQueues(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		g, other := r.device.NewGraph(), get(r.device.NewQueue(fusec.OutOfOrder()))(r)
		r.ok(r.queue.BeginRecording(g))
		first := get(r.queue.Enqueue(r.axpb(r.x, r.t, 2, 0).At(`a "b"`)))(r)
		last := get(other.Enqueue(r.axpb(r.t, r.y, 3, 1), first))(r)
		aside := get(other.Enqueue(fusec.Empty()))(r)
		if other.Recording() != g {
			r.Error("the other queue did not join")
		}
		g.EndRecording()
		if other.Recording() != nil || r.queue.Recording() != nil {
			r.Error("a queue is still recording")
		}
		a, b, c := first.Node(), last.Node(), aside.Node()
		for i, pair := range [][2][]*fusec.Node{
			{g.Nodes(), {a, b, c}}, {g.Roots(), {a, c}}, {g.Leaves(), {b, c}}, {a.Successors(), {b}}, {b.Predecessors(), {a}},
		} {
			if !slices.Equal(pair[0], pair[1]) {
				r.Errorf("query %d gives %v", i, pair[0])
			}
		}
		var dot strings.Builder
		r.ok(g.WriteDOT(&dot))
		if !strings.Contains(dot.String(), `n0 [label="axpb\na \"b\""];`) || !strings.Contains(dot.String(), "n0 -> n1;") ||
			a.Kind() != fusec.KernelKind || c.Kind() != fusec.EmptyKind {
			r.Error(dot.String(), a.Kind(), c.Kind())
		}
		r.launches(r.run(g, mode), pick(1, 2))
		r.expect(r.y, sixTimesPlusOne)
	})
}

func TestSubgraphsAreCopiedIn(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		inner := r.pair()
		middle := r.record(fusec.Subgraph(inner), r.axpb(r.y, r.x, 1, 0))
		get(inner.Add(fusec.Fill(r.y, 0, n), inner.Leaves()...))(r)
		r.launches(r.run(r.record(fusec.Subgraph(middle), fusec.Subgraph(middle)), mode), pick(1, 6))
		r.expect(r.x, func(i float32) float32 { return 36*i + 7 })
	})
}

func TestCopiesOfSlicesAndBoxes(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		in, out := make([]float32, n), make([]float32, 9)
		from, to := fusec.Box[float32]{Start: r.t.Add(1), Row: 10, Plane: 100}, fusec.Box[float32]{Start: r.y.Add(1), Row: 2, Plane: 4}
		x := r.finalize(r.record(fusec.Upload(r.x, in), r.axpb(r.x, r.t, 2, 0), fusec.CopyBox(to, from, 2, 2, 2), fusec.Download(out, r.y)), mode)
		copy(in, values(func(i float32) float32 { return -i }))
		r.ok(r.submit(x).Wait(r.Context()))
		if !slices.Equal(out, []float32{0, -2, -4, -22, -24, -202, -204, -222, -224}) {
			r.Errorf("got %v", out)
		}
		r.fails(second(r.queue.Enqueue(fusec.CopyBox(to, from, 3, 2, 1))), fusec.ErrInvalid, "overlap")
		r.fails(second(r.queue.Enqueue(fusec.CopyBox(to, from, 1, 1, 7))), fusec.ErrInvalid, "do not fit")
		r.fails(second(r.queue.Enqueue(fusec.Upload(r.x.Add(1), in))), fusec.ErrInvalid, "do not fit")
	})
}

func TestAHostTaskSeesInternalMemory(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		negate := fusec.HostTask(func(ctx context.Context) error {
			return r.t.Map(ctx, n, func(t []float32) { t[1] = -t[1] })
		})
		for _, task := range []fusec.Command{negate, negate.Uses(r.t)} {
			r.launches(r.run(r.record(r.axpb(r.x, r.t, 2, 0), task, r.axpb(r.t, r.y, 3, 1)), mode), 2)
			r.expect(r.y, func(i float32) float32 { return 6*i + 1 + map[float32]float32{1: -12}[i] })
		}
		nothing := fusec.HostTask(func(context.Context) error { return nil })
		for want, task := range []fusec.Command{nothing, nothing.Uses(r.y)} {
			if got := len(r.run(r.record(fusec.Subgraph(r.pair()), task), mode).Internalized); got != pick(want, 0) {
				r.Errorf("task %d: %d buffers were internalized", want, got)
			}
		}
	})
}

func TestWaitsHoldBackOnlyWhatDependsOnThem(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		other := get(r.device.NewQueue())(r)
		for _, outside := range []bool{false, true} {
			task, release := r.held()
			g := r.device.NewGraph()
			if outside {
				task = fusec.Barrier().After(get(other.Enqueue(task))(r))
			}
			free := get(g.Add(r.axpb(r.x, r.t, 2, 0)))(r)
			seen := make([]float32, n)
			looked := get(g.Add(fusec.Download(seen, r.t), free))(r)
			get(g.Add(r.axpb(r.t, r.y, 3, 1), free, get(g.Add(task))(r)))(r)
			x := r.finalize(g, mode, fusec.Observe(free, looked))
			run := r.submit(x)
			r.ok(get(x.NodeEvent(free))(r).Wait(r.Context()))
			r.ok(get(x.NodeEvent(looked))(r).Wait(r.Context()))
			if seen[2] != 4 {
				r.Errorf("the download got %v", seen[:4])
			}
			r.pending(run)
			release()
			r.launches(x.Report(), 2)
			r.expect(r.y, sixTimesPlusOne)
			r.failsAt(second(x.NodeEvent(g.Leaves()[len(g.Leaves())-1])), 3, "not told to observe")
		}
	})
}

func TestANodesEventComesAfterAllItsPredecessors(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		task, release := r.held()
		g := r.record(task, fusec.Empty(), r.axpb(r.x, r.y, 6, 1))
		x := r.finalize(g, mode, fusec.Observe(g.Leaves()...))
		event := get(x.NodeEvent(g.Leaves()[0]))(r)
		r.ok(event.Wait(r.Context())) // it has not run

		var dynamic fusec.DynamicEvent
		follower, other := r.finalize(r.record(r.axpb(r.y, r.x, 1, 0).After(dynamic.Event())), mode), get(r.device.NewQueue())(r)
		r.submit(x)
		r.ok(dynamic.Set(event))
		followed := get(other.Submit(follower))(r)
		r.ok(dynamic.Set(fusec.Event{})) // the run has read it already
		r.pending(event)
		r.pending(followed)
		release()
		r.expect(r.x, sixTimesPlusOne)
		r.ok(get(other.Submit(follower))(r).Wait(r.Context()))
	})
}

func TestFailuresOfHostTasksReachWhoeverWaits(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		for text, f := range map[string]func(context.Context) error{
			"file already exists": func(context.Context) error { return os.ErrExist },
			"panic: boom":         func(context.Context) error { panic("boom") },
			"ended its goroutine": func(context.Context) error { goruntime.Goexit(); return nil },
		} {
			x := r.finalize(r.record(fusec.Empty(), fusec.HostTask(f), fusec.Fill(r.y, 1, n)), mode)
			err := r.submit(x).Wait(r.Context())
			if fault, ok := errors.AsType[*fusec.NodeError](err); !ok || fault.Node != 1 || !strings.Contains(err.Error(), text) {
				r.Errorf("got %v", err)
			}
			r.ok(r.queue.Wait(r.Context())) // it has been reported
			r.submit(x)
			if r.queue.Wait(r.Context()) == nil {
				r.Error("the queue's wait did not report it")
			}
			r.expect(r.y, func(float32) float32 { return 0 })
		}
	})
}

func TestClosingWaitsForPendingRuns(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		task, release := r.held()
		x := r.finalize(r.record(task, fusec.Subgraph(r.pair())), mode)
		run := r.submit(x)
		r.x.Free()
		time.AfterFunc(20*time.Millisecond, release)
		r.ok(x.Close())
		ended, cancel := context.WithCancel(r.Context())
		cancel()
		if _, err := r.queue.Submit(x); !errors.Is(err, fusec.ErrClosed) || x.Update(ended) == nil {
			r.Errorf("got %v", err)
		}
		r.ok(run.Wait(r.Context()))
		r.expect(r.y, sixTimesPlusOne)
	})
}

func TestBarriersOrderAQueueThatIsOutOfOrder(t *testing.T) {
	r := newRig(t)
	q := get(r.device.NewQueue(fusec.OutOfOrder()))(t)
	task, release := r.held()
	get(q.Enqueue(task))(t)
	r.ok(get(q.Enqueue(fusec.Fill(r.y, 1, n)))(t).Wait(t.Context()))
	get(q.Enqueue(fusec.Barrier()))(t)
	r.pending(get(q.Enqueue(fusec.Fill(r.y, 2, n)))(t))
	release()
	r.expect(r.y, func(float32) float32 { return 2 })
}

func TestEventsJoinDevices(t *testing.T) {
	r, other := newRig(t), newRig(t)
	task, release := other.held()
	run := r.submit(r.finalize(r.pair()), get(other.queue.Enqueue(task))(t))
	r.pending(run)
	release()
	r.expect(r.y, sixTimesPlusOne)
}

func TestProfiles(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		x := r.finalize(r.record(fusec.Subgraph(r.pair()), fusec.Download(make([]float32, 1), r.y), fusec.Fill(r.y, 0, n)), mode)
		p := get(get(get(r.device.NewQueue(fusec.Profiling()))(r).Submit(x))(r).Profile(r.Context()))(r)
		last := p.Launches[len(p.Launches)-1]
		if len(p.Launches) != pick(2, 3) || !strings.HasPrefix(last.Label, "fill") || last.End < last.Start || p.Duration != last.End-p.Launches[0].Start {
			r.Errorf("got %+v", p)
		}
		r.fails(second(r.submit(x).Profile(r.Context())), fusec.ErrInvalid, "profiling")
	})
}

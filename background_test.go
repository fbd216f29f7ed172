package fusec_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/ir"
)

// gated returns options with which each fused plan is held back until it gets an answer, and the count of those plans.
func gated(t *testing.T) (opts []fusec.Option, answers chan error, plans *atomic.Int32) {
	answers, plans = make(chan error), new(atomic.Int32)
	t.Cleanup(func() { close(answers) })
	hold := func(g *ir.Graph) error {
		if len(g.Nodes[len(g.Nodes)-1].Commands) < 2 {
			return nil
		}
		plans.Add(1)
		return <-answers
	}
	return []fusec.Option{fusec.Background(), fusec.Fuse(fusec.Always), fusec.AfterPasses(hold)}, answers, plans
}

func (r *rig) runs(x *fusec.Executable, launches int, want func(float32) float32) {
	r.Helper()
	r.ok(r.y.Write(r.Context(), make([]float32, n)))
	get(r.queue.Submit(x))(r)
	r.expect(r.y, want)
	if got := x.Report().Launches; got != launches {
		r.Errorf("it has %d launches, want %d", got, launches)
	}
}

func TestAGraphRunsUnfusedUntilItsPlanIsReady(t *testing.T) {
	r := newRig(t)
	opts, answers, _ := gated(t)
	by := fusec.NewDynamic(float32(2))
	ctx, cancel := context.WithCancel(t.Context())
	x := get(r.record(r.axpb(r.x, r.t, by, 0), r.axpb(r.t, r.y, 3, 1)).Finalize(ctx, opts...))(t)
	cancel() // which is only that call's
	r.runs(x, 2, sixTimesPlusOne)
	r.fails(x.Ready(ctx), context.Canceled, "")
	r.ok(x.Update(t.Context(), by.To(float32(4))))
	answers <- nil
	r.ok(x.Ready(t.Context()))
	r.runs(x, 1, func(i float32) float32 { return 12*i + 1 })
}

func TestOnlyTheLatestUpdateGetsAPlan(t *testing.T) {
	r := newRig(t)
	opts, answers, plans := gated(t)
	g := r.pair()
	x := get(g.Finalize(t.Context(), opts...))(t)
	const last = n - 5
	for items := n - 1; items >= last; items-- {
		r.ok(x.Update(t.Context(), g.Nodes()[1].Over(fusec.Items(items))))
	}
	want := func(i float32) float32 { return map[bool]float32{true: 6*i + 1}[i < last] }
	r.runs(x, 2, want)
	ready := make(chan error)
	go func() { ready <- x.Ready(t.Context()) }()
	for waiting := true; waiting; {
		select {
		case answers <- nil:
		case err := <-ready:
			r.ok(err)
			waiting = false
		}
	}
	r.runs(x, 1, want)
	if plans.Load() > 2 {
		t.Errorf("%d plans were made", plans.Load())
	}
}

func TestAPlanThatFailsInTheBackgroundLeavesTheGraphUnfused(t *testing.T) {
	r := newRig(t)
	opts, answers, _ := gated(t)
	x, refusal := get(r.pair().Finalize(t.Context(), opts...))(t), errors.New("not this one")
	answers <- refusal
	r.fails(x.Ready(t.Context()), refusal, "")
	r.runs(x, 2, sixTimesPlusOne)

	calls := 0
	x = get(r.pair().Finalize(t.Context(), fusec.Background(), fusec.AfterPasses(func(*ir.Graph) error {
		if calls++; calls > 1 {
			panic("in a hook")
		}
		return nil
	})))(t)
	if err := x.Ready(t.Context()); err == nil || !strings.Contains(err.Error(), "in a hook") {
		t.Errorf("got %v", err)
	}
	r.runs(x, 2, sixTimesPlusOne)
}

func TestMemoryThatOnlyFitsFusedMakesFinalizeWait(t *testing.T) {
	r := newRig(t)
	r.t = get(fusec.Alloc[float32](r.device, int(r.device.Info().MaxAllocBytes), fusec.Internal()))(t)
	r.runs(get(r.pair().Finalize(t.Context(), fusec.Background()))(t), 1, sixTimesPlusOne)
}

func TestClosingEndsTheBackground(t *testing.T) {
	r := newRig(t)
	r.fails(second(r.pair().Finalize(t.Context(), fusec.Background(), fusec.Tune())), fusec.ErrInvalid, "Tune")
	first, other := get(r.pair().Finalize(t.Context(), fusec.Background()))(t), get(r.pair().Finalize(t.Context(), fusec.Background()))(t)
	r.ok(first.Close())
	r.fails(first.Ready(t.Context()), fusec.ErrClosed, "executable")
	r.ok(r.device.Close())
	r.fails(other.Ready(t.Context()), fusec.ErrClosed, "device")
}

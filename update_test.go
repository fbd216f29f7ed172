package fusec_test

import (
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/ir"
)

// counting returns an option that counts how often a graph is planned.
func counting(plans *int) fusec.Option {
	return fusec.BeforePasses(func(*ir.Graph) error { *plans++; return nil })
}

func (r *rig) planned(got, want int) {
	r.Helper()
	if got != want {
		r.Errorf("planned %d times, want %d", got, want)
	}
}

func (r *rig) dynamicAxpb(x, y, a, b any) fusec.Command {
	return fusec.Launch(r.kernel("axpb"), fusec.Items(n), x, y, a, b)
}

func TestScalarsAndSwapsBuildNothing(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		plans, from, to, k := 0, fusec.NewDynamic(r.x), fusec.NewDynamic(r.y), fusec.NewDynamic(1)
		task, release := r.held()
		x := r.finalize(r.record(task, r.dynamicAxpb(from, r.t, k, 0), r.dynamicAxpb(r.t, to, 1, k)), mode, counting(&plans))
		r.submit(x) // it is still held when the values change
		r.ok(x.Update(r.Context(), from.To(r.y), to.To(r.x), k.To(3)))
		r.submit(x)
		release()
		r.expect(r.y, func(i float32) float32 { return i + 1 })
		r.expect(r.x, func(i float32) float32 { return 3*(i+1) + 3 })
		r.launches(x.Report(), pick(1, 2))
		r.planned(plans, 1)
	})
}

func TestDynamicStructs(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		plans, s := 0, fusec.NewDynamic([4]float32{})
		x := r.finalize(r.record(fusec.Launch(r.kernel("set"), fusec.Items(n), r.t, s), r.axpb(r.t, r.y, 1, 0)), mode, counting(&plans))
		r.ok(x.Update(r.Context(), s.To([4]float32{1, 2, 0, 3})))
		r.submit(x)
		r.expect(r.y, func(float32) float32 { return 7 })
		r.launches(x.Report(), pick(1, 2))
		r.planned(plans, 1)
	})
}

func TestWhatAProofRestsOnIsPlannedAgain(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		rotate := r.build(`kernel void rotate_by(global const float *x, global float *y, int by) { y[get_global_id(0)] = x[(get_global_id(0) + by) % 600]; }`).Kernels()[0]
		plans, by, to := 0, fusec.NewDynamic(0), fusec.NewDynamic(r.y)
		x := r.finalize(r.record(r.axpb(r.x, r.t, 2, 0), fusec.Launch(rotate, fusec.Items(n), r.t, to, by)), mode, counting(&plans))
		for _, shift := range []int{0, 300, 0, 300} {
			r.ok(x.Update(r.Context(), by.To(shift)))
			r.submit(x)
			r.expect(r.y, func(i float32) float32 { return float32(2 * ((int(i) + shift) % n)) })
			r.launches(x.Report(), pick(1, 2))
		}
		r.planned(plans, 2)

		r.ok(x.Update(r.Context(), to.To(r.x))) // a new overlap
		r.submit(x)
		r.expect(r.x, func(i float32) float32 { return float32(2 * ((int(i) + 300) % n)) })
		r.launches(x.Report(), 2)
		r.planned(plans, 3)
	})
}

func TestAnUpdateAppliesWhollyOrNotAtAll(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		a, b, to := fusec.NewDynamic(6.0), fusec.NewDynamic(1.0), fusec.NewDynamic(r.y)
		g := r.record(fusec.Empty(), r.dynamicAxpb(r.x, to, a, b))
		x, nodes, gone := r.finalize(g, mode), g.Nodes(), get(fusec.Alloc[float32](r.device, n))(r)
		gone.Free()
		update := func(c fusec.Change) error { return x.Update(r.Context(), a.To(100), c) }
		r.failsAt(update(b.To(0.5)), 1, "not an integer")
		r.failsAt(update(to.To(newRig(r.T).x)), 1, "another device")
		r.failsAt(update(nodes[0].Over(fusec.Items(1))), 0, "only a launch")
		r.failsAt(update(nodes[1].Over(fusec.Items(n).In(7))), 1, "does not divide")
		r.failsAt(update(nodes[1].Choose(1)), 1, "no alternative")
		r.failsAt(update(get(g.Add(fusec.Empty()))(r).Choose(0)), 2, "not a node of the executable")
		r.fails(update(to.To(r.y.Add(1))), fusec.ErrInvalid, "outside the 2400 bytes")
		r.fails(update(to.To(gone)), fusec.ErrClosed, "freed")
		r.fails(update(fusec.NewDynamic(1).To(2)), fusec.ErrInvalid, "no node of the executable")
		r.fails(second(g.Add(fusec.Launch(r.kernel("staged"), fusec.Items(1), r.y, fusec.NewDynamic(fusec.Local(4))))), fusec.ErrInvalid, "can be dynamic")
		r.submit(x)
		r.expect(r.y, sixTimesPlusOne)
	})
}

func TestRangesAndAlternatives(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		plans, b := 0, fusec.NewDynamic(0)
		g := r.record(fusec.OneOf(fusec.Fill(r.t, 5, n), r.dynamicAxpb(r.x, r.t, 2, b)), r.axpb(r.t, r.y, 3, 1))
		x, nodes := r.finalize(g, mode, counting(&plans)), g.Nodes()
		r.submit(x)
		r.ok(x.Update(r.Context(), b.To(10))) // of an alternative that is not active
		r.ok(x.Update(r.Context(), nodes[0].Choose(1), nodes[1].Over(fusec.Items(100))))
		r.submit(x)
		r.expect(r.y, func(i float32) float32 { return map[bool]float32{true: 6*i + 31, false: 16}[i < 100] })
		r.launches(x.Report(), pick(1, 2))
		r.ok(x.Update(r.Context(), nodes[0].Choose(0), nodes[1].Over(fusec.Items(n))))
		r.submit(x)
		r.expect(r.y, func(float32) float32 { return 16 })
		r.planned(plans, 2)
		r.fails(second(g.Add(fusec.OneOf(fusec.Barrier()))), fusec.ErrInvalid, "alternatives")
	})
}

func TestUpdateFromAGraph(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		for want, opt := range []fusec.Option{fusec.Updatable(), nil} {
			plans, z := 0, get(fusec.Alloc[float32](r.device, n))(r)
			x := r.finalize(r.pair(), mode, opt, counting(&plans))
			r.ok(x.UpdateFrom(r.Context(), r.record(r.axpb(r.x, r.t, 4, 1), r.axpb(r.t, z, 2, 0))))
			r.planned(plans, want+1)

			unordered := r.device.NewGraph()
			get(unordered.Add(r.axpb(r.x, r.t, 0, 0)))(r)
			get(unordered.Add(r.axpb(r.x, r.y, 0, 0)))(r)
			r.failsAt(x.UpdateFrom(r.Context(), unordered), 1, "other edges")
			r.failsAt(x.UpdateFrom(r.Context(), r.record(r.axpb(r.x, r.t, 0, 0), fusec.Launch(r.kernel("sizes"), fusec.Items(n), z))), 1, "in its place")
			r.fails(x.UpdateFrom(r.Context(), r.record()), fusec.ErrInvalid, "has 0 nodes")
			r.submit(x)
			r.expect(z, func(i float32) float32 { return 8*i + 2 })
			r.launches(x.Report(), pick(1, 2))
		}
	})
}

func TestAnUpdateThatUndoesAnInternalizationGivesTheFirstContents(t *testing.T) {
	r := newRig(t)
	r.ok(r.t.Write(t.Context(), values(func(float32) float32 { return -1 })))
	g := r.pair()
	x := r.finalize(g)
	r.ok(x.Update(t.Context(), g.Roots()[0].Over(fusec.Items(100))))
	r.submit(x)
	r.expect(r.y, func(i float32) float32 { return map[bool]float32{true: 6*i + 1, false: -2}[i < 100] })
}

func TestALoadIsSteadyOnceANullPointerIsUpdatedToItsMemory(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		step := r.build(`kernel void step_up(global float *y, float from) { if (y) y[get_global_id(0)] = from + 1; }`).Kernels()[0]
		to := fusec.NewDynamic(fusec.Ptr[float32]{})
		x := r.finalize(r.record(fusec.Launch(step, fusec.Items(n).In(4), to, fusec.Load(r.x))), mode)
		r.submit(x)
		r.ok(x.Update(r.Context(), to.To(r.x)))
		r.submit(x)
		r.expect(r.x, func(float32) float32 { return 1 })
	})
}

func TestADynamicValueIsCopiedWhenItIsGiven(t *testing.T) {
	r := newRig(t)
	s, given := fusec.NewDynamic(make([]float32, 4)), []float32{1, 2, 0, 3}
	g := r.record(fusec.Launch(r.kernel("set"), fusec.Items(1), r.y, s))
	x := r.finalize(g)
	r.ok(x.Update(t.Context(), s.To(given)))
	clear(given)
	r.ok(x.Update(t.Context(), g.Nodes()[0].Over(fusec.Items(n))))
	r.submit(x)
	r.expect(r.y, func(float32) float32 { return 7 })
}

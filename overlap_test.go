package fusec_test

import (
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/ir"
)

// slowSource has a kernel that might print, so that it neither fuses nor has an estimate.
const slowSource = `kernel void slow(global const float *x, global float *y, int trips) {
	if (x[0] < 0) printf("negative");
	for (int i = 0; i < 600; i++) {
		float v = x[i];
		for (int k = 0; k < trips; k++) v += 1;
		y[i] = v;
	}
}`

// fan returns a graph in which each of some branches adds a number to x twice, through memory that it allocates, and leaves
// the sum in memory of its own.
func (r *rig) fan(trips ...int) (*fusec.Graph, []fusec.Ptr[float32]) {
	k, g := get(r.device.Build(r.Context(), fusec.Source{Text: slowSource}))(r).Kernels()[0], r.device.NewGraph()
	return g, lo.Map(trips, func(by, _ int) fusec.Ptr[float32] {
		out := get(fusec.Alloc[float32](r.device, n))(r)
		own, allocate := fusec.AllocNode[float32](r.device, n)
		one := fusec.Items(1)
		branch := r.record(allocate, fusec.Copy(out, r.x, n), fusec.Launch(k, one, out, own, by), fusec.Launch(k, one, own, out, by), fusec.FreeNode(own))
		get(g.Add(fusec.Subgraph(branch)))(r)
		return out
	})
}

func TestBranchesTakeSeveralQueues(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		if r.device.Info().ComputeUnits < 2 {
			r.Skip("the device runs one work-group at a time")
		}
		trips := []int{9000, 1, 5000, 2}
		g, outs := r.fan(trips...)
		// The rest of the graph, and the next run, must wait for every queue.
		last := get(g.Add(r.axpb(outs[2], r.x, 1, 0), g.Leaves()...))(r)
		get(g.Add(r.axpb(outs[0], r.y, 1, 0), last))(r)
		x := r.finalize(g, mode)
		if overlaps := strings.Contains(x.Source(), "on queue 1"); overlaps != (pick(1, 0) == 1) {
			r.Error(x.Source())
		}
		for range 3 {
			r.submit(x)
		}
		r.expect(r.y, plus(38000))
		for i, out := range outs {
			r.expect(out, plus(float32(20000+2*trips[i])))
		}
		q := get(r.device.NewQueue(fusec.Profiling()))(r)
		if got := get(get(q.Submit(x))(r).Profile(r.Context()))(r); len(got.Launches) != x.Report().Launches {
			r.Errorf("%d launches have the profile %v", x.Report().Launches, got)
		}
	})
}

// Whatever queues the launches are given, edges keep them in order, and pooled memory apart.
func TestAnyQueuesGiveTheSameResults(t *testing.T) {
	r := newRig(t)
	g, outs := r.fan(3000, 1, 700)
	for stride := range 4 {
		r.run(g, fusec.AfterPasses(func(g *ir.Graph) error {
			for i, n := range g.Nodes {
				n.Queue = uint8(i * stride % 5)
			}
			return nil
		}))
		for i, by := range []float32{6000, 2, 1400} {
			r.expect(outs[i], plus(by))
		}
	}
}

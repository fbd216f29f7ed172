package passes

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

// These test the shape that a launch is given: lanes, tiles, folds and recomputation, and when each pays.

func TestCoarsening(t *testing.T) {
	r := record(t, `kernel void wave(global const float *a, global float *b) { b[get_global_id(0)] = exp(a[get_global_id(0)]); }`)
	r.launch("inc", 100003, 0, "a", "t")
	r.launch("wave", 100003, 0, "t", "b")
	// One wide load and one wide store; four scalar calls, and one more for the tail.
	r.run(nil).launches(1).has(2, "(global any_float4 *)").has(5, "exp(").has(2, "restrict")
	r.run(func(o *Options) { o.Target.ComputeUnits = 132 }).has(0, "float4")
	r.Nodes[1].Args[1].Offset = 4
	r.run(nil).has(1, "(global any_float4 *)")
}

func TestATileSharesWhatItsCellsLoad(t *testing.T) {
	r := record(t, `kernel void blur(global const float *a, global float *b) {
		int x = get_global_id(0), y = get_global_id(1);
		b[y * 1024 + x] = a[max(y - 1, 0) * 1024 + x] + a[y * 1024 + x] + a[min(y + 1, 1023) * 1024 + x]; }`)
	r.launch("inc", 1<<20, 0, "a", "t")
	r.launch("blur", 1, 0, "t", "b")
	r.Nodes[1].Range = ir.Range{Dims: 2, Global: [3]int64{1024, 1024, 1}}
	// Six rows take eight wide loads, and 32 increments; the border has three more, and the only clamps.
	r.run(func(o *Options) { o.Choice.Rows = 6 }).launches(1).has(8, "= *(global any_float4 *)").has(32+3, "+ 1.0f").has(1, "max(")
	cpu := r.run(func(o *Options) { o.Choice.Rows, o.Target.GPU, o.Target.CPU = 2, false, true })
	cpu.launches(1).has(0, "float4").has(2, "for (;;)").has(4+3, "+ 1.0f")
}

func TestEachGroupHasItsOwnChoice(t *testing.T) {
	r := record(t, `kernel void blur(global const float *a, global float *b) {
		int x = get_global_id(0), y = get_global_id(1);
		b[y * 1024 + x] = a[max(y - 1, 0) * 1024 + x] + a[y * 1024 + x] + a[min(y + 1, 1023) * 1024 + x]; }`)
	for _, names := range [][]any{{"a", "t"}, {"t", "b"}, {"c", "t2"}, {"t2", "d"}} {
		r.launch("blur", 1, 0, names...)
		r.Nodes[len(r.Nodes)-1].Range = ir.Range{Dims: 2, Global: [3]int64{1024, 1024, 1}}
	}
	r.Nodes = slices.Insert(r.Nodes, 2, &ir.Node{Kind: ir.FenceNode, After: r.Nodes[1:2:2]})
	r.Nodes[3].After = r.Nodes[2:3:3]
	with := func(first, second Choice) outcome {
		return r.run(func(o *Options) { o.Choice, o.Groups = first, []pass.Group{{Commands: []int{3, 4}, Choice: second}} })
	}
	noStream := cost.StreamChoice{Steps: -1}
	streamed, apart := Choice{Depth: -1}, Choice{Depth: -1, Stream: noStream}
	with(streamed, apart).launches(3).has(1, "void fusec_stream_")
	with(apart, streamed).launches(3).has(1, "void fusec_stream_")
	with(apart, Choice{Stream: noStream}).launches(3).has(0, "void fusec_stream_")
	low, tall := Choice{Rows: 2, Stream: noStream}, Choice{Rows: 6, Stream: noStream}
	stores := func(o outcome) int { return strings.Count(o.code, "*(global any_float4 *)") }
	if mixed, lows, talls := stores(with(low, tall)), stores(with(low, low)), stores(with(tall, tall)); mixed != lows+talls || lows == talls { // equal code counts once
		t.Errorf("low and tall tiles have %d wide accesses; both low have %d, and both tall %d", mixed, lows, talls)
	}
}

func TestAStoreThatAStreamOverwritesIsDropped(t *testing.T) {
	for guard, dropped := range map[string]bool{"true": true, "x > 0": false} {
		r := record(t, `#define BLUR(guard) { int x = get_global_id(0), y = get_global_id(1); \
				if (guard) b[y * 2048 + x] = a[max(y - 1, 0) * 2048 + x] + a[min(y + 1, 2047) * 2048 + x]; }
			kernel void early(global const float *a, global float *b) BLUR(true)
			kernel void late(global const float *a, global float *b) BLUR(`+guard+`)`)
		for i, name := range []string{"early", "early", "late", "late", "late"} {
			r.launch(name, 1, 0, []string{"a", "u", "v", "u", "v"}[i], []string{"u", "v"}[i%2])
			r.Nodes[i].Range = ir.Range{Dims: 2, Global: [3]int64{2048, 2048, 1}}
		}
		var first *ir.Node
		r.run(func(o *Options) {
			o.Choice.Depth, o.Choice.Stream.Steps = -1, 3
			o.Groups = []pass.Group{{Commands: []int{0, 1}, Choice: Choice{Stream: cost.StreamChoice{Steps: -1}}}}
			o.Observe = func(_ string, _ time.Duration, g *ir.Graph) { first = g.Nodes[0] }
		}).has(1, "void fusec_stream_")
		if stores := slices.ContainsFunc(first.Args, func(a ir.Arg) bool { return strings.HasPrefix(a.Buffer.Name, "u") }); stores == dropped {
			t.Errorf("where the stream stores if %s, the first launch is given u or its twin: %t", guard, stores)
		}
	}
}

func TestACostlyProducerIsNotComputedAgain(t *testing.T) {
	r := record(t, `kernel void costly(global const float *a, global float *b) {
			float x = a[get_global_id(0)];
			for (int k = 0; k < 100; k++) x = exp(-x);
			b[get_global_id(0)] = x; }
		kernel void thirds(global const float *a, global float *b) { int i = get_global_id(0); b[i] = a[i] + a[i ^ 4096] + a[i ^ 8192]; }`)
	r.launch("costly", 1<<20, 0, "a", "t")
	r.launch("thirds", 1<<20, 0, "t", "b")
	r.run(nil).launches(1)
	r.run(func(o *Options) { o.Mode = Auto }).launches(2, "recompute-cost")
	r.run(func(o *Options) { o.Limit = new(0) }).launches(2)
}

func TestASignalSeesWhatWasStoredBeforeIt(t *testing.T) {
	r := record(t, `kernel void flip(global const float *a, global float *b) { b[get_global_id(0)] = a[4095 - get_global_id(0)]; }`)
	r.launch("inc", 4096, 0, "a", "b")
	r.launch("flip", 4096, 0, "b", "c")
	r.Nodes = append(r.Nodes, &ir.Node{Kind: ir.FenceNode, After: r.Nodes[1:2:2]})
	r.Nodes = append(r.Nodes, &ir.Node{Kind: ir.SignalNode, After: r.Nodes[2:3:3]})
	r.launch("inc", 4096, 0, "d", "b")
	r.run(nil).launches(2).has(1, "restrict b_")
}

const stridedSum = `kernel void sum(global const float *a, global float *b, int n) {
	local float part[64];
	float s = 0;
	for (int i = get_global_id(0); i < n; i += get_global_size(0)) s += a[i];
	part[get_local_id(0)] = s;
	barrier(CLK_LOCAL_MEM_FENCE);
	if (get_local_id(0) == 0) b[get_group_id(0)] = part[0] + part[63]; }`

func TestAFoldedKernelSharesTheLoop(t *testing.T) {
	r := record(t, stridedSum)
	r.launch("inc", 1000003, 0, "a", "t")
	r.launch("sum", 4096, 64, "t", "b", 1000003)
	if o := r.run(nil).launches(1).has(1, "for (;;)"); len(o.Internalized) != 1 {
		t.Errorf("t keeps its memory: %+v", o.Report)
	}
	r.run(func(o *Options) { o.Target.GPU, o.Target.CPU = false, true }).has(0, "barrier").has(1, "reqd_work_group_size(1, 1, 1)")

	// One work-group is too few for a large kernel that it does not depend on.
	r.Nodes = nil
	r.launch("inc", 1<<22, 0, "a", "c")
	r.launch("sum", 64, 64, "d", "b", 1<<22)
	r.run(func(o *Options) { o.Mode, o.Target.ComputeUnits = Auto, 132 }).launches(2, "no-gain")
}

func TestOnlyALoopsLastTripHasGuards(t *testing.T) {
	r := record(t, stridedSum)
	r.launch("inc", 1000003, 0, "a", "b")
	r.launch("sum", 4096, 64, "b", "c", 1000003)
	_, rest, _ := strings.Cut(r.run(nil).launches(1).code, "for (;;)")
	if loop, _, _ := strings.Cut(rest, "break"); strings.Count(loop, "global any_float") != 2 || strings.Count(loop, "if (") != 1 {
		t.Errorf("want a wide load and a wide store, with no guard, in\n%s", loop)
	}
}

const rowTop = `kernel void top(global const float *a, global float *b, int cols) {
			local float part[64];
			float x = 0;
			for (int c = get_local_id(0); c < cols; c += 64) x = fmax(x, a[get_group_id(0) * cols + c]);
			part[get_local_id(0)] = x;
			barrier(CLK_LOCAL_MEM_FENCE);
			if (get_local_id(0) == 0) b[get_group_id(0)] = fmax(part[0], part[63]); }`

func TestLongRowsAreFoldedIfMany(t *testing.T) {
	for _, c := range []struct{ rows, cols, units, launches int }{{32, 1 << 17, 132, 2}, {4096, 1024, 132, 1}, {256, 16000, 4, 1}, {256, 16001, 4, 1}} {
		r := record(t, rowTop)
		r.launch("inc", int64(c.rows*c.cols), 0, "a", "b")
		r.launch("top", int64(c.rows)*64, 64, "b", "c", c.cols)
		r.run(func(o *Options) { o.Mode, o.Target.ComputeUnits = Auto, int64(c.units) }).launches(c.launches)
	}
}

func TestRowsOfOddLengthShareALoop(t *testing.T) {
	r := record(t, rowTop)
	r.launch("inc", 256*16001, 0, "a", "b")
	r.launch("top", 256*64, 64, "b", "c", 16001)
	r.run(nil).launches(1).has(1, "for (;;)").has(0, "CLK_GLOBAL_MEM_FENCE")
}

func TestAStencilAndItsProducerJoinASum(t *testing.T) {
	r := record(t, stridedSum+`kernel void blur(global const float *a, global float *b) {
		int i = get_global_id(0);
		float s = 0;
		for (int k = -6; k <= 6; k++) s += a[clamp(i + k * 2048, 0, (1 << 22) - 1)];
		b[i] = s; }`)
	r.launch("inc", 1<<22, 0, "a", "t")
	r.launch("blur", 1<<22, 0, "t", "b")
	r.launch("sum", 1<<18, 64, "b", "c", 1<<22)
	if o := r.run(func(o *Options) { o.Mode, o.Target.ComputeUnits = Auto, 132 }).launches(1); len(o.Internalized) != 1 {
		t.Errorf("t keeps its memory: %+v", o.Report)
	}
}

func TestUnrollingPutsNoBarrierUnderACondition(t *testing.T) {
	for trips, loops := range map[string]int{"3": 0, "1 + get_group_id(0) % 3": 1} {
		r := record(t, `kernel void turn(global const float *a, global float *b) {
			local float ring[64];
			float x = a[get_global_id(0)];
			for (int k = 0; k < `+trips+`; k++) {
				ring[get_local_id(0)] = x;
				barrier(CLK_LOCAL_MEM_FENCE);
				x += ring[(get_local_id(0) + 1) % 64];
				barrier(CLK_LOCAL_MEM_FENCE);
			}
			b[get_global_id(0)] = x; }`)
		r.launch("inc", 4096, 64, "a", "t")
		r.launch("turn", 4096, 64, "t", "b")
		r.run(nil).launches(1).has(loops, "for (;;)")
	}
}

func onCPU(o *Options) {
	o.Mode, o.Target.GPU, o.Target.CPU, o.Target.ComputeUnits = Auto, false, true, 2
}

func TestACPUTakesABroadcastByRows(t *testing.T) {
	r := record(t, `kernel void scale(global const float *a, global const float *s, global float *b) {
		int i = get_global_id(0); b[i] = a[i] * s[i / 1000]; }`)
	r.launch("scale", 1000*1000, 0, "a", "s", "b")
	r.run(onCPU).has(1, "get_global_id(1)").has(0, " / 1000")
}

func TestACPUKeepsItsCoresBusy(t *testing.T) {
	r := record(t, `kernel void pairs(global const float *a, global float *b) {
		int i = get_global_id(0);
		float s = 0;
		for (int k = 0; k < 512; k++) s += a[k * 1024 + i] * a[k * 1024 + i + 1];
		b[i] = s; }`)
	r.launch("pairs", 512, 0, "a", "b")
	r.run(onCPU).has(0, "kernel void")
}

func TestACPUDoesNotRecomputeForEachOfFourCells(t *testing.T) {
	r := record(t, `kernel void pool(global const float *a, global float *b) {
			int i = get_global_id(0); b[i] = a[4 * i] + a[4 * i + 1] + a[4 * i + 2] + a[4 * i + 3]; }
		kernel void spread(global const float *a, global float *b) { int i = get_global_id(0); b[i] = a[i / 4] + a[i / 4 + 4096]; }`)
	r.launch("pool", 1<<20, 0, "a", "t")
	r.launch("spread", 1<<22, 0, "t", "b")
	r.run(nil).launches(1)
	r.run(onCPU).launches(2, "recompute-cost")
}

package passes

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

const hard = `kernel void knot(global const int *x, global int *y, int t) {
		int i = get_global_id(0), a = (i * 7 + t) % 61, b = (i / 13 + a * 5) % 67, c = (a * b + i / 3) % 11;
		y[(a * 67 + b + (i % 5 - 2) / 3 + 1) % 4096] = x[((i - t) % 29 * 31 + b / 7 + c + 4096) % 4096] + y[(b * 61 + a) % 4096]; }
	kernel void deal(global const int *x, global int *t) { size_t i = get_global_id(0); for (int k = 0; k < 30; k++) t[i * 30 + k] = x[i] * k + 1; }
	kernel void pick(global const int *x, global const int *t, global int *y) { size_t i = get_global_id(0); int r = x[i];
		for (int k = 0; k < 30; k++) r = r * 3 % 1001 + t[i * 30 + (k + (uint)r) % 30]; y[i] = r; }
	kernel void beyond(global int *y) { int i = get_global_id(0); y[i % 61 * 70000 + i / 61] = 0; }`

// counted runs the passes, and returns their report, the graph as text, and the steps that they took.
func (r *recorder) counted() (o outcome, text string, steps int64) {
	r.t.Helper()
	g, state := r.Clone(), &pass.Context{}
	report, err := run(r.t.Context(), g, Options{Target: gpu, Mode: Always}, state)
	if err != nil {
		r.t.Fatal(err)
	}
	return outcome{Report: report, t: r.t}, g.String(), state.Budget.Used
}

func (o outcome) ranOut() bool {
	return slices.ContainsFunc(o.Remarks, func(r ir.Remark) bool { return r.Code == "budget" })
}

func knots(t testing.TB, count int) *recorder {
	r := record(t, hard)
	for i := range count {
		r.launch("knot", 4096, 64, fmt.Sprint("a", i%2), fmt.Sprint("a", 1-i%2), i)
	}
	return r
}

func TestHardKernelsRunOutAlikeAndStarveNoOthers(t *testing.T) {
	const hardOnes = 40
	r := knots(t, hardOnes)
	r.fence()
	r.launch("inc", 4096, 0, "b", "t")
	r.launch("inc", 4096, 0, "t", "c")
	o, text, steps := r.counted()
	o.launches(hardOnes+1, "budget")
	if len(o.Internalized) != 1 {
		t.Errorf("the easy kernels' buffer was kept: %+v", o.Remarks)
	}
	if steps > 100e6 {
		t.Errorf("they took %d steps", steps)
	}
	if again, other, more := r.counted(); other != text || more != steps || len(again.Remarks) != len(o.Remarks) {
		t.Errorf("a second run took %d steps for %d, or gave another plan", more, steps)
	}
}

func TestAnErrorIsFoundAfterHardKernels(t *testing.T) {
	r := knots(t, 40)
	r.launch("beyond", 4096, 0, "b")
	_, err := Run(t.Context(), r.Clone(), Options{Target: gpu})
	if err == nil || !strings.Contains(err.Error(), "outside") {
		t.Errorf("got %v", err)
	}
}

func TestSlotsThatDataPicksTakeFewSteps(t *testing.T) {
	r := record(t, hard)
	r.launch("deal", 256, 0, "x", "t")
	r.launch("pick", 256, 0, "x", "t", "y")
	r.buffer("t").NoInit = true
	o, _, steps := r.counted()
	o.launches(1)
	if len(o.Internalized) != 1 || o.ranOut() || steps > 40e6 {
		t.Errorf("%d steps, and %+v", steps, o.Report)
	}
}

func TestStepsGrowNoFasterThanTheGraph(t *testing.T) {
	for _, shape := range []string{"chain", "buffers", "apart", "sweeps", "rows", "scatter"} {
		_, _, few := shaped(t, shape, 100).counted()
		o, _, many := shaped(t, shape, 1000).counted()
		if many > 15*few || o.ranOut() {
			t.Errorf("%s: %d steps for 100 commands, and %d for 1,000, with %+v", shape, few, many, o.Remarks)
		}
	}
}

// branching returns a kernel with many branches, each made from a format that takes its number.
func branching(open, format, end string, count int) string {
	text := "kernel void choose(global const int *x, global int *y) { int i = get_global_id(0), v = x[i], r = 0; " + open
	for i := range count {
		text += fmt.Sprintf(format, i) + "\n"
	}
	return text + end + " y[i] = r; }"
}

// branches are kernels of any number of those.
var branches = map[string]func(count int) string{
	"switch": func(n int) string { return branching("switch (v) {", "case %d: r = v * %[1]d; break;", "}", n) },
	"default first": func(n int) string {
		return branching("switch (v) { default: r = 7; break;", "case %d: r = v * %[1]d; break;", "}", n)
	},
	"else if": func(n int) string { return branching("", "if (v < %d) r = v * %[1]d; else", "r = 1;", n) },
	"returns": func(n int) string { return branching("", "if (v == %d) { y[i] = v * %[1]d; return; }", "", n) },
}

func branched(t testing.TB, kind string, count int) *recorder {
	r := record(t, branches[kind](count))
	r.launch("choose", 4096, 0, "x", "t")
	r.launch("inc", 4096, 0, "t", "y")
	return r
}

func TestAKernelWithManyBranchesFuses(t *testing.T) {
	for kind := range branches {
		t.Run(kind, func(t *testing.T) {
			o, _, steps := branched(t, kind, 200).counted()
			o.launches(1)
			if len(o.Internalized) != 1 || steps > 100e6 {
				t.Errorf("%d steps, and %+v", steps, o.Report)
			}
		})
	}
}

func TestALoopWithAMovingSourceRunsOutOfSearch(t *testing.T) {
	const source = `kernel void diffuse(global const float *a, global float *b) { int i = get_global_id(0);
			b[i] = a[max(i - 1, 0)] * 0.25f + a[i] * 0.5f + a[min(i + 1, 1048575)] * 0.25f; }
		kernel void poke(global float *b, int t) { if (get_global_id(0) == t) b[t] += 1; }`
	loop := func(steps int) *recorder {
		r := record(t, source)
		for i := range steps {
			r.launch("diffuse", 1<<20, 0, fmt.Sprint("a", i%2), fmt.Sprint("a", 1-i%2))
			r.launch("poke", 1<<20, 0, fmt.Sprint("a", 1-i%2), i)
		}
		return r
	}
	if o, _, _ := loop(4).counted(); o.ranOut() || o.Launches > 4 {
		t.Errorf("a short loop gave %+v", o.Report)
	}
	long := loop(300)
	o, text, steps := long.counted()
	if !o.ranOut() || steps > 200e6 {
		t.Errorf("a long loop took %d steps, for %d launches", steps, o.Launches)
	}
	if _, other, more := long.counted(); other != text || more != steps {
		t.Errorf("a second run took %d steps for %d, or gave another plan", more, steps)
	}
}

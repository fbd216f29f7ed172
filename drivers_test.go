package fusec_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
	"github.com/fusec/fusec/passes/simplify"
)

// These tests are about what differs from driver to driver; make test-drivers runs them on more than one.

func TestSumsKeepTheirOrder(t *testing.T) {
	// Every term after the first is lost by rounding, unless some are added to each other first.
	const text = `kernel void sum(global const float *x, global float *y) {
		size_t i = get_global_id(0);
		float s = y[i];
		int j = 0;
		while (j < 500) s += x[j++];
		y[i] = s;
	}`
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		k := r.build(text).Kernels()[0]
		for _, local := range []int{1, 20} {
			r.run(r.record(fusec.Fill(r.x, 1, n), fusec.Fence(), fusec.Fill(r.y, 1<<24, n), fusec.Launch(k, fusec.Items(n).In(local), r.x, r.y)), mode, fusec.Strict())
			r.expect(r.y, func(float32) float32 { return 1 << 24 })
		}
	})
}

func TestOnlyLoopsThatAccumulateAreKeptFromTheVectorizer(t *testing.T) {
	r := newRig(t)
	for body, want := range map[string]int{
		"for (int i = 0; i < n; i++) y[i] += x[i];":                                     0,
		"int s = 0; for (int i = 0; i < n; i++) s += as_int(x[i]); y[0] = s;":           0,
		"float s = 1; for (int i = 0; i < n; i++) s *= x[i]; y[0] = s;":                 1,
		"for (int i = 0; i < n; i++) y[(int)x[i]] += 0.1f;":                             1,
		"for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) y[i] += x[j * n + i];": 1,
	} {
		k := r.build("kernel void k(global const float *x, global float *y, int n) {" + body + "}").Kernels()[0].IR()
		for has, want := range map[quirk.Quirk]int{quirk.ReordersSums: want, quirk.ScalarCalls: 0} {
			code := codegen.Generate(k, codegen.Options{Target: ir.Target{Quirks: []string{string(has)}}}).Source
			if strings.Count(code, "vectorize(disable)") != want {
				t.Errorf("%s: want %d such loops in\n%s", body, want, code)
			}
		}
	}
}

func TestADriverThatVectorizesNoCallInALoop(t *testing.T) {
	r, target := newRig(t), ir.Target{Quirks: []string{string(quirk.ScalarCalls)}}
	for value, want := range map[string]bool{"mad(x[i], a, a)": false, "x[i] * exp(a)": false, "exp(x[i] * a)": true} {
		k := r.build("kernel void k(global float *x, float a) { size_t i = get_global_id(0); x[i] = " + value + "; }").Kernels()[0].IR()
		k = simplify.Variables(k)
		code := codegen.Generate(k, codegen.Options{Target: target}).Source
		if cost.NeedsItems(k, target) != want || cost.NeedsItems(k, ir.Target{}) || strings.Contains(code, " mad(") {
			t.Errorf("%s: want no mad, and %t for whether it needs its work-items:\n%s", value, want, code)
		}
	}
}

func TestADriverWithNoPromisedFMAMayStillContract(t *testing.T) {
	k := newRig(t).kernel("axpb").IR()
	for _, strict := range []bool{false, true} {
		code := codegen.Generate(k, codegen.Options{Strict: strict}).Source
		if strings.Contains(code, "FP_CONTRACT ON") == strict || strings.Contains(code, "fma(") {
			t.Errorf("with strict %t:\n%s", strict, code)
		}
	}
}

func TestManyTablesFuseWithinTheDevicesLimit(t *testing.T) {
	r := newRig(t)
	const count = 12
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "constant %s t%d[3] = {%[2]d, %d, %d};\n", []string{"char", "float", "long", "short"}[i%4], i, 2*i, 3*i)
		fmt.Fprintf(&text, "kernel void k%d(global float *y) { y[get_global_id(0)] += t%[1]d[get_global_id(0) %% 3]; }\n", i)
	}
	var commands []fusec.Command
	for _, k := range r.build(text.String()).Kernels() {
		commands = append(commands, fusec.Launch(k, fusec.Items(n), r.y))
	}
	x := r.finalize(r.record(commands...), fusec.Fuse(fusec.Always))
	r.launches(x.Report(), 1)
	if got := strings.Count(x.Source(), "\nconstant "); got == 0 || int64(got) > r.device.Info().ConstantArgs {
		t.Errorf("%d tables in\n%s", got, x.Source())
	}
	r.submit(x)
	r.expect(r.y, func(i float32) float32 { return float32(count * (count - 1) / 2 * (int(i)%3 + 1)) })
}

func TestFreedMemoryLeavesTheListOfAKernelThatFollowsPointers(t *testing.T) {
	r := newRig(t)
	if !r.device.Info().SVM {
		r.fails(second(get(fusec.Alloc[float32](r.device, n, fusec.Shared()))(t).Address()), fusec.ErrInvalid, "has no address")
		return
	}
	follow := r.build(`kernel void follow(global const ulong *table, global float *y) {
		y[get_global_id(0)] = table[0] ? *(global const float *)table[0] : -1; }`).Kernels()[0]
	table := get(fusec.Alloc[uint64](r.device, 1))(t)
	x := r.finalize(r.record(fusec.Launch(follow, fusec.Items(n), table, r.y)))
	for _, value := range []float32{3, 4} {
		hidden := get(fusec.Alloc[float32](r.device, 1<<20, fusec.Shared()))(t)
		r.ok(hidden.Write(t.Context(), []float32{value}))
		r.ok(table.Write(t.Context(), []uint64{get(hidden.Address())(t)}))
		task, release := r.held()
		get(r.queue.Enqueue(task))(t)
		r.submit(x)
		before := r.device.Allocated()
		hidden.Free()
		if r.device.Allocated() != before {
			t.Fatal("the memory has gone from under a run that is held back")
		}
		release()
		r.expect(r.y, func(float32) float32 { return value })
		for r.device.Allocated() == before {
			runtime.Gosched()
		}

		r.ok(table.Write(t.Context(), []uint64{0}))
		r.submit(x)
		r.expect(r.y, func(float32) float32 { return -1 })
	}
}

func TestUnoptimizedReachesEveryBuild(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		x := r.finalize(r.pair(), mode, fusec.Unoptimized())
		r.submit(x)
		r.expect(r.y, sixTimesPlusOne)
		if text := string(get(x.Bundle())(r)); !strings.Contains(text, "-cl-opt-disable") {
			r.Error(text)
		}
	})
}

func TestSumsKeepTheirOrderOnlyWhereTheProgramStillBuilds(t *testing.T) {
	r := newRig(t)
	if !quirk.ReordersSums.Of(r.device.Info().Target) {
		t.Skip("the driver is given no pragma for that")
	}
	k := r.build(`kernel void k(global const float *x, global float *y) { y[get_global_id(0)] = __builtin_roundf(x[get_global_id(0)] + 0.5f); }`).Kernels()[0]
	r.run(r.record(fusec.Launch(k, fusec.Items(n), r.x, r.y)), fusec.Strict(), fusec.Fuse(fusec.Never))
	r.expect(r.y, func(i float32) float32 { return i + 1 })
}

func TestCasesThatADriverHasMiscompiled(t *testing.T) {
	runForced(t, "testdata/cases/rules/index-across-a-barrier.yaml", true, passes.Choice{Lanes: 2}, "reqd_work_group_size(16, 1, 1)")
}

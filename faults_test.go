package fusec_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/ir"
)

func remarked(report fusec.Report, code string) bool {
	return slices.ContainsFunc(report.Remarks, func(r ir.Remark) bool { return r.Code == code })
}

func TestANullPointerThatIsCertainlyUsedIsAnError(t *testing.T) {
	r := newRig(t)
	bodies := []struct {
		text  string
		fails bool
	}{
		{"y[i] = p[i];", true},
		{"p[i] = 1;", true},
		{"atomic_inc((global int *)p);", true},
		{"if (i == 599) y[i] = vload4(0, p).x;", true},
		{"y[i] = p[(int)y[i]];", true},
		{"for (int j = 0; j < 100; j++) y[i] += p[j];", true},
		{"if (!p) y[i] = p[i];", true},
		{"y[i] = (on ? y : p)[i];", true},
		{`printf("%f", p[i]);`, true},
		{"y[i] = p ? p[i] : 1;", false},
		{"y[i] = (p ? p : y)[i];", false},
		{"if (on) y[i] = p[i];", false},
		{"if (i >= 600) p[i] = 1;", false},
		{"if (y[i] < 0) p[i] = 1;", false},
		{"for (int j = 0; j < on; j++) y[i] += p[j];", false},
		{"for (int j = 0; j < (int)y[i] - 100; j++) p[j] = 1;", false},
	}
	var text strings.Builder
	for i, b := range bodies {
		fmt.Fprintf(&text, "kernel void k%d(global float *p, global float *y, int on) { size_t i = get_global_id(0); %s }\n", i, b.text)
	}
	program := r.build(text.String())
	for i, b := range bodies {
		c := fusec.Launch(get(program.Kernel(fmt.Sprint("k", i)))(t), fusec.Items(n), nil, r.y, 0)
		for _, err := range []error{
			second(r.record(c).Finalize(t.Context())), second(r.record(c).Finalize(t.Context(), fusec.Fuse(fusec.Never))),
			second(r.queue.Enqueue(c)), second(r.queue.Enqueue(c)),
		} {
			if b.fails {
				r.fails(err, fusec.ErrInvalid, fmt.Sprintf("k%d (faults_test.go:", i))
			} else if err != nil {
				t.Errorf("%s: %v", b.text, err)
			}
		}
	}
}

func TestAnUpdateThatBringsANullPointerIntoUseFails(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		k := r.build(`kernel void k(global float *p, global float *y, int on) { y[get_global_id(0)] = on ? p[get_global_id(0)] : 5; }`).Kernels()[0]
		p, on := fusec.NewDynamic(r.x), fusec.NewDynamic(1)
		x := r.finalize(r.record(fusec.Empty(), fusec.Launch(k, fusec.Items(n), p, r.y, on)), mode)
		fault, _ := errors.AsType[*ir.GraphError](x.Update(r.Context(), p.To(fusec.Ptr[float32]{})))
		if fault == nil || fault.Code != "null-pointer" || !slices.Equal(fault.Commands, []int{1}) {
			r.Errorf("got %#v", fault)
		}
		r.ok(x.Update(r.Context(), p.To(fusec.Ptr[float32]{}), on.To(0)))
		r.fails(x.Update(r.Context(), on.To(1)), fusec.ErrInvalid, "is given null")
		r.submit(x)
		r.expect(r.y, func(float32) float32 { return 5 })
	})
}

func TestAReadPastTheEndCanBeAllowed(t *testing.T) {
	r := newRig(t)
	k := r.build(`kernel void ahead(global const float *x, global float *y) {
		size_t i = get_global_id(0);
		y[i] = x[i] + (as_int(x[i + 1]) == 0x12345678);
	}`).Kernels()[0]
	g := r.record(r.axpb(r.x, r.t, 2, 0), r.axpb(r.t, r.t, 3, 1), fusec.Launch(k, fusec.Items(n), r.t, r.y))
	if report := r.run(g, fusec.AllowOutOfBounds()); report.Launches != 2 || len(report.Internalized) > 0 || !remarked(report, "out-of-bounds") {
		t.Errorf("got %+v", report)
	}
	r.expect(r.y, sixTimesPlusOne)
	r.fails(second(g.Finalize(t.Context())), fusec.ErrInvalid, "AllowOutOfBounds")
}

func TestALimitOfZeroRewritesNothing(t *testing.T) {
	r := newRig(t)
	k := r.build(`kernel void k(global float *y) { y[get_global_id(0)] = 1; barrier(CLK_GLOBAL_MEM_FENCE); y[get_global_id(0)]++; }`).Kernels()[0]
	g := r.record(fusec.Launch(k, fusec.Items(n), r.y))
	for limit, rewritten := range []bool{false, true} {
		if text := r.finalize(g, fusec.FuseLimit(limit)).Source(); strings.Contains(text, "kernel void") != rewritten {
			t.Errorf("with a limit of %d:\n%s", limit, text)
		}
	}
}

func TestModesAndBuffersPrintAsNames(t *testing.T) {
	r := newRig(t)
	if got := fmt.Sprint(fusec.Auto, fusec.Always, fusec.Never, r.run(r.pair()).Internalized); got != "auto always never [t]" {
		t.Error(got)
	}
}

// The drivers that have such work-groups are those of make test-drivers.
func TestNonUniformWorkGroups(t *testing.T) {
	const text = `kernel void last(global float *y) {
		local float sizes[64];
		sizes[get_local_id(0)] = get_local_size(0);
		barrier(CLK_LOCAL_MEM_FENCE);
		y[get_global_id(0) - get_global_offset(0)] = sizes[0];
	}
	kernel void twice(global float *y) { y[get_global_id(0)] *= 2; }`
	r := newRig(t)
	graph := func(options string) (*fusec.Graph, error) {
		program, g := get(r.device.Build(t.Context(), fusec.Source{Text: text, Options: options}))(t), r.device.NewGraph()
		last := fusec.Launch(get(program.Kernel("last"))(t), fusec.Range{Global: []int{n - 1}, Local: []int{64}, Offset: []int{5}}, r.y.Add(1))
		twice := fusec.Launch(get(program.Kernel("twice"))(t), fusec.Items(n).In(64), r.y)
		return g, errors.Join(second(g.Add(last)), second(g.Add(twice, g.Leaves()...)), second(g.Add(twice, g.Leaves()...)))
	}
	r.fails(second(graph("")), fusec.ErrInvalid, "64 does not divide")
	if !r.device.Info().NonUniform {
		r.fails(second(graph("")), fusec.ErrInvalid, "the device has no smaller")
		return
	}
	r.fails(second(graph("-cl-std=CL2.0 -cl-uniform-work-group-size")), fusec.ErrInvalid, "64 does not divide")
	want := func(i float32) float32 { return 4 * min(i*64, map[bool]float32{true: 64, false: 23}[i <= 576]) }
	g := get(graph("-cl-std=CL2.0"))(t)
	r.launches(r.run(g, fusec.Fuse(fusec.Never)), 3)
	r.expect(r.y, want)
	if report := r.run(g); report.Launches != 2 || !remarked(report, "non-uniform") {
		t.Errorf("got %+v", report)
	}
	r.expect(r.y, want)

	loaded, memory, err := r.device.LoadBundle(t.Context(), get(r.finalize(g).Bundle())(t))
	r.ok(err)
	r.submit(loaded)
	for _, y := range memory {
		r.expect(fusec.Cast[float32](y), want)
	}
}

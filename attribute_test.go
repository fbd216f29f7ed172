package fusec_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/devicetest"
)

const sizedSource = `enum { FOUR = 4 };
#define SIZED(n) __attribute__((intel_reqd_sub_group_size(n)))
SIZED(FOUR) kernel void sums(global const float *x, global float *y) { size_t i = get_global_id(0); y[i] = x[i] + sub_group_reduce_add(1); }
SIZED(8) kernel void wider(global const float *x, global float *y) { size_t i = get_global_id(0); y[i] = x[i] + get_sub_group_size(); }
SIZED(4) kernel void unread(global float *y) { __asm__ volatile(""); y[get_global_id(0)] = get_sub_group_size(); }
#define KERNEL(name, body) SIZED(4) kernel void name(global float *y) { body; y[get_global_id(0)] = get_sub_group_size(); }
KERNEL(by_macro, __asm__ volatile(""))
`

// This is apart, since a kernel that cannot be read is not wrapped if its program has local variables.
const withLocal = "KERNEL(with_local, local int l; l = 0; barrier(CLK_LOCAL_MEM_FENCE))"

func needSubGroupsOfFour(t *testing.T, d *fusec.Device) {
	if !slices.Contains(d.Info().Extensions, "cl_intel_required_subgroup_size") || !d.Info().CPU || !strings.Contains(d.Info().Platform, "Intel") {
		t.Skip("the device cannot be asked for sub-groups of 4")
	}
}

func TestCasesWithASubGroupSize(t *testing.T) {
	needSubGroupsOfFour(t, devicetest.Open(t))
	for _, name := range []string{"size", "offset"} {
		t.Run(name, func(t *testing.T) { runCase(t, "testdata/subgroups/"+name+".yaml", nil) })
	}
}

// sizedLaunch returns a function that launches the kernels above, or skips the test if the device has no such sub-groups.
func (r *rig) sizedLaunch(more string) func(name string, items int, args ...any) fusec.Command {
	needSubGroupsOfFour(r.T, r.device)
	program := get(r.device.Build(r.Context(), fusec.Source{Text: sizedSource + more, Options: "-cl-std=CL3.0"}))(r)
	return func(name string, items int, args ...any) fusec.Command {
		return fusec.Launch(get(program.Kernel(name))(r), fusec.Items(items).In(8), args...)
	}
}

func TestFusedCodeKeepsTheSubGroupSize(t *testing.T) {
	r := newRig(t)
	launch := r.sizedLaunch("")
	g := r.record(launch("sums", n, r.x, r.t), r.axpb(r.t, r.t, 2, 0), launch("wider", n, r.t, r.y))
	if report := r.run(g, fusec.Fuse(fusec.Always)); report.Launches != 2 || remark(report, "sub-groups") == "" {
		t.Errorf("got %+v", report)
	}
	r.expect(r.y, func(i float32) float32 { return 2*(i+4) + 8 })
}

func TestAnOffsetKeepsTheSubGroupSize(t *testing.T) {
	for _, c := range []struct {
		kernel, more, clang string
	}{{kernel: "sums"}, {kernel: "unread"}, {kernel: "by_macro"}, {kernel: "with_local", more: withLocal}, {kernel: "sums", clang: "no-such-clang"}} {
		t.Run(c.kernel+" "+c.clang, func(t *testing.T) {
			if c.clang != "" {
				t.Setenv("FUSEC_CLANG", c.clang)
			}
			r := newRig(t)
			args := []any{r.y.Add(8)}
			if c.kernel == "sums" {
				args = append(args, r.y.Add(8))
			}
			r.run(r.record(fusec.Fill(r.y, 0, n), r.sizedLaunch(c.more)(c.kernel, n-8, args...)), fusec.Fuse(fusec.Never))
			r.expect(r.y, func(i float32) float32 { return map[bool]float32{true: 4}[i >= 8] })
		})
	}
}

func TestAWrapperHasItsKernelsAttributes(t *testing.T) {
	const text = `#define KERNEL(name) __attribute__((acme_depth(2), vec_type_hint(float4), nonnull(1))) kernel void name
		KERNEL(k)(global float *y) { __asm__ volatile(""); y[get_global_id(0)] = 1; }`
	build := func(t *testing.T) (*fusec.Executable, error) {
		d := devicetest.Open(t)
		r := &rig{T: t, device: d, queue: get(d.NewQueue())(t), y: get(fusec.Alloc[float32](d, n))(t)}
		k := get(d.Build(t.Context(), fusec.Source{Text: text, Options: "-w"}))(t).Kernels()[0]
		return r.record(fusec.Launch(k, fusec.Items(8), r.y.Add(1))).Finalize(t.Context(), fusec.Fuse(fusec.Never))
	}
	bundle := string(get(get(build(t))(t).Bundle())(t))
	if want := "__attribute__((acme_depth(2))) __attribute__((vec_type_hint(float4))) __kernel void fusec_k("; !strings.Contains(bundle, want) {
		t.Errorf("no %s in\n%s", want, bundle)
	}
	// Without clang, what the macro makes is not known.
	t.Setenv("FUSEC_CLANG", "no-such-clang")
	if _, err := build(t); err == nil || !strings.Contains(err.Error(), "attributes") {
		t.Errorf("got %v", err)
	}
}

package fusec_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/fusec/fusec"
)

// strictPair finalizes two launches of the kernel k for a described device, and returns its report and its bundle's text.
func strictPair(t *testing.T, gpu bool, text string, opts ...fusec.Option) (fusec.Report, string) {
	info := newRig(t).device.Info()
	info.GPU, info.CPU = gpu, !gpu
	d := get(fusec.OpenDescribed([]fusec.DeviceInfo{info}, ""))(t)
	r := &rig{T: t, device: d, program: get(d.Build(t.Context(), fusec.Source{Text: text}))(t), queue: get(d.NewQueue())(t)}
	defer func() { r.ok(d.Close()) }()
	launch := fusec.Launch(r.kernel("k"), fusec.Items(n), get(fusec.Alloc[float32](d, 4*n))(t))
	x := get(r.record(launch, launch).Finalize(t.Context(), opts...))(t)
	var bundle struct{ Programs []struct{ Source string } }
	r.ok(json.Unmarshal(get(x.Bundle())(t), &bundle))
	return x.Report(), bundle.Programs[0].Source
}

func kernelWith(statement string) string {
	return "kernel void k(global float4 *p) { float4 v = p[get_global_id(0)]; " + statement + "; p[get_global_id(0)] = v; }"
}

func TestStrictSealsBuiltInsFusedAndUnfusedOnAGPU(t *testing.T) {
	text := kernelWith("float length = fabs(v.x); v = length - exp(v) + dot((float2){v.x, v.y}, v.zw)")
	for _, c := range []struct {
		name           string
		gpu            bool
		opts           []fusec.Option
		launches, want int
	}{
		{"fused", true, []fusec.Option{fusec.Strict()}, 1, 2},
		{"unfused", true, []fusec.Option{fusec.Strict(), fusec.Fuse(fusec.Never)}, 2, 2},
		{"not strict", true, nil, 1, 0},
		{"not strict, unfused", true, []fusec.Option{fusec.Fuse(fusec.Never)}, 2, 0},
		{"on a CPU", false, []fusec.Option{fusec.Strict()}, 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			report, source := strictPair(t, c.gpu, text, c.opts...)
			named := strings.Count(source, "#define exp(") + strings.Count(source, "#define dot(")
			if report.Launches != c.launches || named != c.want || strings.Count(source, "__VA_ARGS__") != c.want {
				t.Errorf("want %d launches and %d seals; got %+v\n%s", c.launches, c.want, report, source)
			}
		})
	}
}

func TestAProgramThatEscapesTheSealsRunsUnfused(t *testing.T) {
	for name, text := range map[string]string{
		"parentheses":  kernelWith("v += (exp)(v) + exp(v.wzyx)"),
		"times an int": kernelWith("v.x += (exp)(v.y) * (int)v.z"),
		"undefined":    "#undef exp\n" + kernelWith("v += exp(v)"),
		"tested for":   "#ifndef native_exp\n#define native_exp exp\n#endif\n" + kernelWith("v += native_exp(v)") + "\nkernel void other(global float *p) { *p = half_exp(*p); }",
		"redefined":    "#define exp(x) exp(-(x))\n" + kernelWith("v += exp(v)"),
		"overloaded":   kernelWith("v += exp(v)") + "\n__attribute__((overloadable)) float exp(float a, float b) { return a + b; }",
	} {
		t.Run(name, func(t *testing.T) {
			report, source := strictPair(t, true, text, fusec.Strict())
			if report.Launches != 2 || !strings.Contains(remark(report, "unreadable"), "needs a macro for exp") || strings.Contains(source, "__VA_ARGS__") {
				t.Errorf("%+v\n%s", report, source)
			}
		})
	}
	if report, _ := strictPair(t, true, "#define exp native_exp\n"+kernelWith("v += exp(v)"), fusec.Strict()); report.Launches != 1 {
		t.Errorf("a macro that stands for another built-in is no escape; got %+v", report)
	}
}

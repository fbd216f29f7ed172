package passes

import (
	"testing"

	"github.com/fusec/fusec/frontend"
)

func TestKernelsShareALaunchOnlyIfTheirSubGroupsStay(t *testing.T) {
	const text = inc + `#define SIZED(n) __attribute__((intel_reqd_sub_group_size(n)))
		#define KERNEL(name, value) kernel void name(global const float *a, global float *b) { size_t i = get_global_id(0); b[i] = value; }
		SIZED(8) KERNEL(sum8, sub_group_reduce_add(a[i]))
		SIZED(16) KERNEL(sum16, sub_group_reduce_add(a[i]))
		SIZED(16) KERNEL(plain16, a[i] * 2)
		KERNEL(unsized, sub_group_reduce_add(a[i]))
		KERNEL(group_sum, work_group_reduce_add(a[i]))
		KERNEL(flip, a[4095 - i])`
	program, err := frontend.Compile(t.Context(), frontend.Source{Text: text, Options: "-cl-std=CL2.0"})
	if err != nil {
		t.Fatal(err)
	}
	chain := func(names ...string) outcome {
		r := record(t, "")
		r.kernels = program.Kernels
		buffers := []string{"a", "t", "t2"}[:len(names)]
		for i, name := range names {
			r.launch(name, 4096, 64, buffers[i], append(buffers[1:], "b")[i])
		}
		return r.run(nil)
	}
	chain("inc", "sum8", "sum8").launches(1).has(1, "intel_reqd_sub_group_size(8)")
	chain("plain16", "flip").launches(1).has(1, "intel_reqd_sub_group_size(16)")
	chain("sum8", "sum16").launches(2, "sub-groups")
	chain("plain16", "sum8").launches(2, "sub-groups")
	chain("sum8", "inc", "sum16").launches(2, "sub-groups")
	chain("sum8", "group_sum").launches(2, "sub-groups")
	chain("unsized", "inc").launches(2, "sub-groups")
}

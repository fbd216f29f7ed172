package spirv_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/internal/spirv"
	"github.com/fusec/fusec/ir"
)

func lambdas(t testing.TB) []byte {
	return lo.Must(devicetest.SPIRV(t, devicetest.Lambdas, "-xir", "-O0"))
}

func TestSignatures(t *testing.T) {
	captures := lo.Must(spirv.Parse(lambdas(t))).Kernels[0].Params[1].Layout
	if want := (spirv.Layout{Size: 24, Align: 8, Fields: []spirv.Field{{Offset: 8, Scalar: "int"}}, Pointers: []int64{0, 16}}); !reflect.DeepEqual(captures, want) {
		t.Errorf("the struct is %+v, want %+v", captures, want)
	}
	k := lo.Must(spirv.Parse(lo.Must(devicetest.SPIRV(t,
		"__attribute__((reqd_work_group_size(8, 4, 1))) kernel void k(local int *l, constant int *c, float3 v, read_only image2d_t i) {}")))).Kernels[0]
	if p := k.Params; k.Required != [3]int64{8, 4, 1} || p[0].Space != ir.Local || p[1].Space != ir.Constant || p[2].Size != 16 || p[3].Object != "image2d_t" {
		t.Errorf("the kernel is %+v", k)
	}
}

func TestEveryCutThatLosesAKernelsCodeIsNoticed(t *testing.T) {
	whole := lambdas(t)
	for size := range whole {
		if m, err := spirv.Parse(whole[:size]); !errors.Is(err, spirv.ErrDamaged) && len(m.Kernels) > 0 {
			t.Errorf("%d of %d bytes pass for a module", size, len(whole))
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(lambdas(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := spirv.Parse(data)
		if err != nil {
			return
		}
		again, err := m.Specialize(nil)
		if err != nil || !reflect.DeepEqual(again.Kernels, m.Kernels) {
			t.Errorf("with no constant changed, the module has other kernels: %v", err)
		}
	})
}

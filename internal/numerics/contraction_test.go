package numerics_test

import (
	"slices"
	"testing"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/ir"
)

func read(t *testing.T, prelude, expression string) *ir.Kernel {
	p, err := frontend.Compile(t.Context(), frontend.Source{Name: "k.cl", Text: prelude + "kernel void k(global float *p) { *p = " + expression + "; }"})
	if err != nil {
		t.Fatal(err)
	}
	return p.Kernels[0].Code
}

func TestNeededSeals(t *testing.T) {
	for expression, want := range map[string]numerics.Seals{
		"fabs(sqrt(*p)) + max(*p, 1.0f)": nil,
		"log(exp(*p)) + exp(p[1])":       {"exp", "log"},
		"half_exp(*p)":                   {"exp", "half_exp", "native_exp"},
		"half_divide(*p, p[1])":          {"half_divide", "native_divide"},
	} {
		if got := numerics.NeededSeals(ir.Target{GPU: true}, read(t, "", expression)); !slices.Equal(got, want) {
			t.Errorf("%s needs %v, and got %v", expression, want, got)
		}
	}
}

func TestThePreludeKeepsToNVIDIAAndLeavesItsMacros(t *testing.T) {
	const nvidia = "#define __NV_CL_C_VERSION 120\n#define half_exp exp\n"
	prelude := numerics.Seals{"exp", "half_exp", "native_exp"}.Prelude()
	if numerics.Sealed(read(t, prelude, "exp(*p) + 1")) {
		t.Error("another driver's call is sealed")
	}
	k := read(t, nvidia+prelude, "half_exp(*p) + 1")
	if calls := numerics.NeededSeals(ir.Target{GPU: true}, k); !numerics.Sealed(k) || !slices.Equal(calls, numerics.Seals{"exp"}) {
		t.Errorf("want a sealed call of exp; got\n%s", k)
	}
}

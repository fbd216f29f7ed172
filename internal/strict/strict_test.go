package strict

import (
	"slices"
	"testing"

	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/ir"
)

func read(t *testing.T, prelude, expression string) *ir.Kernel {
	p, err := frontend.Compile(t.Context(), frontend.Source{Name: "k.cl", Text: prelude + "kernel void k(global float *p) { *p = " + expression + "; }"})
	if err != nil {
		t.Fatal(err)
	}
	return p.Kernels[0].Code
}

func TestNeeded(t *testing.T) {
	for expression, want := range map[string]Seals{
		"fabs(sqrt(*p)) + max(*p, 1.0f)": nil,
		"log(exp(*p)) + exp(p[1])":       {"exp", "log"},
		"half_exp(*p)":                   {"exp", "half_exp", "native_exp"},
		"half_divide(*p, p[1])":          {"half_divide", "native_divide"},
	} {
		if got := Needed(ir.Target{GPU: true}, read(t, "", expression)); !slices.Equal(got, want) {
			t.Errorf("%s needs %v, and got %v", expression, want, got)
		}
	}
}

func TestThePreludeKeepsToNVIDIAAndLeavesItsMacros(t *testing.T) {
	const nvidia = "#define __NV_CL_C_VERSION 120\n#define half_exp exp\n"
	prelude := Seals{"exp", "half_exp", "native_exp"}.Prelude()
	if Hold(read(t, prelude, "exp(*p) + 1")) {
		t.Error("another driver's call is sealed")
	}
	k := read(t, nvidia+prelude, "half_exp(*p) + 1")
	if calls := Needed(ir.Target{GPU: true}, k); !Hold(k) || !slices.Equal(calls, Seals{"exp"}) {
		t.Errorf("want a sealed call of exp; got\n%s", k)
	}
}

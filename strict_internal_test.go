package fusec

import (
	"testing"

	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/ir"
)

// PoCL has a macro for each of these built-ins, and NVIDIA for half_exp.
func TestADriversOwnMacroIsNoEscapeFromTheSeals(t *testing.T) {
	d, err := Open("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	p, err := d.Build(t.Context(), Source{Text: "kernel void k(global float *p) { *p = half_exp(*p) + exp((float2)(p[1], p[2])).y; }"})
	if err != nil {
		t.Fatal(err)
	}
	gpu := ir.Target{GPU: true}
	if seals := numerics.NeededSeals(gpu, p.kernels[0].code); len(seals) != 3 || !p.takes(t.Context(), gpu, seals) {
		t.Errorf("the program does not take the seals %v", seals)
	}
}

package fusec

import (
	"strings"
	"testing"

	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/runtime"
)

func TestGeneratedCodeThatCannotHaveItsWorkGroupRunsUnfused(t *testing.T) {
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	d, err := Open("")
	check(err)
	defer d.Close()
	p, err := d.Build(t.Context(), Source{Text: "kernel void inc(global int *x) { x[get_global_id(0)]++; }"})
	check(err)
	size := 2 * d.Info().MaxGroup
	x, err := Alloc[int32](d, int(size))
	check(err)
	g := d.NewGraph()
	for range 2 {
		_, err = g.Add(Launch(p.Kernels()[0], Items(int(size)), x), g.Leaves()...)
		check(err)
	}
	e, err := g.Finalize(t.Context(), AfterPasses(func(g *ir.Graph) error {
		if n := g.Nodes[0]; !n.Alone {
			n.Range.Global[0], n.Range.Local[0] = size, size
		}
		return nil
	}))
	check(err)
	if r := e.Report(); r.Launches != 2 || len(r.Remarks) == 0 || r.Remarks[0].Code != "rejected" {
		t.Errorf("got %+v", r)
	}
	// No driver here gives 1 for every kernel, so that is a true limit, but for NVIDIA's.
	if d.takesGroup(runtime.Limits{MaxGroup: 1}, 2) != strings.HasPrefix(d.Info().Platform, "NVIDIA") {
		t.Error("a kernel's own limit is not kept to")
	}
}

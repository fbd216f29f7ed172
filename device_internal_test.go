package fusec

import (
	"strings"
	"testing"

	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/ir"
)

// openForTest returns the default device, and a function that fails the test on an error.
func openForTest(t *testing.T) (*Device, func(error)) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	d, err := Open("")
	check(err)
	t.Cleanup(func() { check(d.Close()) })
	return d, check
}

func TestADeviceWithoutLongIsGivenNone(t *testing.T) {
	d, check := openForTest(t)
	d.exec.Context.Device.NoLong = true
	p, err := d.Build(t.Context(), Source{Text: "typedef int count; kernel void add(global int *x, count by) { x[get_global_id(0)] += by; }"})
	check(err)
	x, err := Alloc[int32](d, 3)
	check(err)
	g := d.NewGraph()
	for _, c := range []Command{Launch(p.Kernels()[0], Items(3), x, 5), Launch(p.Kernels()[0], Items(2), x.Add(1), Load(x))} {
		_, err = g.Add(c, g.Leaves()...)
		check(err)
	}
	e, err := g.Finalize(t.Context())
	check(err)
	for _, u := range e.engine.State().Plan.Programs {
		if u.Generated() || strings.Contains(u.Source, "long") {
			t.Error(u.Source)
		}
	}
	q, err := d.NewQueue()
	check(err)
	_, err = q.Submit(e)
	check(err)
	var got [3]int32
	check(x.Read(t.Context(), got[:]))
	if got != [3]int32{5, 10, 10} {
		t.Error(got)
	}
}

func TestGeneratedCodeThatCannotHaveItsWorkGroupRunsUnfused(t *testing.T) {
	d, check := openForTest(t)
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
}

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
	if seals := numerics.NeededSeals(gpu, p.inner.Code()...); len(seals) != 3 || !p.inner.Takes(t.Context(), gpu, seals) {
		t.Errorf("the program does not take the seals %v", seals)
	}
}

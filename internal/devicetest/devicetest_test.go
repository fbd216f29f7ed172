package devicetest

import (
	"strings"
	"testing"

	"github.com/fusec/fusec"
)

// TestRacyKernel only has to run; under Oclgrind, its race must be reported.
func TestRacyKernel(t *testing.T) {
	d := Open(t)
	program, err := d.Build(t.Context(), fusec.Source{Text: `kernel void k(global int *x) {
		local int tile[2]; tile[get_local_id(0)] = 1; x[get_global_id(0)] = tile[1 - get_local_id(0)]; }`})
	if err != nil {
		t.Fatal(err)
	}
	x, _ := fusec.Alloc[int32](d, 2)
	q, _ := d.NewQueue()
	if _, err := q.Enqueue(fusec.Launch(program.Kernels()[0], fusec.Items(2).In(2), x)); err != nil {
		t.Fatal(err)
	}
}

func TestOclgrindReportsRaces(t *testing.T) {
	if output, report, err := Oclgrind(t, "TestRacyKernel"); err != nil || !strings.Contains(report, "data race") {
		t.Errorf("got %v\n%s\n%s", err, output, report)
	}
}

package random

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"pgregory.net/rapid"

	"github.com/fusec/fusec/internal/devicetest"
)

// Random chains of stencils whose work-items each march through a column. In some, the trips depend on each other.

func TestRandomMarches(t *testing.T) {
	var total solverTally
	d, path := devicetest.Open(t), filepath.Join(t.TempDir(), "graph.yaml")
	draw(t, *seed, *chains, func(t *rapid.T) {
		s := &marchingStencil{&solver{t: t, dims: 2}}
		s.check(d, path, s.write(), &total)
	})
	fmt.Printf("%d chains of marching stencils: %d streamed; %d commands in %d launches; longest planning %.3f s of CPU; failed: %t\n",
		total.graphs, total.streamed, total.commands, total.launches, total.slowest.Seconds(), t.Failed())
	if 10*total.launches > 9*total.commands && total.graphs > 10 {
		t.Error("too few stencils fused for the run to show much")
	}
}

type marchingStencil struct{ *solver }

// start returns what a carried value is before the loop.
func (s *marchingStencil) start() string {
	return sample(s.solver, "start", "A(x, z)", "A(x, z)", "A(x, z - STEP)", "3", "B(z)")
}

// value returns what is stored in plane z.
func (s *marchingStencil) value(carried int) string {
	terms := []string{"A(x, z)"}
	for range s.between("taps", 1, 3) {
		terms = append(terms, fmt.Sprintf("A(clamp(x + %d, 0, W - 1), clamp(z + %d, 0, D - 1)) / 4", s.between("dx", -1, 1), s.between("dz", -2, 2)))
	}
	for i := range carried {
		terms = append(terms, fmt.Sprintf("r%d / 8", i))
	}
	return strings.Join(terms, " + ") + sample(s.solver, "own", "", "", "", "", "", "", " + B(z) / 2", " + B(z - STEP) / 2")
}

func (s *marchingStencil) kernel() {
	step, carried := sample(s.solver, "step", 1, 1, 1, -1, 2), s.between("carried", 0, 3)
	s.source("enum { W = %d, D = %d, STEP = %d, FIRST = %s, END = %s };", s.size[0], s.size[1], step, lo.Ternary(step > 0, "3", "D - 4"), lo.Ternary(step > 0, "D - 3", "2"))
	at := sample(s.solver, "layout", "(z) * W + (x)", "(z) * W + (x)", "(x) * D + (z)")
	s.source("#define A(x, z) a[%s]\n      #define B(z) b[%[1]s]", at)
	s.source("kernel void sweep(global const %s *a, global %[1]s *b) {", s.element)
	s.source("int x = get_global_id(0), z = FIRST; if (x >= W) return;")
	for i := range carried {
		s.source("%s r%d = %s;", s.element, i, s.start())
	}
	if sample(s.solver, "first plane", false, true) {
		s.source("B(z - STEP) = %s;", s.value(carried))
	}
	more := lo.Ternary(step > 0, "z < END", "z > END") + sample(s.solver, "ends", "", "", "", "", "", "", " && z != x + 9")
	loop := sample(s.solver, "loop", [2]string{"for (; %s; z += STEP) {", "}"}, [2]string{"do {", "z += STEP; } while (%s);"})
	s.source("%s%s", sample(s.solver, "columns", "", "", "if (x % 3 != 1) "), strings.ReplaceAll(loop[0], "%s", more))
	s.source("%sB(z) = %s;", sample(s.solver, "planes", "", "", "", "if (z % 4 != 2) "), s.value(carried))
	for i := range carried {
		s.source("r%d = %s;", i, lo.Ternary(i+1 < carried, fmt.Sprint("r", i+1), sample(s.solver, "next", "A(x, z + STEP)", "A(x, z + STEP)", "A(x, z) / 2 + z", "r0 / 2 + A(x, z)")))
	}
	s.source("%s", strings.ReplaceAll(loop[1], "%s", more))
	if sample(s.solver, "last plane", false, true) {
		s.source("B(z) = %s;", s.value(carried))
	}
	s.source("}")
}

func (s *marchingStencil) write() string {
	s.element, s.size = sample(s.solver, "element", "float", "float", "uint"), [3]int{s.between("width", 16, 50), s.between("depth", 80, 100), 1}
	s.printf("version: 1\nprograms:\n  - source: |\n")
	s.kernel()
	s.chain(s.extent(s.size[:1]), "")
	return s.text.String()
}

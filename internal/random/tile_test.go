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

// Random chains of stencils that their authors have tiled in local memory. Some have a flaw, which makes the tile differ from the grid.

func TestRandomTiles(t *testing.T) {
	var total solverTally
	d, path := devicetest.Open(t), filepath.Join(t.TempDir(), "graph.yaml")
	draw(t, *seed, *chains, func(t *rapid.T) {
		s := &tiledStencil{solver: &solver{t: t, dims: 2}}
		s.check(d, path, s.write(), &total)
	})
	fmt.Printf("%d chains of tiled stencils: %d lost a barrier, %d streamed; %d commands in %d launches; longest planning %.3f s of CPU; failed: %t\n",
		total.graphs, total.untiled, total.streamed, total.commands, total.launches, total.slowest.Seconds(), t.Failed())
	if 4*(total.untiled+1) < total.graphs {
		t.Error("too few stencils were untiled for the run to show much")
	}
}

type tiledStencil struct {
	*solver
	// group is the local size, and radius the width of the halo, along x and y.
	group, radius [2]int
	// overlaps is set if the halo has work-items of its own.
	overlaps bool
	edge     string
}

// cell returns the code for the grid's value at some place, which may be outside it.
func (s *tiledStencil) cell(x, y string) string {
	edge, flaw := s.edge, s.between("flaw", 0, 39)
	switch flaw {
	case 20:
		edge = "clamp"
	case 21:
		x += " + 1"
	case 22:
		return "b0"
	}
	return fmt.Sprintf("%s_at(a, %s, %s)%s", edge, x, y, lo.Ternary(flaw == 23, " + b0", ""))
}

// fill writes the code that fills t, whose element [RY][RX] is the cell x0, y0.
func (s *tiledStencil) fill() {
	way := lo.Ternary(s.overlaps, "own", sample(s.solver, "way", "turns", "loops", "ends", "first"))
	switch way {
	case "own":
		s.source("t[ly][lx] = %s;", s.cell("x", "y"))
	case "turns":
		s.source("for (int i = ly * GX + lx; i < TX * TY; i += GX * GY) t[i / TX][i %% TX] = %s;", s.cell("x0 + i % TX - RX", "y0 + i / TX - RY"))
	case "loops":
		s.source("for (int j = ly; j < TY; j += GY) for (int i = lx; i < TX; i += GX) t[j][i] = %s;", s.cell("x0 + i - RX", "y0 + j - RY"))
	default:
		// Along each axis a work-item fetches its own cell, and perhaps one before the tile and one after it.
		parts := func(id, axis string) [][2]string {
			after := [2]string{id + " >= G" + axis + " - R" + axis, "R" + axis}
			if way == "first" {
				after = [2]string{id + " < R" + axis, "G" + axis}
			}
			return [][2]string{{"1", "0"}, {id + " < R" + axis, "-R" + axis}, after}
		}
		for _, across := range parts("lx", "X") {
			for _, down := range parts("ly", "Y") {
				s.source("if (%s && %s) t[ly + RY + %s][lx + RX + %s] = %s;", across[0], down[0], down[1], across[1], s.cell("x + "+across[1], "y + "+down[1]))
			}
		}
	}
	if s.between("stored again", 0, 11) == 6 {
		s.source("barrier(CLK_LOCAL_MEM_FENCE); if (lx == 1) t[ly][lx + RX] = b0;")
	}
}

func (s *tiledStencil) kernel() {
	w, h, element := s.size[0], s.size[1], s.element
	s.source("enum { W = %d, H = %d, GX = %d, GY = %d, RX = %d, RY = %d };", w, h, s.group[0], s.group[1], s.radius[0], s.radius[1])
	rim := lo.Ternary(s.overlaps, 1, 0)
	s.source("enum { TX = GX + %d * RX, TY = GY + %[1]d * RY };", 2-2*rim)
	for _, edge := range [][2]string{
		{"clamp", "a[clamp(y, 0, H - 1) * W + clamp(x, 0, W - 1)]"},
		{"zero", "x >= 0 && x < W && y >= 0 && y < H ? a[y * W + x] : 0"},
		{"wrap", "a[(y + H) % H * W + (x + W) % W]"},
		{"mirror", "a[clamp((int)abs(y), 0, H - 1) * W + clamp(x < W ? x : 2 * W - 2 - x, 0, W - 1)]"},
		{"scaled", "3 * a[clamp(y, 0, H - 1) * W + clamp(x, 0, W - 1)] + x"},
	} {
		s.source("%s %s_at(global const %[1]s *a, int x, int y) { return %[3]s; }", element, edge[0], edge[1])
	}
	s.source("kernel void sweep(global const %s *a, global %[1]s *b, %[1]s b0) {", element)
	s.source("local %s t[TY][TX + %d];", element, sample(s.solver, "padding", 0, 0, 1))
	s.source("int lx = get_local_id(0), ly = get_local_id(1), x0 = get_group_id(0) * (TX - 2 * RX), y0 = get_group_id(1) * (TY - 2 * RY);")
	s.source("int x = x0 + lx - %d * RX, y = y0 + ly - %[1]d * RY, cx = x - x0 + RX, cy = y - y0 + RY;", rim)
	s.fill()
	s.source("barrier(CLK_LOCAL_MEM_FENCE);")
	border := sample(s.solver, "border", 0, 0, 1)
	s.source("if (cx < RX || cx >= TX - RX || cy < RY || cy >= TY - RY || x < %d || x >= W - %[1]d || y >= H) return;", border)
	terms := []string{sample(s.solver, "own term", "t[cy][cx]", "t[cy][cx]", "b[y * W + x]")}
	for range s.between("taps", 2, 5) {
		dx, dy := s.between("dx", -s.radius[0], s.radius[0]), s.between("dy", -s.radius[1], s.radius[1])
		column := sample(s.solver, "column", "cx + %d", "cx + %d", "cx + %d", "clamp(x + %d, 0, W - 1) - x0 + RX")
		terms = append(terms, fmt.Sprintf("t[cy + %d][%s] / %d", dy, fmt.Sprintf(column, dx), 2<<len(terms)))
	}
	s.source("b[y * W + x] = %s; }", strings.Join(terms, " + "))
}

func (s *tiledStencil) write() string {
	s.element, s.edge = sample(s.solver, "element", "float", "float", "uint", "uchar"), sample(s.solver, "edge", "clamp", "zero", "wrap", "mirror", "scaled")
	s.group = sample(s.solver, "group", [2]int{8, 8}, [2]int{16, 4}, [2]int{12, 6}, [2]int{32, 1})
	s.radius = [2]int{s.between("radius", 1, 2), min(s.between("radius", 0, 2), (s.group[1]-1)/2)}
	s.overlaps = s.between("overlaps", 0, 3) == 1
	var global []int
	for d, items := range s.group {
		cells := items - lo.Ternary(s.overlaps, 2*s.radius[d], 0)
		groups := s.between("groups", 3, 5)
		s.size[d], global = groups*cells-sample(s.solver, "overhang", 0, cells/2), append(global, groups*items)
	}
	s.printf("version: 1\nprograms:\n  - source: |\n")
	s.kernel()
	s.chain("global: "+list(global)+", local: "+list(s.group[:]), ", 5")
	return s.text.String()
}

// chain writes three grids, and some sweeps over a range, each from the grid that the one before has written.
func (s *solver) chain(extent, moreArgs string) {
	s.printf("buffers:\n")
	for i := range 3 {
		s.printf("  f%d: {type: %s, count: %d, init: random, internal: %t}\n", i, s.element, s.size[0]*s.size[1], i > 0 && sample(s, "internal", true, false))
	}
	s.printf("commands:\n")
	from := 0
	for range s.between("commands", 2, 6) {
		to := (from + sample(s, "to", 1, 2)) % 3
		s.printf("  - {kernel: sweep, %s, args: [f%d, f%d%s]}\n", extent, from, to, moreArgs)
		from = to
	}
}

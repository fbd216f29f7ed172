package random

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"pgregory.net/rapid"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/compare"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// Random solvers: time loops of stencils, halo kernels, sums and products, written as graph files.

type solverTally struct {
	graphs, streamed, scratch, tiled, untiled, commands, launches int
	slowest                                                       time.Duration
}

func TestRandomSolvers(t *testing.T) {
	var total solverTally
	for n := range uint64(*solverLibraries) {
		t.Run(fmt.Sprint("seed", *seed+n), func(t *testing.T) {
			d := devicetest.Open(t)
			w := gridWriter{Rand: rand.New(rand.NewPCG(*seed+n, 1)), dims: []int{2, 2, 3, 2, 1, 3, 2}[(*seed+n)%7]}
			w.element = oneOf(w.Rand, "float", "float", "float", "double", "uint", "uint", "uchar", "float2")
			if w.element == "double" && !slices.Contains(d.Info().Extensions, "cl_khr_fp64") {
				w.element = "float"
			}
			kernels, source := w.library(14)
			folder := t.TempDir()
			if err := os.WriteFile(filepath.Join(folder, "kernels.cl"), []byte(source+conditions), 0o600); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() {
				if t.Failed() {
					t.Log("kernels.cl:\n", source)
				}
			})
			draw(t, *seed+n, *solvers, func(t *rapid.T) {
				s := &solver{t: t, dims: w.dims, element: w.element, kernels: kernels}
				s.check(d, filepath.Join(folder, "graph.yaml"), s.write(), &total)
			})
		})
		fmt.Printf("%d solvers: %d streamed, %d with scratch memory, %d with tiled loops; %d commands in %d launches; longest planning %.3f s of CPU; failed: %t\n",
			total.graphs, total.streamed, total.scratch, total.tiled, total.commands, total.launches, total.slowest.Seconds(), t.Failed())
	}
	if 4*(total.streamed+2) < total.graphs { // a short run may miss by chance
		t.Error("too few solvers were streamed for the run to show much")
	}
}

func TestRandomSolversHaveNoRace(t *testing.T) {
	devicetest.UnderOclgrind(t, "TestRandomSolvers", fmt.Sprint("-seed=", *seed+1000), fmt.Sprint("-solver-libraries=", *solverLibraries), fmt.Sprint("-solvers=", *solvers))
}

type solver struct {
	t       *rapid.T
	dims    int
	element string
	kernels []gridKernel
	size    [3]int
	fields  []gridField
	text    strings.Builder
}

// A gridField is where a field is: its pitches, and its stride between cells.
type gridField struct {
	buffer              string
	start, w, h, stride int
}

func (f gridField) pointer() string { return fmt.Sprint(f.buffer, " + ", f.start) }

// between spreads rapid's draws, which favour small numbers, evenly. They still shrink to the least.
func (s *solver) between(name string, least, most int) int {
	const golden = 0x9e3779b97f4a7c15
	return least + int(rapid.Uint64().Draw(s.t, name)*golden>>32%uint64(most-least+1))
}

func sample[T any](s *solver, name string, from ...T) T { return from[s.between(name, 0, len(from)-1)] }

func (s *solver) printf(format string, args ...any) { fmt.Fprintf(&s.text, format, args...) }

func (s *solver) cells() int { return s.size[0] * s.size[1] * s.size[2] }

// buffers lays the fields out: each by itself and perhaps staggered, or several as planes or interleaved.
func (s *solver) buffers() {
	s.size = [3]int{1, 1, 1}
	for axis := range s.dims {
		most := [][]int{{900}, {70, 40}, {28, 20, 14}}[s.dims-1][axis]
		s.size[axis] = most - s.between("size", 0, most*2/3)
		s.size[axis] += sample(s, "rounding", 0, -s.size[axis]&3)
	}
	s.printf("buffers:\n  c: {type: %s, count: 64, init: random}\n", s.element)
	s.printf("  sums: {type: %s, count: 16, internal: true}\n  sum: {type: %[1]s, count: 1, internal: true}\n", s.element)
	for i, count := 0, s.between("fields", 2, 4); len(s.fields) < count; i++ {
		f, together := gridField{buffer: fmt.Sprint("f", i), w: s.size[0], h: s.size[1], stride: 1}, 1
		switch sample(s, "layout", "own", "own", "own", "own", "own", "staggered", "planes", "interleaved") {
		case "staggered":
			f.w++
		case "planes":
			together = 2
		case "interleaved":
			together, f.stride = 2, 2
		}
		plane := f.w * f.h * s.size[2]
		s.printf("  %s: {type: %s, count: %d, init: random, internal: %t}\n", f.buffer, s.element, together*plane, i > 0 && sample(s, "internal", false, true))
		for range together {
			s.fields = append(s.fields, f)
			f.start += lo.Ternary(f.stride == 1, plane, 1)
		}
	}
}

func (s *solver) commands(least, most int) {
	for range s.between("commands", least, most) {
		o := s.between("o", 0, len(s.fields)-1)
		other := func(name string) gridField { return s.fields[(o+s.between(name, 1, len(s.fields)-1))%len(s.fields)] }
		s.command(s.fields[o], other("a"), other("b"))
	}
}

func (s *solver) line(format string, args ...any) { s.printf("      - "+format+"\n", args...) }

func (s *solver) source(format string, args ...any) { s.printf("      "+format+"\n", args...) }

func (s *solver) command(o, a, b gridField) {
	args := ""
	for _, f := range []gridField{o, a, b} {
		args += fmt.Sprintf("%s, %d, %d, %d, ", f.pointer(), f.w, f.h, f.stride)
	}
	args += fmt.Sprintf("c, %d, %d, %d, %s", s.size[0], s.size[1], s.size[2], sample(s, "time", "0", "1", "step"))
	part := sample(s, "part", s.cells(), s.cells(), s.size[0], s.cells()/2)
	switch kind := s.between("kind", 0, 39); {
	case kind == 20 && o.stride == 1:
		s.line("{fill: %s, value: 1, count: %d}", o.pointer(), part)
	case kind == 21 && o.stride == 1 && a.stride == 1:
		s.line("{copy: %s, to: %s, count: %d}", a.pointer(), o.pointer(), part)
	case kind == 22:
		s.line("fence")
	case kind >= 23 && kind <= 25 && o.stride == a.stride && a.stride == b.stride:
		s.sum(o, a, b)
	case kind >= 26 && kind <= 29 && s.dims > 1:
		name := []string{"product", "all_pairs", "times_vector", "transposed_times_vector"}[kind-26]
		s.line("{kernel: %s, %s, args: [%s]}", name, s.extent([][]int{s.size[:2], s.size[:2], s.size[1:2], s.size[:1]}[kind-26]), args)
	default:
		k := sample(s, "kernel", s.kernels...)
		s.line("{kernel: %s, %s, args: [%s]}", k.name, s.rangeOf(k), args)
	}
}

// sum adds a product of two fields in two stages, makes a scalar of that, and uses it.
func (s *solver) sum(o, a, b gridField) {
	groups, items := s.between("groups", 1, 16), sample(s, "items", 8, 32)
	s.line("{kernel: partial, global: %d, local: %d, args: [sums, %s, %s, %d, %d]}", groups*items, items, a.pointer(), b.pointer(), s.cells(), a.stride)
	s.line("{kernel: total, global: %d, local: %[1]d, args: [sum, sums, %d]}", sample(s, "items", 8, 32), groups)
	s.line("{kernel: ratio, global: 1, args: [c, sum]}")
	s.line("{kernel: add_scaled, %s, args: [%s, %s, c, %d, %d]}", s.extent([]int{s.cells()}), o.pointer(), a.pointer(), s.cells(), a.stride)
}

func (s *solver) rangeOf(k gridKernel) string {
	global := slices.Clone(s.size[:s.dims])
	switch k.shape {
	case flat:
		global = []int{s.cells()}
	case inset:
		global = lo.Map(global, func(n, _ int) int { return max(n-2*k.border, 1) })
	case halved:
		global[0] = (global[0] + 1) / 2
	case coarse:
		global = lo.Map(global, func(n, _ int) int { return (n + 1) / 2 })
	case side:
		global = slices.Delete(slices.Clone(s.size[:]), k.axis, k.axis+1)
	case onePoint:
		return "global: 1"
	}
	if k.offset {
		return s.extent(global) + ", offset: " + list(slices.Repeat([]int{k.border}, s.dims))
	}
	return s.extent(global)
}

// extent pads a range to one of few local sizes, since a CPU's driver compiles a kernel anew for each.
func (s *solver) extent(global []int) string {
	local := [][]int{{16}, {8, 2}, {4, 2, 2}}[len(global)-1]
	return "global: " + list(lo.Map(global, func(n, d int) int { return (n + local[d] - 1) / local[d] * local[d] })) + ", local: " + list(local)
}

func list(numbers []int) string { return strings.ReplaceAll(fmt.Sprint(numbers), " ", ", ") }

func (s *solver) write() string {
	s.printf("version: 1\nprograms: [{file: kernels.cl}]\n")
	s.buffers()
	s.printf("  left: {type: int, count: 1, internal: true}\ncommands:\n")
	for range s.between("loops", 1, 2) {
		// A list may be indented as far as its key, so the steps of a loop on the device need no more indentation than others.
		onDevice := sample(s, "on the device", false, false, false, true)
		if onDevice {
			s.printf("- {fill: left, value: %d}\n- while: left\n  limit: 3\n  commands:\n  - {kernel: count_down, global: 1, args: [left]}\n", s.between("trips", 0, 3))
		}
		indent := lo.Ternary(onDevice, "  ", "")
		s.printf("%s- repeat: %d\n%[1]s  as: step\n%[1]s  commands:\n", indent, s.between("steps", 1, 5))
		s.commands(2, 4)
	}
	return s.text.String()
}

// options mostly forces tiles that are far smaller than the model would take, so that a small grid has several.
func (s *solver) options(d *fusec.Device) passes.Options {
	opts := passes.Options{Target: d.Info().Target, Mode: sample(s, "mode", passes.Always, passes.Always, passes.Auto)}
	if opts.Target.CPU && sample(s, "as on a GPU", true, false) {
		opts.Target = devicetest.AsGPU(d)
		opts.Target.CPU = true // PoCL's compiler fails on some barriers that are under a condition
	}
	stream := &opts.Choice.Stream
	stream.Steps, stream.Chunk = sample(s, "depth", 6, 2, 3, 4, 0), sample[int64](s, "chunk", 5, 1, 12, 0)
	deep := int64(s.dims / 3)
	if sample(s, "small tiles", true, true, true, false) {
		stream.Block = [2]int64{sample[int64](s, "tile", 16, 5, 40), 1 + deep*sample[int64](s, "rows", 3, 8)}
		if opts.Target.GPU {
			stream.Block = [2]int64{sample[int64](s, "block", 2, 1, 4), 1 + deep*sample[int64](s, "rows", 0, 1)}
			stream.Group = [2]int64{16 - 4*deep, 1 + 11*deep}
		}
	}
	opts.Choice.Panels = sample(s, "panels",
		cost.PanelShape{Items: 16, Adders: [2]int64{4, 4}, Block: [2]int64{4, 2}, Trips: 8, Unroll: 4},
		cost.PanelShape{Items: 32, Adders: [2]int64{8, 1}, Block: [2]int64{1, 1}, Trips: 16, Unroll: 4},
		cost.PanelShape{Items: 16, Adders: [2]int64{16, 1}, Block: [2]int64{1, 1}, Trips: 4, Unroll: 4}, cost.PanelShape{})
	return opts
}

func (s *solver) must(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *solver) check(d *fusec.Device, path, text string, total *solverTally) {
	ctx, opts := s.t.Context(), s.options(d)
	s.t.Logf("graph.yaml:\n%s\n%v, as on a GPU: %t, %+v", text, opts.Mode, opts.Target.GPU, opts.Choice)
	s.must(os.WriteFile(path, []byte(text), 0o600))
	file, err := graphfile.Load(ctx, d, path, graphfile.Options{})
	s.must(err)
	start := processorTime()
	opts.Observe = func(string, time.Duration, *ir.Graph) { total.slowest = max(total.slowest, processorTime()-start) }
	fused, report, err := devicetest.FinalizeWith(ctx, file.Graph, opts)
	if devicetest.Unsimulated(d, err) {
		s.t.Skip(err)
	}
	s.must(err)
	defer fused.Close()
	unfused, err := file.Graph.Finalize(ctx, fusec.Strict(), fusec.Fuse(fusec.Never))
	s.must(err)
	defer unfused.Close()
	q, err := d.NewQueue()
	s.must(err)
	defer q.Close()
	result, err := compare.Runs(ctx, file, q, fused, unfused)
	s.must(err)
	if result.First != nil {
		s.t.Fatal(result.First)
	}
	for _, r := range append(report.Remarks, fused.Report().Remarks...) {
		if r.Warning || r.Code == "rejected" || r.Code == "local-race" {
			s.t.Fatal(r.Message)
		}
	}
	total.add(report, fused)
}

func (total *solverTally) add(report passes.Report, fused *fusec.Executable) {
	total.graphs, total.commands, total.launches = total.graphs+1, total.commands+report.Commands, total.launches+report.Launches
	count := func(n *int, has bool) { *n += lo.Ternary(has, 1, 0) }
	count(&total.streamed, strings.Contains(fused.Source(), "stream_"))
	count(&total.tiled, strings.Contains(fused.Source(), "panel"))
	count(&total.untiled, report.BarriersRemoved > 0)
	count(&total.scratch, slices.ContainsFunc(fused.IR().Buffers, func(b *ir.Buffer) bool { return b.Temporary }))
}

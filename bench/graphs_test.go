package bench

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

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/internal/measure"
)

// What loops, changing sizes and several queues gain.

// medians times some functions in turn.
func medians(rounds int, all ...func()) []float64 {
	times := make([][]float64, len(all))
	for round := -2; round < rounds; round++ {
		for i, f := range all {
			start := time.Now()
			f()
			if round >= 0 {
				times[i] = append(times[i], float64(time.Since(start))/1e3)
			}
		}
	}
	return lo.Map(times, func(list []float64, _ int) float64 { return slices.Sorted(slices.Values(list))[len(list)/2] })
}

// BenchmarkWhile compares conjugate gradients as a loop on the device with a loop on the host around one fused iteration, and with
// the same iterations written out.
func BenchmarkWhile(b *testing.B) {
	for _, trips := range []int{20, 200} {
		b.Run(fmt.Sprint(trips), func(b *testing.B) {
			d, ctx := devicetest.Open(b), b.Context()
			q := must(d.NewQueue())
			load := func(path string) (*graphfile.File, func()) {
				file := must(graphfile.Load(ctx, d, path, graphfile.Options{Set: map[string]string{"side": "128", "iterations": fmt.Sprint(trips)}}))
				must(0, file.Initialize(ctx))
				x := must(file.Graph.Finalize(ctx))
				return file, func() { must(measure.Batch(ctx, q, x, 1)) }
			}
			_, onDevice := load("solvers/converge.yaml")
			_, writtenOut := load("solvers/poisson.yaml")
			file, iteration := load(oneIteration(b))
			left, value := fusec.Cast[int32](lo.LastOrEmpty(file.Buffers).Memory), make([]int32, 1)
			onHost := func() {
				for range trips {
					iteration()
					must(0, left.Read(ctx, value))
				}
			}
			for b.Loop() {
				t := medians(31, onDevice, onHost, writtenOut)
				b.ReportMetric(t[0], "µs")
				b.ReportMetric(t[1]/t[0], "host-loop/this")
				b.ReportMetric(t[0]/t[2], "this/written-out")
			}
		})
	}
}

// oneIteration writes the body of the loop in converge.yaml as a graph, with the memory that outlasts it not internal.
func oneIteration(b *testing.B) string {
	text := string(must(os.ReadFile("solvers/converge.yaml")))
	start, _, _ := strings.Cut(text, "\ncommands:")
	_, body, _ := strings.Cut(text, "    commands:")
	start = strings.NewReplacer(
		"algebra.cl", must(filepath.Abs("solvers/algebra.cl")), "r: {type: double, count: n, internal: true}", "r: {type: double, count: n, init: random}",
		"p: {type: double, count: n, internal: true}", "p: {type: double, count: n, init: random}", "int, count: 1, internal: true", "int, count: 1",
	).Replace(start)
	path := filepath.Join(b.TempDir(), "iteration.yaml")
	must(0, os.WriteFile(path, []byte(start+"\ncommands:"+body), 0o600))
	return path
}

// BenchmarkSizes has the time of an update to a new size, and that of a run over that of a plan made for its size.
func BenchmarkSizes(b *testing.B) {
	for _, c := range []struct {
		name  string
		sizes []string
		at    [][]int // the first is the largest
	}{
		{"chain", []string{"n"}, [][]int{{1 << 24}, {10_000_019}, {1 << 20}, {100_003}}},
		{"softmax", []string{"rows", "cols"}, [][]int{{4096, 4096}, {4000, 4096}, {4096, 3001}, {4096, 1100}, {4096, 1024}, {4096, 300}, {4096, 100}}},
	} {
		d, ctx := devicetest.Open(b), b.Context()
		load := func(values []int, sizes []string) (*graphfile.File, *fusec.Executable) {
			set := lo.SliceToMap(lo.Range(len(values)), func(i int) (string, string) { return c.sizes[i], fmt.Sprint(values[i]) })
			file := must(graphfile.Load(ctx, d, "workloads/"+c.name+".yaml", graphfile.Options{Set: set, Sizes: sizes}))
			must(0, file.Initialize(ctx))
			return file, must(file.Graph.Finalize(ctx))
		}
		file, x := load(c.at[0], c.sizes)
		resize := func(values []int) {
			must(0, x.Update(ctx, lo.Map(values, func(v, i int) fusec.Change { return file.Sizes[c.sizes[i]].To(v) })...))
		}
		for _, values := range c.at[1:] {
			b.Run(fmt.Sprint(c.name, values), func(b *testing.B) {
				own, exact := load(values, nil)
				for b.Loop() {
					update := medians(1001, func() { resize(append([]int{values[0] - rand.IntN(1000)}, values[1:]...)) })
					resize(values)
					t := must(measure.Medians(ctx, must(d.NewQueue()), x, exact))
					b.ReportMetric(update[0], "update-µs")
					b.ReportMetric(float64(t[0])/float64(t[1]), "run/exact")
				}
				for _, buffer := range own.Buffers {
					buffer.Memory.Free()
				}
			})
		}
	}
}

// spin has an unknown attribute, which keeps it from fusing. A printf would too, but a driver may run such kernels one at a time.
const spin = `__attribute__((kept_apart)) kernel void spin(global float *x, int trips) {
	float v = x[get_global_id(0)];
	for (int i = 0; i < trips; i++) v = v * 0.999f + 1;
	x[get_global_id(0)] = v;
}`

// BenchmarkOverlap has the time of four independent branches, each of a work-group for an eighth of the compute units, over
// that of the same launches in a row. Those are left unfused, or their needless edges would go.
func BenchmarkOverlap(b *testing.B) {
	d, ctx := devicetest.Open(b), b.Context()
	k := must(d.Build(ctx, fusec.Source{Text: spin})).Kernels()[0]
	for _, group := range []int{64, 1024} {
		b.Run(fmt.Sprint(group), func(b *testing.B) {
			apart, inARow, items := d.NewGraph(), d.NewGraph(), group*max(int(d.Info().ComputeUnits)/8, 1)
			for range 4 {
				c := fusec.Launch(k, fusec.Items(items).In(group), must(fusec.Alloc[float32](d, items)), 50_000)
				must(apart.Add(c, must(apart.Add(c))))
				must(inARow.Add(c, must(inARow.Add(c, inARow.Leaves()...))))
			}
			x := must(apart.Finalize(ctx))
			if r := x.Report(); r.Launches != r.Commands {
				b.Fatalf("%d commands became %d launches", r.Commands, r.Launches)
			}
			for b.Loop() {
				t := must(measure.Medians(ctx, must(d.NewQueue()), x, must(inARow.Finalize(ctx, fusec.Fuse(fusec.Never)))))
				b.ReportMetric(float64(t[0])/float64(t[1]), "apart/in-a-row")
				b.ReportMetric(float64(t[1])/1e3, "in-a-row-µs")
			}
		})
	}
}

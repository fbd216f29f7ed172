package passes

import (
	"encoding/binary"
	"fmt"
	"math"
	"testing"

	"github.com/fusec/fusec/ir"
)

const stepped = `kernel void step(global const float *a, global float *b, float t) { b[get_global_id(0)] = a[get_global_id(0)] * t; }
	kernel void smooth(global const float *a, global float *b, float t) {
		int i = get_global_id(0); b[i] = (a[max(i - 1, 0)] + a[min(i + 1, (int)get_global_size(0) - 1)]) * t; }
	kernel void row(global const float *a, global float *b, int t) { int i = get_global_id(0); b[t * 256 + i] = a[t * 256 + 255 - i] + b[t * 256 + i]; }
	kernel void scatter(global const int *to, global float *b, int t) { b[to[t] + get_global_id(0)] += 1; }`

// shapes are graphs of any number of nodes.
var shapes = map[string]func(r *recorder, i int){
	"chain": func(r *recorder, i int) { r.launch("inc", 1<<20, 0, fmt.Sprint("a", i%2), fmt.Sprint("a", 1-i%2)) },
	"buffers": func(r *recorder, i int) {
		r.launch("inc", 1<<20, 0, fmt.Sprint("t", i), fmt.Sprint("ta"[min(i%50/49, 1):][:1], i+1))
	},
	"apart":  func(r *recorder, i int) { r.launch("inc", 1<<10, 0, fmt.Sprint("a", i), fmt.Sprint("b", i)) },
	"steps":  func(r *recorder, i int) { r.stepBy("step", i) },
	"sweeps": func(r *recorder, i int) { r.stepBy("smooth", i) },
	"rows":   func(r *recorder, i int) { r.launch("row", 256, 0, "a", "b", i) },
	"fenced rows": func(r *recorder, i int) {
		r.launch("row", 256, 0, "a", "t", i)
		r.launch("row", 256, 0, "a", "t", i)
		r.fence()
	},
	"fenced steps": func(r *recorder, i int) { r.stepBy("step", i); r.fence() },
	"scatter":      func(r *recorder, i int) { r.launch("scatter", 256, 0, "a", "b", i) },
}

func (r *recorder) stepBy(kernel string, i int) {
	r.launch(kernel, 1<<20, 0, fmt.Sprint("a", i%2), fmt.Sprint("a", 1-i%2), 0)
	r.Nodes[len(r.Nodes)-1].Args[2] = ir.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(i)))}
}

func (r *recorder) fence() {
	r.Nodes = append(r.Nodes, &ir.Node{Kind: ir.FenceNode, After: []*ir.Node{r.Nodes[len(r.Nodes)-1]}})
}

func shaped(t testing.TB, shape string, nodes int) *recorder {
	r := record(t, stepped)
	for i := range nodes {
		shapes[shape](r, i)
	}
	return r
}

// BenchmarkPasses times the passes alone.
func BenchmarkPasses(b *testing.B) {
	for _, shape := range []string{"chain", "buffers", "apart", "steps", "sweeps", "rows", "scatter"} {
		for _, nodes := range []int{1000, 10000} {
			b.Run(fmt.Sprint(shape, "/", nodes), func(b *testing.B) {
				r := shaped(b, shape, nodes)
				for b.Loop() {
					if _, err := Run(b.Context(), r.Clone(), Options{Target: gpu}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestALongLoopHasNoMoreProgramsThanAShortOne(t *testing.T) {
	for _, shape := range []string{"chain", "steps", "sweeps", "fenced rows", "fenced steps"} {
		for _, mode := range []Mode{Auto, Always} {
			programs := func(steps int) int { return shaped(t, shape, steps).run(func(o *Options) { o.Mode = mode }).programs }
			if few, many := programs(5), programs(500); many > few+1 { // the last launch may have fewer steps
				t.Errorf("%s, mode %d: %d programs for 5 steps, and %d for 500", shape, mode, few, many)
			}
		}
	}
}

// BenchmarkBranches times reading a kernel with many branches, and the passes on it.
func BenchmarkBranches(b *testing.B) {
	for kind, count := range map[string]int{"switch": 2500, "else if": 1000, "returns": 1000} {
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				branched(b, kind, count).run(nil)
			}
		})
	}
}

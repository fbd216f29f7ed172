package passes

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// These test which loads a stream or a tile does, and how early.

const inside = `#define INSIDE int x = get_global_id(0), y = get_global_id(1), i = y * 1024 + x; \
	if (x == 0 || y == 0 || x == 1023 || y == 1023) return;
`

// sweep adds a launch over a square grid.
func (r *recorder) sweep(name string, args ...any) {
	r.launch(name, 1, 0, args...)
	r.Nodes[len(r.Nodes)-1].Range = ir.Range{Dims: 2, Global: [3]int64{1024, 1024, 1}}
}

// launched returns the nodes that the passes leave.
func (r *recorder) launched(choice Choice) (nodes []*ir.Node) {
	r.run(func(o *Options) {
		o.Choice = choice
		o.Observe = func(_ string, _ time.Duration, g *ir.Graph) { nodes = g.Nodes }
	})
	return slices.DeleteFunc(slices.Clone(nodes), func(n *ir.Node) bool { return !n.Launches() })
}

// story returns a letter for each load from the buffers whose names start with one of some letters, with { for each loop,
// | for each barrier, and / for each division.
func story(k *ir.Kernel, letters string) (text string) {
	for v := range ir.Walk(k.Body) {
		switch {
		case traits.IsLoop(v):
			text += "{"
		case traits.IsBarrier(v):
			text += "|"
		case v.Op == ir.OpFDiv:
			text += "/"
		case v.Op == ir.OpLoad && v.Space() == ir.Global && strings.Contains(letters, v.Mem.Name[:1]):
			text += v.Mem.Name[:1]
		}
	}
	return text
}

func TestAStreamLooksTablesUpBeforeItsRows(t *testing.T) {
	for divisor, want := range map[string]string{
		"c[x]":                          "c{a|//",
		"c[a[i] > 0 ? x - 1 : x]":       "cc{a|//",
		"c[y]":                          "{cca|//",
		"c[x + y]":                      "{a|c/c/",
		"c[(int)a[i] & 255]":            "{a|c/c/",
		"c[x == 7 ? (int)a[i] & 1 : y]": "{a|c/c/",
		// Without its guard, this would not be aligned.
		"(x % 2 ? 1 : *(global const double *)((global const int *)c + x))": "{a|c/c/",
	} {
		r := record(t, inside+`kernel void step(global const double *a, global double *b, global const double *c) {
			INSIDE b[i] = (a[i - 1] + a[i + 1024]) / `+divisor+`; }`)
		r.sweep("step", "a", "t", "c")
		r.sweep("step", "t", "b", "c")
		nodes := r.launched(Choice{Depth: -1, Stream: cost.StreamChoice{Steps: 2, Block: [2]int64{1, 1}}})
		if got := story(nodes[0].Kernel, "ac"); len(nodes) != 1 || got != want {
			t.Errorf("%s: %d launches, of which the first is %s; want %s", divisor, len(nodes), got, want)
		}
	}
}

func TestATileLoadsBeforeItDividesDoubles(t *testing.T) {
	// The border's one cell comes first. The three rows of the tile need four of a. What the kernel stores to stays in order.
	for element, want := range map[string]string{"double": "aa/baaaa/b/b/b", "float": "aa/baa/ba/ba/b"} {
		r := record(t, inside+`kernel void ratio(global const `+element+` *a, global `+element+` *b) { INSIDE b[i] += a[i] / a[i + 1024]; }`)
		r.sweep("ratio", "a", "b")
		if got := story(r.launched(Choice{Lanes: 1, Rows: 3})[0].Kernel, "ab"); got != want {
			t.Errorf("%s: got %s, want %s", element, got, want)
		}
	}
}

func TestOnlyALiveBorderIsCopiedToATwin(t *testing.T) {
	for guard, want := range map[string]int64{"true": 4 * 1023, "x != y": 1 << 20} {
		r := record(t, inside+`kernel void start(global float *u) { INSIDE if (`+guard+`) u[i] = x; }
			kernel void blur(global const float *a, global float *b) { INSIDE b[i] = a[i - 1] + a[i + 1024]; }`)
		r.sweep("start", "u")
		r.sweep("blur", "u", "t")
		r.sweep("blur", "t", "u")
		for _, b := range r.Buffers {
			b.Size = 4 << 20
		}
		alone := pass.Group{Commands: []int{0}, Choice: Choice{Depth: -1, Stream: cost.StreamChoice{Steps: -1}}}
		var copied int64
		r.run(func(o *Options) {
			o.Choice, o.Groups = Choice{Depth: -1, Stream: cost.StreamChoice{Steps: 2}}, []pass.Group{alone}
			o.Observe = func(name string, _ time.Duration, g *ir.Graph) {
				if name == "stream" && strings.HasPrefix(g.Nodes[0].Label, "a copy of u") {
					copied = g.Nodes[0].Range.Items()
				}
			}
		})
		if copied != want {
			t.Errorf("where the interior is written if %s, %d words are copied; want %d", guard, copied, want)
		}
	}
}

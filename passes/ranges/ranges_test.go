package ranges_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
)

var (
	chain = script{"n", "x y out t=n u=n", `
		mul up(n) 256 x y t n
		add up(n) 256 t x u n
		mul up(n) 256 u y t n
		add up(n) 256 t x out n`}
	softmax = script{"rows cols", "x out peak=rows e=rows*cols total=rows", `
		row_max rows*256 256 x peak cols
		shifted_exp up(cols);rows 256;1 x peak e cols
		row_sum rows*256 256 e total cols
		divide_rows up(cols);rows 256;1 e total out cols`}
	rmsnorm = script{"rows cols", "x residual weight out sum=rows*cols scale=rows", `
		add up(rows*cols) 256 x residual sum rows*cols
		row_inverse_rms rows*256 256 sum scale cols 0.001
		scale_rows_and_columns up(cols);rows 256;1 sum scale weight out cols`}
	dot = script{"n", "x r ones norm sums=min(up(n)/256,128)", `
		axpby up(n) 256 0.5 x 1.0 r n
		partial_dot min(up(n)/256,128)*256 256 r r sums local n
		partial_dot 256 256 sums ones norm local min(up(n)/256,128)`}

	lines = [][]int64{{1000}, {1}, {3}, {255}, {256}, {257}, {4099}, {32512}, {32513}, {32769}, {100003}, {room - 1}, {room}}
	grids = [][]int64{{7, 1000}, {3, 257}, {64, 1024}, {1, 1}, {300, 3}, {5, 256}, {2, 1025}, {32, 4096}, {1, 4097}, {16, 8192}, {9, 129}, {room, 1}}
)

// room is the elements of the buffers that the user sees.
const room = 1 << 17

var cases = []struct {
	name string
	script
	at [][]int64
	// launches is the most that a plan may have.
	launches int
}{
	{"chain", chain, append(lines, []int64{0}), 1},
	{"softmax", softmax, grids[:len(grids)-1], 1},
	{"rmsnorm", rmsnorm, grids[:len(grids)-1], 1},
	{"dot", dot, lines, 3},
	{"fixed groups", script{"n", "x r sums", "axpby up(n) 256 0.5 x 1.0 r n\npartial_dot 2048 256 r r sums local n"}, lines, 2},
	{"normalize", script{"n", "x ones out sums=16 norm=1", `
		partial_dot 4096 256 x x sums local n
		partial_dot 256 256 sums ones norm local 16
		scale_by_first up(n) 256 x norm out n`}, lines, 3},
	{"no guards", script{"n", "x out t=n", "twice n - x t\ntwice n - t out"}, lines, 1},
	{"transfers", script{"n", "x out t=n u=n", "fill n t\ncopy n u x\nadd up(n) 256 t u out n\nfill n/2+1 x"}, lines, 1},
	{"lone copy", script{"n", "x out", "copy n out x"}, lines, 1},
	{"two lengths", script{"n m", "x y out", "twice n - x y\nadd up(m) 256 x y out m"}, [][]int64{{10, 20}, {5000, 77}, {1, 9001}, {room, room}}, 1},
	{"reverse", script{"n", "x out t=n", "twice n - x t\nreverse n - t out"}, lines, 2},
	{"neighbour", script{"n", "x y t=n", "twice n - x t\nnext up(n) 256 t y n\nnext up(n) 256 y x n"}, lines, 3},
	{"strided", script{"n", "x out t=n", "strided 1024 256 x t n\nadd up(n) 256 t x out n"}, lines, 1},
	{"gather", script{"n", "x out t=n", "twice n - x t\ngather up(n) 256 t out n"}, lines, 2},
	{"blur", script{"h w", "x out t=w*h", "blur up(w);h 256;1 x t w h\nblur up(w);h 256;1 t out w h"}, grids, 2},
	{"transpose", script{"h w", "x out t=w*h", "twice w*h - x t\ntranspose w;h - t out w h"}, grids[:9], 2},
	{"bias", script{"rows cols", "x b out t=rows*cols", "add_bias up(rows*cols) 256 x b t rows*cols cols\ncopy rows*cols out t"}, grids, 1},
	{"matvec", script{"rows cols", "a x out t=rows", "matvec up(rows) 256 a x t rows cols\ntwice rows - t out"}, grids, 1},
	{"from source", script{"n", "x out t=n u=n", "twice n - x t\nnoisy up(n) 256 t u n\ntwice n - u out"}, lines, 3},
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("make test-slow runs it")
	}
}

func TestSameBits(t *testing.T) {
	for _, c := range lo.Ternary(testing.Short(), cases[:2], cases) {
		for _, gpu := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/gpu=%t", c.name, gpu), func(t *testing.T) {
				b := newBench(t, c.script, gpu, room)
				b.least, b.most = make([]int64, len(c.at[0])), make([]int64, len(c.at[0]))
				for i := range b.least {
					b.least[i], b.most[i] = min(c.at[len(c.at)-1][i], 1), 3
				}
				for _, values := range c.at {
					p, err := b.plan(values...)
					if err != nil {
						t.Fatalf("at %v: %v", values, err)
					}
					if p.report.Launches > c.launches {
						t.Errorf("at %v there are %d launches", values, p.report.Launches)
					}
					b.compare(p, values)
				}
				t.Log(len(b.plans), "plans, the last with", b.plans[len(b.plans)-1].report.Launches, "launches")
			})
		}
	}
}

// Here the sizes fill the buffers, so that a load of one element too many is outside them.
func TestFullBuffers(t *testing.T) {
	skipIfShort(t)
	const room = 3 * 347
	for _, c := range cases {
		for _, gpu := range []bool{false, true} {
			b, values := newBench(t, c.script, gpu, room), []int64{room}
			if len(c.at[0]) == 2 {
				values = []int64{3, 347}
			}
			b.compare(must(b.plan(values...)), values)
		}
	}
}

func TestUnderOclgrind(t *testing.T) {
	skipIfShort(t)
	devicetest.UnderOclgrind(t, "TestFullBuffers")
}

func TestFewPlans(t *testing.T) {
	for _, c := range []struct {
		script
		most  []int64
		plans int
	}{{chain, []int64{1 << 22}, 1}, {dot, []int64{1 << 22}, 2}, {softmax, []int64{512, 8192}, 4}, {rmsnorm, []int64{512, 8192}, 4}} {
		b, random := newBench(t, c.script, true, 1<<22), rand.New(rand.NewPCG(1, 2))
		for range 1000 {
			values := make([]int64, len(c.most))
			for i, most := range c.most {
				values[i] = 1 + random.Int64N(most>>random.IntN(8))
			}
			must(b.plan(values...))
		}
		if len(b.plans) > c.plans {
			t.Errorf("%d plans for%s", len(b.plans), c.commands)
		}
	}
}

func (p *ranged) code(target ir.Target) (text string) {
	for _, n := range p.graph.Nodes {
		if n.Kernel != nil && n.Kernel.Program == 0 {
			text += codegen.Generate(n.Kernel, codegen.Options{Target: target, Local: n.Range.Local}).Source
		}
	}
	return text
}

func TestWideAccesses(t *testing.T) {
	for _, c := range []struct {
		script
		at   []int64
		wide bool
	}{{chain, []int64{1001}, true}, {softmax, []int64{8, 1008}, true}, {softmax, []int64{8, 1001}, false}} {
		b := newBench(t, c.script, true, room)
		p := must(b.plan(c.at...))
		if code := p.code(b.target); strings.Contains(code, "global any_float4") != c.wide || len(p.report.Internalized) != strings.Count(c.buffers, "=") {
			t.Errorf("at %v:\n%s", c.at, code)
		}
		b.compare(p, c.at)
	}
}

// A plan must not hold where an access would not fit, even one that the passes have done away with.
func TestConditions(t *testing.T) {
	for _, c := range []struct {
		script
		first, last, not []int64
	}{
		{chain, []int64{500}, []int64{1000}, []int64{1001}},
		{softmax, []int64{2, 101}, []int64{4, 250}, []int64{4, 251}},
		{script{"n", "x out t=100", "twice n - x t\ntwice n - t out"}, []int64{5}, []int64{100}, []int64{101}},
		{script{"n", "x out t=2*n/3+10", "twice n - x t\ntwice n - t out"}, []int64{5}, []int64{30}, []int64{31}},
		{script{"n", "x out", "twice up(n) 256 x out"}, []int64{5}, []int64{768}, []int64{769}},
		{script{"n", "x out", "staged 16 16 x out n"}, []int64{5}, []int64{64}, []int64{65}},
	} {
		b := newBench(t, c.script, false, 1000)
		p := must(b.plan(c.first...))
		if !p.holds(c.last) || p.holds(c.not) {
			t.Errorf("%s\nmust hold at %v, and not at %v: %v", c.commands, c.last, c.not, p.Conditions)
		}
		b.compare(p, c.last)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		script
		at  []int64
		why string
	}{
		{script{"rows cols", "x out t=rows*cols+1", "twice rows*cols+1 - x t\nspill up(cols);rows 256;1 t out cols"}, []int64{5, 300}, "within rows"},
		{script{"n", "x out", "squares n - x out n"}, []int64{100}, "not linear"},
		{script{"n", "x out", "strided up(n/8) 256 x out n"}, []int64{10000}, "not linear"},
		{script{"h w", "x out t=w*h", "transpose w;h - x t w h\ntranspose w;h - t out w h"}, []int64{30, 50}, "rows of one length"},
		{chain, []int64{0}, "nothing to do"},
	} {
		_, err := newBench(t, c.script, false, room).plan(c.at...)
		if !errors.Is(err, sizes.ErrNoRange) || !strings.Contains(err.Error(), c.why) {
			t.Errorf("%s\ngot %v", c.commands, err)
		}
	}
}

func TestFaultAtPresentSizes(t *testing.T) {
	_, err := newBench(t, chain, false, 1000).plan(1001)
	if fault, ok := errors.AsType[*ir.GraphError](err); !ok || fault.Code != "out-of-bounds" {
		t.Errorf("got %v", err)
	}
}

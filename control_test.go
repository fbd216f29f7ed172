package fusec_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/graphfile"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/ir"
)

// A counter is a condition, with the command that takes one from it.
type counter struct {
	fusec.Ptr[int32]
	down fusec.Command
}

func (r *rig) counter(from int32) counter {
	p := get(fusec.Alloc[int32](r.device, 1))(r)
	r.ok(p.Write(r.Context(), []int32{from}))
	program := get(r.device.Build(r.Context(), fusec.Source{Text: "kernel void down(global int *left) { --*left; }"}))(r)
	return counter{p, fusec.Launch(program.Kernels()[0], fusec.Items(1), p)}
}

func (r *rig) left(c counter) int32 {
	value := make([]int32, 1)
	r.ok(c.Read(r.Context(), value))
	return value[0]
}

// step adds a number to x, through t.
func (r *rig) step(by any) fusec.Command {
	return fusec.Subgraph(r.record(r.axpb(r.x, r.t, 1, by), r.axpb(r.t, r.x, 1, 0)))
}

func plus(by float32) func(float32) float32 { return func(i float32) float32 { return i + by } }

func TestALoopStopsAtOnce(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		c := r.counter(0)
		x := r.finalize(r.record(fusec.While(c.Ptr, 300, r.record(c.down, r.step(1))), r.axpb(r.x, r.y, 1, 0)), mode)
		if got := len(x.Report().Internalized); got != pick(1, 0) {
			r.Errorf("%d buffers are internalized", got)
		}
		total := int32(0)
		for _, trips := range []int32{0, 1, 2, 3, 4, 5, 6, 7, 41, 299, 300, 300, 0, 41, 41, 3} { // each run is steered by the last
			r.ok(c.Write(r.Context(), []int32{trips}))
			r.ok(r.submit(x).Wait(r.Context()))
			total += trips
			r.expect(r.y, plus(float32(total)))
		}
	})
}

func TestTheLimitOnTripsIsAnError(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		c := r.counter(20)
		x := r.finalize(r.record(fusec.Empty(), fusec.While(c.Ptr, 13, r.record(r.step(1), c.down)).At("here"), r.axpb(r.x, r.y, 1, 0)), mode)
		err := r.submit(x).Wait(r.Context())
		r.fails(err, fusec.ErrTripLimit, "here: while")
		if fault, ok := errors.AsType[*fusec.NodeError](err); !ok || fault.Node != 1 {
			r.Errorf("%v does not name node 1", err)
		}
		r.expect(r.x, plus(13))
		r.expect(r.y, func(float32) float32 { return 0 })
		r.ok(r.submit(x).Wait(r.Context()))
		r.expect(r.y, plus(20))
	})
}

func TestALoopStopsWithItsContext(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		c := r.counter(-1)
		x := r.finalize(r.record(fusec.While(c.Ptr, math.MaxInt32, r.record(r.step(1), fusec.Fence(), c.down))), mode)
		ctx, cancel := context.WithCancel(r.Context())
		done := get(r.queue.SubmitContext(ctx, x))(r)
		r.pending(done)
		cancel()
		r.fails(done.Wait(r.Context()), context.Canceled, "while")
		r.expect(r.x, plus(float32(-1-r.left(c))))
	})
}

func TestALoopHoldsBackOnlyWhatFollowsIt(t *testing.T) {
	r := newRig(t)
	c, g := r.counter(-1), r.device.NewGraph()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	get(g.Add(fusec.While(c.Ptr, math.MaxInt32, r.record(c.down))))(t)
	get(g.Add(fusec.HostTask(func(context.Context) error { cancel(); return nil }).Uses(), get(g.Add(r.axpb(r.x, r.y, 1, 2)))(t)))(t)
	r.fails(get(r.queue.SubmitContext(ctx, r.finalize(g)))(t).Wait(t.Context()), context.Canceled, "")
	r.expect(r.y, plus(2))
}

func TestBranches(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		flags := get(fusec.Alloc[bool](r.device, 3))(r).Add(2)
		then := r.record(fusec.Fill(flags, false, 1), fusec.Fence(), r.axpb(r.x, r.y, 1, 1))
		x := r.finalize(r.record(fusec.If(flags, then, r.record(fusec.Fill(flags, true, 1), r.axpb(r.x, r.y, 1, 2))), fusec.If(flags, nil, nil)), mode)
		for _, want := range []float32{2, 1, 2} {
			r.submit(x)
			r.expect(r.y, plus(want))
		}
	})
}

func TestEveryByteOfAConditionCounts(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		wide := get(fusec.Alloc[uint64](r.device, 1))(r)
		r.run(r.record(fusec.Fill(wide, 1<<63, 1), fusec.While(wide, 1, r.record(r.step(5), fusec.Fill(wide, 0, 1)))), mode)
		r.expect(r.x, plus(5))
	})
}

func TestAHostTaskInALoop(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, pick func(int, int) int) {
		c, seen, first := r.counter(5), []float32{}, make([]float32, 1)
		enough := errors.New("enough")
		look := fusec.HostTask(func(ctx context.Context) error {
			if len(seen) == 3 {
				return enough
			}
			err := r.x.Read(ctx, first)
			seen = append(seen, first[0])
			return err
		}).Uses(r.x)
		x := r.finalize(r.record(fusec.While(c.Ptr, 9, r.record(r.step(2), look, c.down))), mode)
		r.fails(r.submit(x).Wait(r.Context()), enough, "host task")
		if said := remark(x.Report(), "host-tests"); len(seen) != 3 || seen[2] != 6 || r.left(c) != 2 || strings.Count(said, "host task") != pick(1, 0) {
			r.Errorf("it saw %v, and left %d; the remark is %q", seen, r.left(c), said)
		}
	})
}

func TestALoopIsUpdatedAsAnyNodeIs(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		c, by := r.counter(0), fusec.NewDynamic(1)
		graph := func(limit int, by any) *fusec.Graph {
			return r.record(fusec.Fill(c.Ptr, 3, 1), fusec.While(c.Ptr, limit, r.record(r.step(by), c.down)))
		}
		x := r.finalize(graph(3, by), mode)
		r.submit(x)
		r.ok(x.Update(r.Context(), by.To(10)))
		r.submit(x)
		r.expect(r.x, plus(33))
		r.ok(x.UpdateFrom(r.Context(), graph(2, 100)))
		r.fails(r.submit(x).Wait(r.Context()), fusec.ErrTripLimit, "")
		r.expect(r.x, plus(233))
	})
}

func TestALoopOutsideAGraph(t *testing.T) {
	r := newRig(t)
	c := r.counter(4)
	get(r.queue.Enqueue(fusec.While(c.Ptr, 4, r.record(r.step(1), c.down))))(t)
	r.expect(r.x, plus(4))
}

// Memory that a trip allocates shares a pool with nothing that the next trip needs.
func TestMemoryThatALoopAllocates(t *testing.T) {
	bothWays(t, func(r *rig, mode fusec.Option, _ func(int, int) int) {
		c := r.counter(3)
		kept, allocKept := fusec.AllocNode[float32](r.device, n)
		own, allocOwn := fusec.AllocNode[float32](r.device, n)
		body := r.record(r.axpb(kept, r.y, 1, 0), fusec.Fence(), allocOwn, r.axpb(r.x, own, 1, 1), fusec.Fence(), r.axpb(own, r.x, 1, 0), fusec.FreeNode(own), c.down)
		r.run(r.record(allocKept, r.axpb(r.x, kept, 1, 7), fusec.While(c.Ptr, 3, body), fusec.FreeNode(kept)), mode)
		r.expect(r.x, plus(3))
		r.expect(r.y, plus(7))
	})
}

func TestALoopHasAProfile(t *testing.T) {
	r := newRig(t)
	c, q := r.counter(3), get(r.device.NewQueue(fusec.Profiling()))(t)
	x := r.finalize(r.record(fusec.While(c.Ptr, 3, r.record(r.step(1), c.down))), fusec.Fuse(fusec.Never))
	if spans := get(get(q.Submit(x))(t).Profile(t.Context()))(t); len(spans.Launches) != 9 {
		t.Errorf("three trips of three launches have the spans %v", spans)
	}
}

// A kernel with local variables gets its guard as more parameters, which must not break the rest of its program.
func TestKernelsThatCannotTakeMoreParameters(t *testing.T) {
	const tiled = `kernel void k(global float *y) {
		local float tile[4];
		tile[get_local_id(0)] = y[get_global_id(0)] + 1;
		barrier(CLK_LOCAL_MEM_FENCE);
		y[get_global_id(0)] = tile[get_local_id(0)];
	}`
	for _, text := range []string{
		"kernel void k(global float *y);" + tiled,
		tiled + "kernel void other(global float *y) { k(y); }",
		"kernel void k(global float *y) { y[get_global_id(0)] += 1; } kernel void fusec_k(global float *y) { y[0] = 1; }",
	} {
		r := newRig(t)
		c, k := r.counter(3), get(get(r.device.Build(t.Context(), fusec.Source{Text: text}))(t).Kernel("k"))(t)
		r.run(r.record(fusec.While(c.Ptr, 9, r.record(fusec.Launch(k, fusec.Items(n).In(4), r.x), fusec.Fence(), c.down))))
		r.expect(r.x, plus(3))
	}
}

func TestBadConditions(t *testing.T) {
	r, other := newRig(t), newRig(t)
	c, body := r.counter(0), r.record(r.step(1))
	for want, command := range map[string]fusec.Command{
		"here: while: its condition must be an integer or a bool, not float32": fusec.While(r.x, 1, body),
		"here: if: its condition: the pointer is null":                         fusec.If(fusec.Ptr[int8]{}, body, nil),
		"here: if: its condition: 8 bytes from byte 0 on do not fit":           fusec.If(fusec.Cast[int64](c.Ptr), body, nil),
		"here: if: its condition is at byte 1":                                 fusec.If(fusec.Cast[int16](fusec.Cast[byte](c.Ptr).Add(1)), body, nil),
		"here: while: its limit on trips is negative":                          fusec.While(c.Ptr, -1, body),
		"here: while: the graph is nil":                                        fusec.While(c.Ptr, 1, nil),
		"here: while: its kernel or memory belongs to another device":          fusec.While(other.counter(0).Ptr, 1, body),
		"axpb: its kernel or memory belongs to another device":                 fusec.If(c.Ptr, nil, other.pair()),
	} {
		r.fails(second(r.device.NewGraph().Add(command.At("here"))), fusec.ErrInvalid, want)
	}
}

func TestAHookMustKeepBodiesWhole(t *testing.T) {
	r := newRig(t)
	_, err := r.record(fusec.If(r.counter(0).Ptr, r.pair(), nil)).Finalize(t.Context(), fusec.BeforePasses(func(g *ir.Graph) error {
		for _, n := range g.Nodes {
			if n.Kind == ir.EndNode {
				n.After = nil
			}
		}
		return nil
	}))
	r.fails(err, fusec.ErrInvalid, "loop or branch")
}

func TestLoopsAsOnAGPU(t *testing.T) {
	if !*slow {
		t.Skip("make test-slow runs it")
	}
	for _, path := range cases(t, "control") {
		t.Run(filepath.Base(path), func(t *testing.T) { runAsOnAGPU(t, path) })
	}
}

func TestLoopsAreBundledAndExplained(t *testing.T) {
	paths := []string{"testdata/cases/control/branches.yaml"}
	if *slow {
		paths = cases(t, "control")
	}
	for _, path := range paths {
		for _, mode := range []fusec.Mode{fusec.Always, fusec.Never} {
			d := devicetest.Open(t)
			file := loadCase(t, d, path, nil)
			x := get(file.Graph.Finalize(t.Context(), fusec.Fuse(mode)))(t)
			bundled, loaded, err := graphfile.LoadBundle(t.Context(), d, "bundle", get(file.Bundle(x))(t), graphfile.Options{})
			get(0, err)(t)
			want := resultsOf(t, d, file, x)
			for name, got := range resultsOf(t, d, bundled, loaded) {
				if string(got) != string(want[name]) {
					t.Errorf("%s, %v: %s differs", path, mode, name)
				}
			}
			if text := get(x.Explain(t.Context()))(t).String(); !strings.Contains(text, ": while") {
				t.Errorf("%s is explained as\n%s", path, text)
			}
		}
	}
}

package fusec_test

import (
	"errors"
	"math"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/ir"
)

const source = `typedef float real;
typedef struct { char tag; real scale; int2 pair; } settings;
kernel void axpb(global const float *x, global float *y, real a, int b) { size_t i = get_global_id(0); y[i] = a * x[i] + b; }
kernel void set(global float *y, settings s) { y[get_global_id(0)] = s.tag + s.scale * s.pair.y; }
kernel void sizes(global float *y) { y[get_global_id(0)] = get_local_size(0); }
kernel void staged(global float *y, local float *tile) { tile[0] = 1; y[0] = tile[0]; }
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fours(global float *y) { y[get_global_id(0)] = get_local_size(0); }
`

const n = 600

// A rig is a device with the program above, and x = 0, 1, 2, ...
type rig struct {
	*testing.T
	device  *fusec.Device
	program *fusec.Program
	queue   *fusec.Queue
	x, y, t fusec.Ptr[float32]
}

func newRig(t *testing.T) *rig {
	d := devicetest.Open(t)
	r := &rig{
		T: t, device: d, program: get(d.Build(t.Context(), fusec.Source{Text: source}))(t), queue: get(d.NewQueue())(t),
		x: get(fusec.Alloc[float32](d, n))(t), y: get(fusec.Alloc[float32](d, n))(t),
		t: get(fusec.Alloc[float32](d, n, fusec.Internal(), fusec.Named("t")))(t),
	}
	r.ok(r.x.Write(t.Context(), values(func(i float32) float32 { return i })))
	return r
}

func values(f func(i float32) float32) []float32 {
	list := make([]float32, n)
	for i := range list {
		list[i] = f(float32(i))
	}
	return list
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) fails(err, kind error, text string) {
	r.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		r.Errorf("got %v, want %v with %q", err, kind, text)
	}
}

func second[T any](_ T, err error) error { return err }

func (r *rig) kernel(name string) *fusec.Kernel { return get(r.program.Kernel(name))(r) }

func (r *rig) axpb(x, y fusec.Ptr[float32], a, b any) fusec.Command {
	return fusec.Launch(r.kernel("axpb"), fusec.Items(n), x, y, a, b)
}

// record returns the graph of some commands in order.
func (r *rig) record(commands ...fusec.Command) *fusec.Graph {
	g := r.device.NewGraph()
	r.ok(r.queue.BeginRecording(g))
	defer r.queue.EndRecording()
	for _, c := range commands {
		get(r.queue.Enqueue(c))(r)
	}
	return g
}

// pair returns a graph that makes y = 6x + 1 through t.
func (r *rig) pair() *fusec.Graph { return r.record(r.axpb(r.x, r.t, 2, 0), r.axpb(r.t, r.y, 3, 1)) }

func (r *rig) run(g *fusec.Graph, opts ...fusec.Option) fusec.Report {
	r.Helper()
	x := get(g.Finalize(r.Context(), opts...))(r)
	r.ok(get(r.queue.Submit(x))(r).Wait(r.Context()))
	r.ok(x.Close())
	return x.Report()
}

func (r *rig) expect(p fusec.Ptr[float32], f func(i float32) float32) {
	r.Helper()
	got := make([]float32, n)
	r.ok(p.Read(r.Context(), got))
	if !slices.Equal(got, values(f)) {
		r.Errorf("got %v..., want %v...", got[:6], values(f)[:6])
	}
}

func sixTimesPlusOne(i float32) float32 { return 6*i + 1 }

func TestInternalMemoryIsNeverAllocated(t *testing.T) {
	r := newRig(t)
	g := r.pair()
	if report := r.run(g); report.Launches != 1 || len(report.Internalized) != 1 || r.device.Allocated() != 2*4*n {
		t.Errorf("got %+v, and %d bytes", report, r.device.Allocated())
	}
	r.expect(r.y, sixTimesPlusOne)
	r.fails(r.t.Read(t.Context(), make([]float32, 1)), fusec.ErrInvalid, "t is internal")
	if report := r.run(g, fusec.Fuse(fusec.Never)); report.Launches != 2 || r.device.Allocated() != 3*4*n {
		t.Errorf("got %+v, and %d bytes", report, r.device.Allocated())
	}
	r.t.Free()
	if r.device.Allocated() != 2*4*n {
		t.Errorf("%d bytes are left", r.device.Allocated())
	}
}

func TestInternalMemoryGetsItsContentsWhenItIsNeeded(t *testing.T) {
	r := newRig(t)
	r.ok(r.t.Add(1).Write(t.Context(), []float32{5}))
	r.run(r.record(r.axpb(r.t, r.y, 1, 0)))
	r.expect(r.y, func(i float32) float32 { return map[float32]float32{1: 5}[i] })
}

func TestCommandsRunAtOnceOnAQueueThatIsNotRecording(t *testing.T) {
	r := newRig(t)
	other := get(r.device.NewQueue())(t)
	first := get(other.Enqueue(r.axpb(r.x, r.t, 2, 0)))(t)
	get(r.queue.Enqueue(r.axpb(r.t, r.y, 3, 1), first))(t)
	get(r.queue.Enqueue(fusec.Barrier()))(t)
	get(r.queue.Enqueue(fusec.Copy(r.x, r.y, n)))(t)
	r.expect(r.x, sixTimesPlusOne)
}

func TestFillsOfAnySize(t *testing.T) {
	r := newRig(t)
	fill := fusec.Fill(fusec.Cast[[3]float32](r.y.Add(1)), [3]float32{1, 2, 3}, n/3-1)
	for _, mode := range []fusec.Mode{fusec.Never, fusec.Always} {
		r.run(r.record(fusec.Fill(r.y, -1, n), fill), fusec.Fuse(mode))
		r.expect(r.y, func(i float32) float32 {
			if i == 0 || i >= n-2 {
				return -1
			}
			return float32(int(i-1)%3 + 1)
		})
	}
}

func TestExplicitEdges(t *testing.T) {
	r := newRig(t)
	g := r.device.NewGraph()
	last := get(g.Add(r.axpb(r.t, r.y, 3, 1).At("last")))(t)
	first := get(g.Add(r.axpb(r.x, r.t, 2, 0).At("first")))(t)
	join := get(g.Add(fusec.Empty().At("join"), first))(t)
	r.ok(g.Edge(join, last))
	err := g.Edge(last, first)
	r.fails(err, fusec.ErrInvalid, "axpb (first) -> empty (join) -> axpb (last) -> axpb (first)")
	if _, ok := errors.AsType[*ir.CycleError](err); !ok {
		t.Errorf("got %T", err)
	}
	r.fails(second(r.device.NewGraph().Add(fusec.Empty(), first)), fusec.ErrInvalid, "another graph")
	if report := r.run(g); report.Launches != 1 || len(report.Remarks) > 0 {
		t.Errorf("got %+v", report)
	}
	r.expect(r.y, sixTimesPlusOne)

	// The graph can be extended, and a barrier waits for all of it.
	get(g.Add(fusec.Barrier()))(t)
	get(g.Add(r.axpb(r.y, r.y, 1, 1)))(t)
	if report := r.run(g); report.BarriersRemoved != 1 || len(report.Remarks) > 0 {
		t.Errorf("got %+v", report)
	}
	r.expect(r.y, func(i float32) float32 { return 6*i + 2 })
}

func TestArgumentsAreCapturedWhenRecorded(t *testing.T) {
	r := newRig(t)
	s := struct {
		Tag   int8
		Scale float64
		Pair  []int
	}{-2, 0.5, []int{0, 8}}
	g := r.record(fusec.Launch(r.kernel("set"), fusec.Items(n), r.t, s), r.axpb(r.t, r.y, fusec.Load(r.x.Add(3)), 1))
	s.Pair[1] = 100
	for _, mode := range []fusec.Mode{fusec.Never, fusec.Always} {
		r.run(g, fusec.Fuse(mode))
		r.expect(r.y, func(float32) float32 { return 7 })
	}
}

func TestBadCommands(t *testing.T) {
	r := newRig(t)
	doubles, elsewhere := get(fusec.Alloc[float64](r.device, n))(t), get(fusec.Alloc[float32](devicetest.Open(t), n))(t)
	launch := func(name string, extent fusec.Range, args ...any) fusec.Command {
		return fusec.Launch(r.kernel(name), extent, args...)
	}
	all := fusec.Items(n)
	for want, c := range map[string]fusec.Command{
		"fusec_test.go:":                         launch("axpb", all),
		"it takes 4 arguments, and has 1":        launch("axpb", all, r.x),
		"argument 0 (global float* x): it needs": launch("axpb", all, 1, r.y, 1, 1),
		"holds float64, not float":               launch("axpb", all, doubles, r.y, 1, 1),
		"is not aligned for a float":             launch("sizes", all, fusec.Cast[byte](r.x).Add(1)),
		"needs a number, and is a pointer":       r.axpb(r.x, r.y, r.x, 1),
		"1.5 is not an integer":                  r.axpb(r.x, r.y, 1, 1.5),
		"2147483648 does not fit":                r.axpb(r.x, r.y, 1, math.MaxInt32+1),
		"1e+39 does not fit":                     r.axpb(r.x, r.y, 1e39, 1),
		"and is a string":                        r.axpb(r.x, r.y, "1", 1),
		"byte -4 is outside":                     r.axpb(r.x.Add(-1), r.y, 1, 1),
		"another device":                         r.axpb(elsewhere, r.y, 1, 1),
		"it needs 4 numbers, and has 2":          launch("set", all, r.y, []int{1, 2}),
		"it needs a size of local memory":        launch("staged", all, r.y, r.x),
		"bytes of local memory":                  launch("staged", all, r.y, fusec.Local(1<<30)),
		"7 does not divide":                      launch("sizes", all.In(7), r.y),
		"more than the device's":                 launch("sizes", fusec.Items(1<<20).In(1<<20), r.y),
		"global size's 1 dimensions":             launch("sizes", all.In(1, 1), r.y),
		"1 to 3 dimensions":                      launch("sizes", fusec.Range{}, r.y),
		"is negative":                            launch("sizes", fusec.Items(-1), r.y),
		"requires the local size [4 1 1]":        launch("fours", all.In(2), r.y),
		"overlap":                                fusec.Copy(r.x, r.x.Add(1), 2),
		"do not fit in":                          fusec.Fill(r.x, 0, n+1),
		"the pointer is null":                    fusec.Copy(r.x, fusec.Ptr[float32]{}, 1),
		"the kernel is nil":                      fusec.Launch(nil, all),
		"zero Command":                           {},
	} {
		r.fails(second(r.device.NewGraph().Add(c)), fusec.ErrInvalid, want)
		r.fails(second(r.queue.Enqueue(c)), fusec.ErrInvalid, want)
	}
	r.fails(second(r.record(launch("sizes", fusec.Items(n+1), r.y)).Finalize(t.Context())), fusec.ErrInvalid, "at source:5, outside the 2400 bytes")
	r.fails(second(r.program.Kernel("axbp")), fusec.ErrInvalid, `did you mean "axpb"`)
	r.fails(second(fusec.Alloc[*int](r.device, 1)), fusec.ErrInvalid, "cannot hold")
	r.fails(second(fusec.Alloc[float32](r.device, 1<<45)), fusec.ErrInvalid, "and can allocate")
	r.fails(second(fusec.Open("no such thing")), fusec.ErrInvalid, r.device.Info().Name)
}

func TestBuildErrorHasTheLog(t *testing.T) {
	_, err := devicetest.Open(t).Build(t.Context(), fusec.Source{Name: "bad.cl", Text: "\n\nkernel void k() { missing = 1; }"})
	failure, ok := errors.AsType[*fusec.BuildError](err)
	status, _ := errors.AsType[fusec.Status](err)
	if !ok || !strings.Contains(failure.Log, "bad.cl:3") || status.Error() != "CL_BUILD_PROGRAM_FAILURE" || !errors.Is(err, fusec.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestAKernelThatSeesItsGroupGetsOneSize(t *testing.T) {
	r := newRig(t)
	for name, size := range map[string]float32{"sizes": 200, "fours": 4} {
		g := r.record(fusec.Launch(r.kernel(name), fusec.Items(n), r.t), r.axpb(r.t, r.y, 1, 0))
		for _, mode := range []fusec.Mode{fusec.Never, fusec.Always} {
			r.run(g, fusec.Fuse(mode))
			r.expect(r.y, func(float32) float32 { return size })
		}
	}
}

func TestWithoutClangEverythingRunsUnfused(t *testing.T) {
	t.Setenv("FUSEC_CLANG", "no-such-clang")
	r := newRig(t)
	report := r.run(r.pair())
	r.expect(r.y, sixTimesPlusOne)
	if report.Launches != 2 || report.Remarks[0].Code != "unreadable" || !strings.Contains(report.Remarks[0].Message, "no clang") {
		t.Errorf("got %+v", report)
	}
	type settings struct {
		Tag   int8
		Scale float32
		Pair  [2]int32
	}
	r.run(r.record(fusec.Launch(r.kernel("set"), fusec.Items(n), r.y, settings{1, 2, [2]int32{0, 3}})))
	r.expect(r.y, func(float32) float32 { return 7 })
}

// Work-groups must not share a kernel's local variables, however its pointers get their offsets.
func TestOffsetsForKernelsWithLocalVariables(t *testing.T) {
	const body, items = `(global int *const x) { local int tile[64];
		for (int r = 0; r < 21; r++) {
			tile[get_local_id(0)] = r ? x[get_global_id(0)] : get_global_id(0);
			barrier(CLK_LOCAL_MEM_FENCE);
			x[get_global_id(0)] = tile[63 - get_local_id(0)];
			barrier(CLK_LOCAL_MEM_FENCE);
		} }`, 1 << 18
	const plain, byMacro = "kernel void k" + body, "#define NAMED(name) kernel void name\nNAMED(k)" + body
	r := newRig(t)
	x, got := get(fusec.Alloc[int32](r.device, items+1))(t).Add(1), make([]int32, items)
	launch := func(text string) error {
		k := get(r.device.Build(t.Context(), fusec.Source{Text: text}))(t).Kernels()[0]
		get(r.queue.Enqueue(fusec.Fill(x, 0, items)))(t)
		return second(r.queue.Enqueue(fusec.Launch(k, fusec.Items(items).In(64), x)))
	}
	for i, text := range []string{plain, byMacro, plain} {
		if i == 2 {
			t.Setenv("FUSEC_CLANG", "no-such-clang")
		}
		r.ok(launch(text))
		r.ok(x.Read(t.Context(), got))
		for j, v := range got {
			if v != int32(j^63) {
				t.Fatalf("source %d: element %d is %d", i, j, v)
			}
		}
	}
	r.fails(launch(byMacro), fusec.ErrInvalid, "cannot take a pointer with an offset")
}

func TestHooks(t *testing.T) {
	r := newRig(t)
	subtract := fusec.BeforePasses(func(g *ir.Graph) error {
		for v := range ir.Walk(g.Nodes[0].Kernel.Body) {
			if v.Op == ir.OpMulAdd {
				v.Op, v.Args = ir.OpFSub, v.Args[:2] // a - x
			}
		}
		return nil
	})
	g := r.pair()
	for _, mode := range []fusec.Mode{fusec.Never, fusec.Always} {
		r.run(g, subtract, fusec.Fuse(mode))
		r.expect(r.y, func(i float32) float32 { return 3 - (2 - i) })
	}
	var nodes []int
	throughText := func(g *ir.Graph) error {
		parsed, err := ir.Parse(g.String())
		if err == nil {
			*g, nodes = *parsed, append(nodes, len(parsed.Nodes))
		}
		return err
	}
	r.run(g, fusec.BeforePasses(throughText), fusec.AfterPasses(throughText))
	if !slices.Equal(nodes, []int{2, 1}) {
		t.Errorf("the hooks saw %v nodes", nodes)
	}
	r.expect(r.y, sixTimesPlusOne) // the first hook changed only its own copy

	finalize := func(h fusec.Hook) error { return second(g.Finalize(t.Context(), fusec.BeforePasses(h))) }
	r.fails(finalize(func(g *ir.Graph) error { g.Nodes[0].Args = nil; return nil }), fusec.ErrInvalid, "hook 0 broke the graph")
	r.fails(finalize(func(g *ir.Graph) error { g.Buffers[0].Size *= 2; return nil }), fusec.ErrInvalid, "its size has changed")
	r.fails(finalize(func(*ir.Graph) error { return os.ErrExist }), os.ErrExist, "hook 0")
}

func TestRejectedCodeFallsBackToItsParts(t *testing.T) {
	r := newRig(t)
	report := r.run(r.pair(), fusec.AfterPasses(func(g *ir.Graph) error {
		if k := g.Nodes[0].Kernel; k.Program == 0 {
			k.Body = append(k.Body, &ir.Value{Op: ir.OpCollective, Name: "no_such_function()"})
		}
		return nil
	}))
	r.expect(r.y, sixTimesPlusOne)
	if report.Launches != 2 || report.Remarks[0].Code != "rejected" || len(report.Internalized) > 0 {
		t.Errorf("got %+v", report)
	}
}

func TestEqualGraphsOnOtherMemoryGetTheSameCode(t *testing.T) {
	r := newRig(t)
	first := r.finalize(r.pair()).Source()
	r.x, r.y = get(fusec.Alloc[float32](r.device, n))(t), get(fusec.Alloc[float32](r.device, n))(t)
	if again := r.finalize(r.pair()).Source(); again != first {
		t.Errorf("got\n%s\nand then\n%s", first, again)
	}
}

func TestFinalizeOptions(t *testing.T) {
	r := newRig(t)
	if got := r.run(r.pair(), fusec.FuseLimit(0)).Launches; got != 2 {
		t.Errorf("with a limit of 0, %d launches", got)
	}
	fenced := r.record(r.axpb(r.x, r.y, 1, 0), fusec.Fence(), r.axpb(r.y, r.y, 1, 0))
	if got := r.run(fenced, fusec.RequireFusion()).Launches; got != 2 {
		t.Errorf("with a fence, %d launches", got)
	}
	r.fails(second(r.pair().Finalize(t.Context(), fusec.RequireFusion(), fusec.FuseLimit(0))), fusec.ErrInvalid, "the limit on fusions")
}

func TestMisuse(t *testing.T) {
	r := newRig(t)
	g := r.pair()
	x := get(g.Finalize(t.Context()))(t)
	ran := get(r.queue.Submit(x))(t)

	r.ok(r.queue.BeginRecording(g))
	recorded := get(r.queue.Enqueue(fusec.Empty()))(t)
	r.fails(recorded.Wait(t.Context()), fusec.ErrInvalid, "was recorded")
	r.fails(r.queue.Wait(t.Context()), fusec.ErrInvalid, "recording")
	r.fails(r.queue.BeginRecording(g), fusec.ErrInvalid, "already")
	r.fails(second(r.queue.Submit(x)), fusec.ErrInvalid, "recording")
	r.queue.EndRecording()
	r.fails(second(r.queue.Submit(x, recorded)), fusec.ErrInvalid, "a recorded command")

	r.y.Free()
	r.fails(second(r.queue.Submit(x)), fusec.ErrClosed, "freed")
	r.fails(second(g.Finalize(t.Context())), fusec.ErrClosed, "freed")
	r.fails(r.y.Read(t.Context(), nil), fusec.ErrClosed, "freed")
	r.ok(x.Close())
	r.fails(second(r.queue.Submit(x)), fusec.ErrClosed, "executable")
	r.ok(r.queue.Close())
	r.fails(second(r.queue.Enqueue(fusec.Empty())), fusec.ErrClosed, "queue")
	r.ok(r.device.Close())
	r.fails(second(fusec.Alloc[byte](r.device, 1)), fusec.ErrClosed, "device")
	r.ok(ran.Wait(t.Context()))
}

func TestRunsFromManyQueuesDoNotOverlap(t *testing.T) {
	r := newRig(t)
	x := get(r.record(r.axpb(r.x, r.y, 1, 1), fusec.Fence(), r.axpb(r.y, r.x, 1, 0)).Finalize(t.Context()))(t)
	var all sync.WaitGroup
	for range 4 {
		q := get(r.device.NewQueue())(t)
		all.Go(func() {
			for range 50 {
				if _, err := q.Submit(x); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	r.expect(r.x, func(i float32) float32 { return i + 200 })
}

func TestGoKeepsItsSignals(t *testing.T) {
	r := newRig(t)
	r.run(r.pair())
	arrived := make(chan os.Signal, 1)
	signal.Notify(arrived, syscall.SIGHUP)
	defer signal.Stop(arrived)
	r.ok(get(os.FindProcess(os.Getpid()))(t).Signal(syscall.SIGHUP))
	select {
	case <-arrived:
	case <-time.After(time.Minute):
		t.Error("the signal did not arrive")
	}
	defer func() {
		if recover() == nil {
			t.Error("a nil pointer did not panic")
		}
	}()
	t.Log(*map[int]*int{}[0])
}

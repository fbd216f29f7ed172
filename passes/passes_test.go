package passes

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fusec/fusec/codegen"
	"github.com/fusec/fusec/frontend"
	"github.com/fusec/fusec/ir"
)

// These tests need clang and no device. They look at the code that comes out; testdata/cases, at the root
// of the module, checks its results.

var gpu = ir.Target{
	Name: "a GPU", GPU: true, ComputeUnits: 4, MaxGroup: 1024, MaxLocal: [3]int64{1024, 1024, 64},
	LocalBytes: 48 << 10, ConstantBytes: 64 << 10, ParamBytes: 4096, FMA: []ir.Type{ir.F32},
}

func TestTableOrder(t *testing.T) {
	for i, p := range table {
		for _, need := range p.needs {
			if !slices.ContainsFunc(table[:i], func(q entry) bool { return q.name == need }) {
				t.Errorf("%s must come after %s", p.name, need)
			}
		}
	}
}

// A recorder makes an in-order graph of the kernels in some source.
type recorder struct {
	ir.Graph
	t       testing.TB
	kernels []frontend.Kernel
	named   map[string]*ir.Buffer
}

const inc = "kernel void inc(global const float *a, global float *b) { b[get_global_id(0)] = a[get_global_id(0)] + 1; }\n"

func record(t testing.TB, source string) *recorder {
	program, err := frontend.Compile(t.Context(), frontend.Source{Name: "k.cl", Text: inc + source})
	if err != nil {
		t.Fatal(err)
	}
	return &recorder{t: t, kernels: program.Kernels, named: map[string]*ir.Buffer{}}
}

// launch adds a launch. A string names a buffer of 16 MiB, which is internal if the name starts with t.
func (r *recorder) launch(name string, global, local int64, args ...any) {
	k := r.kernels[slices.IndexFunc(r.kernels, func(k frontend.Kernel) bool { return k.Code.Name == name })].Code
	k.Program = 1
	n := &ir.Node{Kernel: k, Range: ir.Linear(global), Label: name, After: slices.Clone(r.Nodes[max(len(r.Nodes)-1, 0):])}
	if local > 0 {
		n.Range.Local = [3]int64{local, 1, 1}
	}
	for _, arg := range args {
		if number, ok := arg.(int); ok {
			n.Args = append(n.Args, ir.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, uint32(number))})
		} else {
			n.Args = append(n.Args, ir.Arg{Kind: ir.PointerArg, Buffer: r.buffer(arg.(string))})
		}
	}
	r.Nodes = append(r.Nodes, n)
}

func (r *recorder) buffer(name string) *ir.Buffer {
	if r.named[name] == nil {
		r.named[name] = &ir.Buffer{Name: name, Size: 16 << 20, Internal: name[0] == 't'}
		r.Buffers = append(r.Buffers, r.named[name])
	}
	return r.named[name]
}

type outcome struct {
	Report
	t        testing.TB
	code     string
	programs int
}

// run runs the passes on a copy of the graph, for the GPU as the function changes it.
func (r *recorder) run(change func(*Options)) outcome {
	r.t.Helper()
	g, opts := r.Clone(), Options{Target: gpu, Mode: Always}
	if change != nil {
		change(&opts)
	}
	report, err := Run(r.t.Context(), g, opts)
	if err != nil {
		r.t.Fatal(err)
	}
	o := outcome{Report: report, t: r.t}
	for _, n := range g.Nodes {
		if n.Kernel != nil && n.Kernel.Program == 0 {
			if source := codegen.Generate(n.Kernel, codegen.Options{Target: opts.Target, Local: n.Range.Local}).Source; !strings.Contains(o.code, source) {
				o.code, o.programs = o.code+source, o.programs+1
			}
		}
	}
	return o
}

func (o outcome) has(count int, text string) outcome {
	o.t.Helper()
	if strings.Count(o.code, text) != count {
		o.t.Errorf("want %q %d times in\n%s", text, count, o.code)
	}
	return o
}

// launches checks their number, and the code of a remark if there should be one.
func (o outcome) launches(count int, code ...string) outcome {
	o.t.Helper()
	if o.Launches != count || code != nil && !slices.ContainsFunc(o.Remarks, func(r ir.Remark) bool { return r.Code == code[0] }) {
		o.t.Errorf("want %d launches and the remark %v; got %+v", count, code, o.Report)
	}
	return o
}

func TestStrictDivisionIsExactOnAGPU(t *testing.T) {
	k, target := record(t, "").kernels[0].Code, gpu
	target.ExactDivision = true
	for _, strict := range []bool{false, true} {
		if got := codegen.Generate(k, codegen.Options{Target: target, Strict: strict}).Options; strings.Contains(got, "correctly-rounded") != strict {
			t.Errorf("strict is %t, and the options are %q", strict, got)
		}
	}
}

func TestALoneKernelRunsFromItsSource(t *testing.T) {
	r := record(t, "")
	r.launch("inc", 100, 0, "a", "b")
	r.run(nil).launches(1).has(0, "kernel")
}

func TestOnlyTheSourceContracts(t *testing.T) {
	r := record(t, `kernel void square(global float *a) { a[0] = a[0] * a[0]; }
		kernel void horner(global float *a) { a[0] = a[0] * a[1] + 2; }`)
	r.launch("square", 1, 0, "a")
	r.launch("inc", 1, 0, "a", "a")
	r.launch("horner", 1, 0, "a")
	r.run(nil).launches(1).has(1, "fma(").has(1, "FP_CONTRACT OFF").has(1, "] = ")
}

const exchange = `kernel void flip(global const float *a, global float *b) { b[get_global_id(0) ^ 63] = a[get_global_id(0)]; }
	kernel void staged(global float *a) {
		local float tile[4096];
		tile[get_local_id(0)] = a[get_global_id(0)];
		barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
		a[get_global_id(0)] = tile[63 - get_local_id(0)];
	}`

func TestBarriersHaveJustTheirFences(t *testing.T) {
	for buffer, fence := range map[string]string{"shown": "GLOBAL", "t": "LOCAL"} {
		r := record(t, exchange)
		r.launch("flip", 4096, 64, "a", buffer)
		r.launch("inc", 4096, 64, buffer, "b")
		r.run(nil).launches(1).has(1, "barrier(").has(1, "barrier(CLK_"+fence+"_MEM_FENCE)")
	}
	r := record(t, exchange)
	r.launch("inc", 4096, 64, "a", "b")
	r.launch("staged", 4096, 64, "b")
	r.run(nil).has(1, "barrier(CLK_LOCAL_MEM_FENCE)")
}

func TestBarriersThatMustStay(t *testing.T) {
	for name, body := range map[string]string{
		"back edge": `for (int r = 0; r < n; r++) { x += tile[63 - l]; barrier(CLK_LOCAL_MEM_FENCE); tile[l] = x; barrier(CLK_LOCAL_MEM_FENCE); }`,
		"entry":     `for (int r = 0; r < n; r++) { barrier(CLK_LOCAL_MEM_FENCE); x += tile[63 - l]; barrier(CLK_LOCAL_MEM_FENCE); tile[l] = x; }`,
		"one side":  `tile[l] = x; if (get_group_id(0) & 1) { barrier(CLK_LOCAL_MEM_FENCE); x += tile[2]; } barrier(CLK_LOCAL_MEM_FENCE); x += tile[1];`,
		"guarded":   `tile[l] = x; barrier(CLK_LOCAL_MEM_FENCE); if (get_group_id(0) & 1) { x += tile[1]; barrier(CLK_LOCAL_MEM_FENCE); tile[l] = x; } x += tile[l];`,
		"no trips":  `tile[l] = x; for (int r = 0; r < a[0]; r++) { barrier(CLK_LOCAL_MEM_FENCE); x += tile[0]; } barrier(CLK_LOCAL_MEM_FENCE); x += tile[1];`,
		"signal":    `a[i] = x; barrier(CLK_GLOBAL_MEM_FENCE); if (!l) tile[0] = atomic_inc((global int *)b); barrier(CLK_LOCAL_MEM_FENCE); x = tile[0];`,
	} {
		r := record(t, `kernel void k(global float *a, global float *b, int n) {
			local float tile[64]; int l = get_local_id(0), i = get_global_id(0) + 64; float x = a[i];`+body+` b[i] = x; }`)
		r.launch("k", 4096, 64, "a", "b", 100)
		if o := r.run(nil); o.BarriersRemoved != 0 {
			t.Errorf("%s: a barrier was removed:\n%s", name, o.code)
		}
	}
}

func TestLocalMemoryIsShared(t *testing.T) {
	r := record(t, exchange)
	for range 5 {
		r.launch("staged", 4096, 64, "a")
	}
	// Between one array's last read and the next but one's first write, there is already a barrier.
	r.run(nil).launches(1).has(1, "shared_1[8192]").has(5, "barrier(")
	r.run(func(o *Options) { o.Target.LocalBytes = 16 << 10 }).launches(1).has(1, "shared_1[4096]").has(9, "barrier(")
}

func TestBudgets(t *testing.T) {
	r := record(t, "")
	for i := range 30 {
		r.launch("inc", 64, 0, fmt.Sprint("a", i), fmt.Sprint("a", i+1))
	}
	r.run(func(o *Options) { o.Target.ParamBytes = 17 * 8 }).launches(2, "too-many-parameters")
	r.run(func(o *Options) { o.Limit = new(10) }).launches(20, "limit")
	for _, b := range r.Buffers[1:30] {
		b.Internal = true
	}
	r.run(func(o *Options) { o.Target.ParamBytes = 17 * 8 }).launches(1)

	r = record(t, `constant int one[9000] = {1}, two[9000] = {2};
		kernel void first(global int *a) { a[0] = one[a[0]]; }
		kernel void second(global int *a) { a[0] = two[a[0]]; }
		kernel void large(global int *a) { int own[3000]; own[a[0]] = 1; a[0] = own[a[1]]; }`)
	r.launch("first", 1, 0, "a")
	r.launch("second", 1, 0, "a")
	r.run(nil).launches(2, "constant-memory")
	r.Nodes = nil
	r.launch("large", 1, 0, "a")
	r.launch("large", 1, 0, "a")
	r.run(nil).launches(2, "private-memory")
	r.Nodes = nil
	for range 4000 {
		r.launch("inc", 64, 0, "a", "a")
	}
	r.run(nil).launches(2, "code-size")
}

// Each stage has 200 accesses. Only where those are to words of the work-item's own is a cut dearer than a long build.
func TestWideGroupsGrowLonger(t *testing.T) {
	r := record(t, `#define TEN(F, q) F(q) F(q+1) F(q+2) F(q+3) F(q+4) F(q+5) F(q+6) F(q+7) F(q+8) F(q+9)
		#define ALL(F) TEN(F, 0) TEN(F, 10) TEN(F, 20) TEN(F, 30) TEN(F, 40) TEN(F, 50) TEN(F, 60) TEN(F, 70) TEN(F, 80) TEN(F, 90)
		#define FIELD(q) b[(q) * 32 + i] = exp(a[(q) * 32 + i]);
		#define TAP(q) sum += a[i + (q)] * a[i + (q) + 100];
		kernel void fields(global const float *a, global float *b) { size_t i = get_global_id(0); ALL(FIELD) }
		kernel void taps(global const float *a, global float *b) { size_t i = get_global_id(0); float sum = 0; ALL(TAP) b[i] = sum; }`)
	r.launch("fields", 32, 0, "a", "b")
	r.launch("fields", 32, 0, "b", "c")
	r.launch("fields", 32, 0, "c", "d")
	auto := func(o *Options) { o.Mode = Auto }
	r.run(auto).launches(1)
	r.Nodes = nil
	r.launch("taps", 2048, 0, "a", "b")
	r.launch("taps", 2048, 0, "c", "d")
	r.launch("taps", 2048, 0, "a", "e")
	r.run(auto).launches(2, "code-size")
}

func TestRefusals(t *testing.T) {
	r := record(t, `kernel void lockstep(global float *a) { volatile local float tile[64]; tile[get_local_id(0)] = 1; a[get_global_id(0)] = tile[0]; }
		kernel void say(global float *a) { printf("%f\n", a[0]); }
		kernel void reverse(global const float *a, global float *b) { b[get_global_id(0)] = a[4095 - get_global_id(0)]; }
		kernel void add(global const float *a, global float *b) { b[get_global_id(0)] += a[get_global_id(0)]; }`)
	r.launch("lockstep", 4096, 32, "a")
	r.launch("lockstep", 4096, 64, "b")
	r.run(nil).launches(2, "ranges")
	r.Nodes[0].Range = ir.Range{Dims: 2, Global: [3]int64{64, 64, 1}, Local: [3]int64{8, 8, 1}}
	r.run(nil).launches(2, "ranges")

	r.Nodes = nil
	r.launch("inc", 1<<20, 0, "a", "b")
	r.launch("inc", 1<<20, 0, "c", "d")
	r.run(nil).launches(1)
	r.run(func(o *Options) { o.Mode = Auto }).launches(2, "no-gain")

	r.Nodes = nil
	r.launch("inc", 4096, 0, "a", "b")
	r.launch("say", 1, 0, "b")
	r.launch("inc", 4096, 0, "b", "b")
	r.launch("add", 4096, 0, "a", "b")
	r.run(nil).launches(3, "prints").launches(3, "cycle")

	r.Nodes = nil
	r.launch("inc", 4096, 0, "a", "b")
	r.launch("reverse", 4096, 0, "b", "a")
	_, err := Run(t.Context(), &r.Graph, Options{Target: gpu, Require: true})
	if fault, ok := errors.AsType[*ir.GraphError](err); !ok || !strings.Contains(fault.Message, "inc writes b at k.cl:1, and reverse reads b at k.cl:4") {
		t.Errorf("got %v", err)
	}
}

func TestFaultsInAGraph(t *testing.T) {
	const source = `kernel void shifted(global const float *a, global float *b) { int i = get_global_id(0); if (i > 0) b[i] = a[i - 1]; }
		kernel void walk(global float *a, int n) { for (int i = 0; i <= n; i += 2) a[i] = 0; }
		kernel void own(global float *a) { local float tile[32]; tile[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); a[0] = tile[0]; }`
	const elements = 4 << 20
	for want, add := range map[string]func(r *recorder){
		"":                         func(r *recorder) { r.launch("shifted", elements, 0, "a", "b"); r.launch("walk", 1, 0, "a", elements-1) },
		"inc reads a at k.cl:1":    func(r *recorder) { r.launch("inc", elements+1, 0, "a", "b") },
		"walk writes a at k.cl:3":  func(r *recorder) { r.launch("walk", 1, 0, "a", elements) },
		"own writes tile at k.cl:": func(r *recorder) { r.launch("own", 64, 64, "a") },
		"b has scope item": func(r *recorder) {
			r.launch("inc", 4096, 64, "a", "b")
			r.launch("shifted", 4096, 64, "b", "c")
			r.buffer("b").Scope = ir.ScopeItem
		},
		"b has scope group": func(r *recorder) {
			r.launch("inc", 4096, 64, "a", "b")
			r.launch("shifted", 4096, 64, "b", "c")
			r.buffer("b").Scope = ir.ScopeGroup
		},
	} {
		r := record(t, source)
		add(r)
		if _, err := Run(t.Context(), &r.Graph, Options{Target: gpu}); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTrafficCountsEachByteOnce(t *testing.T) {
	r := record(t, "")
	r.launch("inc", 1000, 0, "a", "t")
	r.launch("inc", 1000, 0, "t", "a")
	r.launch("inc", 1500, 0, "a", "b")
	if got, want := r.run(nil).Traffic, int64(4*(1500+1000+1500)); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func TestOutputIsTheSameEachTime(t *testing.T) {
	r := record(t, exchange)
	for i := range 40 {
		r.launch([]string{"inc", "flip"}[i%7%2], 4096+64*int64(i%3), 64, fmt.Sprint("a", i*i%11), fmt.Sprint("t", i%5))
		r.launch("inc", 4096, 0, fmt.Sprint("t", i*3%5), fmt.Sprint("b", i%13))
	}
	first := r.run(nil)
	for range 3 {
		if again := r.run(nil); again.code != first.code || fmt.Sprint(again.Remarks) != fmt.Sprint(first.Remarks) {
			t.Fatal("two runs differ")
		}
	}
}

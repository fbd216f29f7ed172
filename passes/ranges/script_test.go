package ranges_test

import (
	"encoding/binary"
	"go/ast"
	"go/parser"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/devicetest"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes"
)

// The tests stand in for the engine. They record a script at some sizes, and in a hook put the graph for a range in its place,
// with the Solution's values at those sizes.

// A script has the names of its sizes, its buffers of floats, and a command on each line:
//
//	mul up(n) 256 x y t n        a kernel, its global and local sizes, and its arguments; up rounds up to 256
//	copy n x y                   a count, a destination and a source; a fill has no source
//
// A buffer that is written t=n is internal, and has n elements.
type script struct{ sizes, buffers, commands string }

// A bench runs a script on a device.
type bench struct {
	script
	t       testing.TB
	device  *fusec.Device
	queue   *fusec.Queue
	program *fusec.Program
	target  ir.Target
	mode    passes.Mode
	// room is the elements of each buffer that is not internal.
	room   int
	memory map[string]fusec.Ptr[float32]
	// plans are those made so far, and least and most the extremes that the sizes have had.
	plans       []*ranged
	least, most []int64
}

type ranged struct {
	sizes.Solution
	graph  *ir.Graph
	report passes.Report
	slots  []*sizes.Expr // from 1 on
	// recorded has the bytes of each internal buffer.
	recorded map[string]*sizes.Expr
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func newBench(t testing.TB, s script, gpu bool, room int) *bench {
	b := &bench{script: s, t: t, device: devicetest.Open(t), room: room, memory: map[string]fusec.Ptr[float32]{}}
	b.queue, b.target = must(b.device.NewQueue()), b.device.Info().Target
	var text []byte
	for _, path := range []string{"../../bench/workloads/vector.cl", "../../bench/workloads/rows.cl", "testdata/kernels.cl"} {
		text = append(text, must(os.ReadFile(path))...)
	}
	b.program = must(b.device.Build(t.Context(), fusec.Source{Text: string(text)}))
	if gpu {
		b.target = devicetest.AsGPU(b.device)
	}
	for name := range strings.FieldsSeq(s.buffers) {
		if !strings.Contains(name, "=") {
			b.memory[name] = must(fusec.Alloc[float32](b.device, room, fusec.Named(name)))
		}
	}
	return b
}

func (b *bench) expr(text string) *sizes.Expr {
	var convert func(e ast.Expr) *sizes.Expr
	convert = func(e ast.Expr) *sizes.Expr {
		switch e := e.(type) {
		case *ast.BasicLit:
			return sizes.Int(must(strconv.ParseInt(e.Value, 10, 64)))
		case *ast.Ident:
			return sizes.Var(slices.Index(strings.Fields(b.sizes), e.Name))
		case *ast.ParenExpr:
			return convert(e.X)
		case *ast.BinaryExpr:
			return sizes.Apply(sizes.Op(e.Op.String()), convert(e.X), convert(e.Y))
		}
		call := e.(*ast.CallExpr)
		if name := call.Fun.(*ast.Ident).Name; name != "up" {
			return sizes.Apply(sizes.Op(name), convert(call.Args[0]), convert(call.Args[1]))
		}
		return sizes.Apply(sizes.Mul, sizes.Apply(sizes.Div, convert(call.Args[0]).Plus(255), sizes.Int(256)), sizes.Int(256))
	}
	return convert(must(parser.ParseExpr(text)))
}

func value(e *sizes.Expr, values []int64) int64 {
	n, ok := e.Eval(values)
	if !ok {
		panic(e.String() + " has no value")
	}
	return n
}

// A recording is a script at some sizes.
type recording struct {
	*fusec.Graph
	problem sizes.Problem
	// slots has the slot of some arguments, by command and place, and bytes the size of each internal buffer.
	slots map[[2]int]int
	bytes map[string]*sizes.Expr
	own   []fusec.Ptr[float32]
}

func (r *recording) free() {
	for _, p := range r.own {
		p.Free()
	}
}

// record gives each internal buffer some elements to spare.
func (b *bench) record(values []int64, spare int) *recording {
	r := &recording{Graph: b.device.NewGraph(), slots: map[[2]int]int{}, bytes: map[string]*sizes.Expr{}}
	r.problem = sizes.Problem{
		Names: strings.Fields(b.sizes), Values: values, Least: b.least, Most: b.most,
		Scalars: map[int]*sizes.Expr{}, Extents: map[int][3]*sizes.Expr{}, Buffers: map[int]*sizes.Expr{},
	}
	for text := range strings.FieldsSeq(b.buffers) {
		if name, count, internal := strings.Cut(text, "="); internal {
			b.memory[name] = must(fusec.Alloc[float32](b.device, int(max(value(b.expr(count), values), 1))+spare, fusec.Named(name), fusec.Internal(), fusec.NoInit()))
			r.bytes[name], r.own = b.expr("4*("+count+")"), append(r.own, b.memory[name])
		}
	}
	for i, line := range strings.Split(strings.TrimSpace(b.commands), "\n") {
		must(r.Add(b.command(r, i, strings.Fields(line)), r.Leaves()...))
	}
	return r
}

func (b *bench) command(r *recording, number int, words []string) fusec.Command {
	p := &r.problem
	if words[0] == "copy" || words[0] == "fill" {
		count := int(value(b.expr(words[1]), p.Values))
		p.Extents[number] = [3]*sizes.Expr{b.expr("4*(" + words[1] + ")")}
		if words[0] == "fill" {
			return fusec.Fill(b.memory[words[2]], 0.5, count)
		}
		return fusec.Copy(b.memory[words[2]], b.memory[words[3]], count)
	}
	var extent fusec.Range
	var extents [3]*sizes.Expr
	for d, text := range strings.Split(words[1], ";") {
		extent.Global = append(extent.Global, int(value(b.expr(text), p.Values)))
		if b.expr(text).Op != sizes.Const {
			extents[d] = b.expr(text)
		}
	}
	if words[2] != "-" {
		extent = extent.In(lo.Map(strings.Split(words[2], ";"), func(text string, _ int) int { return must(strconv.Atoi(text)) })...)
	}
	p.Extents[number] = extents
	var args []any
	for i, word := range words[3:] {
		memory, isBuffer := b.memory[word]
		switch {
		case isBuffer:
			args = append(args, memory)
		case word == "local":
			args = append(args, fusec.Local(1024))
		case strings.Contains(word, "."):
			args = append(args, float32(must(strconv.ParseFloat(word, 32))))
		default:
			args = append(args, int(value(b.expr(word), p.Values)))
			p.Slots++
			p.Scalars[p.Slots], r.slots[[2]int{number, i}] = b.expr(word), p.Slots
		}
	}
	return fusec.Launch(must(b.program.Kernel(words[0])), extent, args...)
}

// plan returns a plan that holds at some sizes, which it makes if it has none.
func (b *bench) plan(values ...int64) (*ranged, error) {
	if b.least == nil {
		b.least, b.most = slices.Clone(values), slices.Clone(values)
	}
	for i, n := range values {
		b.least[i], b.most[i] = min(b.least[i], n), max(b.most[i], n)
	}
	if i := slices.IndexFunc(b.plans, func(p *ranged) bool { return p.holds(values) }); i >= 0 {
		return b.plans[i], nil
	}
	r := b.record(values, 0)
	defer r.free()
	var g *ir.Graph
	_, err := r.Finalize(b.t.Context(), fusec.BeforePasses(func(given *ir.Graph) error {
		g = given
		return os.ErrClosed // the graph is all that is wanted
	}))
	if g == nil {
		b.t.Fatal(err)
	}
	for at, slot := range r.slots {
		g.Nodes[at[0]].Args[at[1]].Slot = slot
	}
	for i, buffer := range g.Buffers {
		if r.bytes[buffer.Name] != nil {
			r.problem.Buffers[i] = r.bytes[buffer.Name]
		}
	}
	report, err := passes.Run(b.t.Context(), g, passes.Options{Target: b.target, Mode: b.mode, Sizes: &r.problem})
	if err != nil {
		return nil, err
	}
	p := &ranged{Solution: r.problem.Solution, graph: g, report: report, recorded: r.bytes}
	p.slots = append(lo.Times(r.problem.Slots, func(i int) *sizes.Expr { return r.problem.Scalars[i+1] }), p.Scalars...)
	if err := g.Verify(); err != nil || !p.holds(values) {
		b.t.Fatalf("the plan for %v does not hold there, or is not valid: %v", values, err)
	}
	b.plans = append(b.plans, p)
	return p, nil
}

func (p *ranged) holds(values []int64) bool {
	return !slices.ContainsFunc(p.Conditions, func(c sizes.Condition) bool { return !c.Holds(values) })
}

// at returns a hook that puts the plan in place of a graph.
func (p *ranged) at(values []int64) fusec.Hook {
	return func(g *ir.Graph) error {
		own := p.graph.Clone()
		g.Nodes, g.Buffers = own.Nodes, append(g.Buffers, own.Buffers[len(g.Buffers):]...)
		for i, n := range g.Nodes {
			n.Alone = true
			for j, a := range n.Args {
				if a.Buffer != nil {
					n.Args[j].Buffer = g.Buffers[slices.Index(own.Buffers, a.Buffer)]
				} else if a.Slot != 0 {
					n.Args[j] = ir.Arg{Bytes: binary.LittleEndian.AppendUint64(nil, uint64(value(p.slots[a.Slot-1], values)))[:len(a.Bytes)]}
				}
			}
			for d, e := range p.Extents[p.graph.Nodes[i]] {
				if e != nil && n.Kind == ir.KernelNode {
					n.Range.Global[d] = value(e, values)
				} else if e != nil {
					n.Size = value(e, values)
				}
			}
		}
		return nil
	}
}

// results returns the bits of all the memory that is not internal, after a run.
func (b *bench) results(values []int64, spare int, opts ...fusec.Option) (bits []uint32) {
	ctx, r := b.t.Context(), b.record(values, spare)
	defer r.free()
	names := lo.Reject(strings.Fields(b.buffers), func(name string, _ int) bool { return strings.Contains(name, "=") })
	data := make([]float32, b.room)
	for seed, name := range names {
		for i := range data {
			data[i] = float32(uint32(i+1000*seed)*2654435761>>16)/65536 - 0.25
		}
		must(0, b.memory[name].Write(ctx, data))
	}
	x := must(r.Finalize(ctx, append(opts, fusec.Strict(), fusec.Fuse(fusec.Never))...))
	defer x.Close()
	must(0, must(b.queue.Submit(x)).Wait(ctx))
	for _, name := range names {
		must(0, b.memory[name].Read(ctx, data))
		for _, f := range data {
			bits = append(bits, math.Float32bits(f))
		}
	}
	return bits
}

// compare checks that a plan gives the bits that the commands do, and so leaves the rest of each buffer alone.
func (b *bench) compare(p *ranged, values []int64) {
	b.t.Helper()
	var spare int64 // a plan may need more than was recorded
	for buffer, bytes := range p.Buffers {
		spare = max(spare, value(bytes, values)-value(p.recorded[buffer.Name], values))
		if value(bytes, values) > buffer.Size {
			b.t.Errorf("at %v, %s needs more than it has in the graph", values, buffer)
		}
	}
	want, got := b.results(values, 0), b.results(values, int(spare+3)/4, fusec.BeforePasses(p.at(values)))
	for i := range want {
		if got[i] != want[i] {
			b.t.Fatalf("at %v, element %d of buffer %d is %#x, and unfused %#x", values, i%b.room, i/b.room, got[i], want[i])
		}
	}
}

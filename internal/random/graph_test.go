package random

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/expr"
	"github.com/fusec/fusec/internal/number"
)

// A buffer has two windows, each with room for all that a kernel touches at any of the offsets.
type buffer struct {
	name, scalar string
	internal     bool
	memory       fusec.Ptr[byte]
	first        []byte // nil if a node allocates it
}

type place struct {
	*buffer
	window, offset int
}

// A graph is being drawn.
type graph struct {
	t          *rapid.T
	library    *library
	queue      *fusec.Queue
	g, w, n    int
	buffers    []*buffer
	written    []place
	last       call
	optional   place // the last output that may be null
	outOfOrder bool
	// depth counts the loops and branches that are being drawn, and controlled is set once there is one.
	depth      int
	controlled bool
	drawn      int // commands
	// changes are made after the first run.
	changes []fusec.Change
	// first has the first value of each size. Of those that change, some are used, and resizes has a change of each for each later run.
	first   expr.Names
	sizes   []size
	used    []string
	ranged  bool // an update has got a plan for a range
	resizes [][]fusec.Change
}

// chance is true one time in n, and shrinks to false.
func (g *graph) chance(n int, label string) bool {
	return rapid.Uint32().Draw(g.t, label)*2654435761>>8%uint32(n) == uint32(n-1)
}

// among draws evenly, where rapid's own generators favour the first few.
func among[T any](g *graph, label string, choices ...T) T {
	return choices[rapid.Uint32().Draw(g.t, label)*2654435761>>8%uint32(len(choices))]
}

func (g *graph) must(err error) {
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *graph) windowSize() int { return 4*g.n + 16 }

func (g *graph) newBuffer(scalar string) *buffer {
	b := &buffer{name: fmt.Sprint(scalar, len(g.buffers)), scalar: scalar, internal: g.chance(3, "internal")}
	t := number.Type{Scalar: scalar, Lanes: 1}
	random := rand.New(rand.NewPCG(uint64(len(g.buffers)), 1))
	b.first = make([]byte, 2*g.windowSize()*int(t.Size()))
	for lane := range slices.Chunk(b.first, int(t.Size())) {
		number.PutBits(lane, random.Uint64N(100))
		if t.IsFloat() {
			number.PutFloat(lane, random.Float64())
		}
	}
	opts := []fusec.AllocOption{fusec.Named(b.name)}
	g.buffers = append(g.buffers, b)
	if b.internal && scalar == "float" && g.chance(4, "by a node") {
		memory, allocate := fusec.AllocNode[float32](g.library.device, 2*g.windowSize(), opts...)
		g.t.Log("allocate and fill ", b.name)
		g.enqueue(allocate)
		g.enqueue(fusec.Fill(memory, 0.5, memory.Len()))
		b.memory, b.first = fusec.Cast[byte](memory), nil
		return b
	}
	if b.internal {
		opts = append(opts, fusec.Internal())
	}
	var err error
	b.memory, err = fusec.Alloc[byte](g.library.device, len(b.first), opts...)
	g.must(err)
	return b
}

// place draws a pointer that is in none of the windows to avoid. An input is most often a recent result.
func (g *graph) place(scalar string, input bool, avoid ...place) place {
	usable := func(p place) bool {
		return p.scalar == scalar && !slices.ContainsFunc(avoid, func(q place) bool { return p.buffer == q.buffer && p.window == q.window })
	}
	var candidates []place
	for _, p := range slices.Backward(g.written) {
		if input && usable(p) && !g.chance(3, "older") {
			return p
		}
	}
	for _, b := range g.buffers {
		if p := (place{b, among(g, "window", 0, 0, 0, 1), among(g, "offset", 0, 0, 0, 0, 0, 1, 4)}); usable(p) {
			candidates = append(candidates, p)
		}
	}
	if len(candidates) == 0 || !g.chance(2, "reuse") {
		return place{buffer: g.newBuffer(scalar)}
	}
	return among(g, "buffer", candidates...)
}

func (g *graph) pointer(p place) fusec.Ptr[byte] {
	return p.memory.Add((p.window*g.windowSize() + p.offset) * int(number.Type{Scalar: p.scalar, Lanes: 1}.Size()))
}

func (p place) String() string {
	return fmt.Sprintf("%s[window %d + %d, internal %t]", p.name, p.window, p.offset, p.internal)
}

// extent draws a range for a kernel, with its count and its group size.
func (g *graph) extent(k kernel) (r extent, count string, size int) {
	n, w, h := g.cells(), g.width(), "rows"
	count, size = fmt.Sprintf("max(%s - short, 0)", among(g, "count", n, n, n, n, n, n+" - 1", n+" / 2")), g.g
	if g.chance(5, "smaller groups") {
		size = max(g.g/4, 1)
	}
	switch local := among(g, "local", 0, g.g, g.g, 64); k.shape {
	case line, offsetLine:
		r = items(roundUp(count, max(local, 1)))
		if local > 0 {
			r = r.in(local)
		}
		if k.shape == offsetLine {
			r.offset = []int{among(g, "origin", 1, g.g, 7)}
		}
	case plane:
		r = items(w, h)
		if local > 0 {
			r = items(roundUp(w, 8), roundUp(h, 4)).in(8, 4)
		}
	case cube:
		r = items(size, fmt.Sprint(w, " / ", size), h)
	case strided:
		r = items(among[any](g, "items", n, w, 8*g.g, 2*g.g)).in(g.g)
	case groups:
		r = items(n).in(size)
	case rows:
		r = items(fmt.Sprint(h, " * ", size)).in(size)
	case ownRows:
		r = items(h)
	case fewGroups, stridedSum:
		r = items(among[any](g, "items", n, w, w, 2*g.g)).in(size)
	case tiles:
		r = items(w, h).in(size, 1)
	}
	return r, count, size
}

func (g *graph) launch() fusec.Command {
	k := among(g, "kernel", g.library.kernels...)
	if last := g.last; last.kernel.stencil && !g.chance(3, "no more sweeps") {
		// Back and forth between two buffers, or on to a third.
		if g.chance(3, "third") {
			last.a = g.place(last.a.scalar, false, last.out, last.b)
		}
		if last.a.buffer != last.b.buffer || last.a.window != last.b.window {
			return g.launchWith(call{last.kernel, last.out, last.b, last.a})
		}
	}
	a, b := g.place(k.types[0], true), g.place(k.types[1], true)
	out := a
	if !k.inPlace || a.scalar != k.types[2] || b.buffer == a.buffer && b.window == a.window || !g.chance(2, "in place") {
		out = g.place(k.types[2], false, a, b)
	}
	return g.launchWith(call{k, a, b, out})
}

// A call is a kernel with its pointers.
type call struct {
	kernel    kernel
	a, b, out place
}

func (g *graph) launchWith(c call) fusec.Command {
	k, a, b, out := c.kernel, c.a, c.b, c.out
	g.last = c
	moved := out // where out may point later
	if out != a {
		moved.offset = 1
	}
	r, count, size := g.extent(k)
	alpha := among(g, "alpha", 0.75, 1, 3, 0.5)
	g.t.Logf("%v over %v: a=%v b=%v out=%v count=%s g=%d alpha=%v\n%s", k.name, r, a, b, out, count, size, alpha, k.source)
	g.written = append(g.written, out)
	code, err := g.library.program.Kernel(k.name)
	g.must(err)
	counted := g.number(count)
	if g.sizes == nil {
		counted = changing(g, "count", g.value(count), g.value(count)/2)
	}
	return g.launchOver(code, r, g.pointer(a), g.pointer(b), changing(g, "out", g.pointer(out), g.pointer(moved)), fusec.Local(4*size),
		counted, g.number(g.cells()), g.number(g.width()), size, g.scalar(alpha))
}

// changing returns an argument, which now and then is dynamic and has another value in the second run.
func changing[T any](g *graph, name string, first, second T) any {
	if !g.chance(map[string]int{"alpha": 4, "count": 40, "out": 40}[name], "dynamic") {
		return first
	}
	g.t.Log(name, " of that launch changes")
	d := fusec.NewDynamic(first)
	g.changes = append(g.changes, d.To(second))
	return d
}

func (g *graph) hostTask() fusec.Command {
	p := g.place("float", true)
	g.t.Logf("a host task changes %v", p)
	memory := fusec.Cast[float32](g.pointer(p))
	task := fusec.HostTask(func(ctx context.Context) error {
		return memory.Map(ctx, g.n, slices.Reverse)
	})
	if g.chance(2, "undeclared") {
		return task
	}
	return task.Uses(memory)
}

// enqueue records a command. On a queue that is out of order, a barrier follows it.
func (g *graph) enqueue(c fusec.Command) {
	_, err := g.queue.Enqueue(c)
	g.must(err)
	if g.outOfOrder {
		_, err = g.queue.Enqueue(fusec.Barrier())
		g.must(err)
	}
}

func (g *graph) transfer() fusec.Command {
	floats := func(p place) fusec.Ptr[float32] { return fusec.Cast[float32](g.pointer(p)) }
	count, from := g.cells()+among(g, "count", "", "", " / 2", " * 4"), g.place("float", true)
	to := g.place("float", false, from)
	g.written = append(g.written, to)
	if g.chance(2, "fill") {
		g.t.Logf("fill %s of %v", count, to)
		return fusec.FillSized(floats(to), 3, g.sized(count))
	}
	g.t.Logf("copy %s of %v to %v", count, from, to)
	return fusec.CopySized(floats(to), floats(from), g.sized(count))
}

func (g *graph) commands(count int) {
	for range count {
		next := g.launch
		switch {
		case g.chance(8, "transfer"):
			next = g.transfer
		case g.chance(25, "host task"):
			next = g.hostTask
		case g.chance(16, "optional output"):
			next = g.optionalLaunch
		case g.depth < deepest && g.chance(*controls, "loop or branch"):
			next = g.control
		}
		c := next()
		g.enqueue(c.At(fmt.Sprint("command ", g.drawn)))
		g.drawn++
	}
}

// record draws the commands.
func (g *graph) record() *fusec.Graph {
	g.g = among(g, "g", 8, 32, 1, 4)
	g.w = g.g * among(g, "groups in a row", 3, 1, 4, 5, 3, 4, 37)
	g.n = g.w * among(g, "rows", 13, 4, 24, 37)
	if g.n > 8192 {
		g.n = 4 * g.w
	}
	g.t.Logf("n=%d w=%d", g.n, g.w)
	g.drawSizes()
	var opts []fusec.QueueOption
	g.outOfOrder = g.chance(4, "out of order")
	if g.outOfOrder {
		opts = append(opts, fusec.OutOfOrder())
	}
	q, err := g.library.device.NewQueue(opts...)
	g.must(err)
	g.queue = q
	recorded := g.library.device.NewGraph()
	g.must(q.BeginRecording(recorded))
	defer q.EndRecording()
	g.commands(among(g, "commands", 2, 3, 4, 5, 6))
	for _, b := range g.buffers {
		if b.first == nil {
			g.enqueue(fusec.FreeNode(b.memory))
		}
	}
	return recorded
}

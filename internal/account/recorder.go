package account

import (
	"encoding/binary"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A Recorder makes the account of one run. The driver of the passes shows it the graph at the right times.
type Recorder struct {
	account Account
	passes  *pass.Context
	places  map[*ir.Buffer]int32
	loads   map[string]int32 // by what they hold
	// changed has the loads of the launches that passes have gained on, by their first command.
	changed map[int32]int32
}

// NewRecorder returns a recorder that shares the analyses of the passes.
func NewRecorder(passes *pass.Context) *Recorder {
	return &Recorder{passes: passes, places: map[*ir.Buffer]int32{}, loads: map[string]int32{}, changed: map[int32]int32{}}
}

// Ran notes that a pass has run.
func (r *Recorder) Ran(name string) { r.account.Passes = append(r.account.Passes, name) }

// Commands measures a graph that is specialized, and has one node for each command. Its edges stand until [Recorder.Edges]
// is shown better ones.
func (r *Recorder) Commands(g *ir.Graph) {
	r.Edges(g)
	measure := r.meter(g)
	r.account.Commands = make([]Node, 0, len(g.Nodes))
	for _, n := range g.Nodes {
		if n.Launches() {
			r.account.Commands = append(r.account.Commands, Node{first(n), measure(n)})
		}
	}
}

// Edges takes those of a graph that has one node for each command.
func (r *Recorder) Edges(g *ir.Graph) {
	r.account.Edges = make([]Edge, 0, lo.SumBy(g.Nodes, func(n *ir.Node) int { return len(n.After) }))
	for _, n := range g.Nodes {
		for _, m := range n.After {
			r.account.Edges = append(r.account.Edges, Edge{first(m), first(n)})
		}
	}
}

// Launches measures a graph in which it is settled what each launch reads and writes. Later passes only change how it
// does that, in code that is not meant to be analysed.
func (r *Recorder) Launches(g *ir.Graph) {
	measure := r.meter(g)
	for _, n := range pass.Nodes(g) {
		if !pass.Tentative(n) {
			r.changed[first(n)] = measure(n)
		}
	}
	for _, n := range g.Nodes {
		if moved, streamed := r.passes.Streamed[n]; streamed {
			r.changed[first(n)] = r.intern(Load{Moved: lo.Map(moved, func(m pass.Moved, _ int) Moved {
				return Moved{Buffer: r.places[m.Buffer], Read: m.Read, Written: m.Written}
			})})
		}
	}
}

// Finish returns the account of a graph as it will be launched, and gives each remark its bytes at stake.
func (r *Recorder) Finish(g *ir.Graph) *Account {
	r.number(g)
	loadOf := make(map[int32]int32, len(g.Nodes))
	for _, n := range g.Nodes {
		loadOf[first(n)] = -1
	}
	for _, c := range r.account.Commands {
		if lo.HasKey(loadOf, c.Command) {
			loadOf[c.Command] = c.Load
		}
	}
	launches := map[*ir.Node]*Load{}
	for _, n := range g.Nodes {
		load := lo.ValueOr(r.changed, first(n), loadOf[first(n)])
		if n.Launches() && load >= 0 {
			r.account.Launches = append(r.account.Launches, Node{first(n), load})
			launches[n] = &r.account.Loads[load]
		}
	}
	r.weigh(g, launches)
	return new(r.account) // which does not keep the passes' state alive
}

func first(n *ir.Node) int32 { return int32(lo.FirstOr(n.Commands, -1)) }

// number notes the buffers that are new.
func (r *Recorder) number(g *ir.Graph) {
	for _, b := range g.Buffers[len(r.account.Buffers):] {
		r.places[b] = int32(len(r.account.Buffers))
		r.account.Buffers = append(r.account.Buffers, b.Name)
	}
}

// meter returns a function that gives a node's place in Loads, and looks at each distinct launch once.
func (r *Recorder) meter(g *ir.Graph) func(*ir.Node) int32 {
	type launch struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	r.number(g)
	known := map[launch]int32{}
	return func(n *ir.Node) int32 {
		if !pass.Specialized(n) {
			return r.intern(r.unanalysed(n))
		}
		key := launch{n.Kernel, n.Range}
		if !lo.HasKey(known, key) {
			known[key] = r.intern(r.analysed(n))
		}
		return known[key]
	}
}

// analysis returns that of the passes, if they have one. Making them one would take from their budget, and so change the plan.
func (r *Recorder) analysis(n *ir.Node) *access.Analysis {
	if a := r.passes.Analyzed(n.Kernel, n.Range); a != nil {
		return a
	}
	return new(pass.Context).Analyze(n.Kernel, n.Range)
}

func (r *Recorder) analysed(n *ir.Node) (l Load) {
	a, endsReading := r.analysis(n), map[*ir.Memory]bool{}
	for _, x := range a.Accesses() {
		endsReading[x.Mem] = !x.Writes()
	}
	for _, m := range cost.Traffic(n.Kernel, n.Range, a) {
		l.Moved = append(l.Moved, Moved{r.places[abi.BufferOf(n, m.Mem)], int64(m.Read), int64(m.Written), endsReading[m.Mem]})
	}
	return l
}

func (r *Recorder) unanalysed(n *ir.Node) (l Load) {
	switch n.Kind {
	case ir.CopyNode:
		l.Moved = []Moved{{r.places[n.Args[1].Buffer], n.Size, 0, true}, {r.places[n.Args[0].Buffer], 0, n.Size, false}}
	case ir.FillNode:
		l.Moved = []Moved{{r.places[n.Args[0].Buffer], 0, n.Size, false}}
	default:
		l.Assumed = true
		for _, b := range lo.Uniq(lo.FilterMap(n.Args, func(a ir.Arg, _ int) (*ir.Buffer, bool) { return a.Buffer, a.Buffer != nil })) {
			l.Moved = append(l.Moved, Moved{r.places[b], b.Size, b.Size, false})
		}
	}
	return l
}

func (r *Recorder) intern(l Load) int32 {
	key := []byte{lo.Ternary[byte](l.Assumed, 1, 0)}
	for _, m := range l.Moved {
		for _, n := range [...]int64{int64(m.Buffer), m.Read, m.Written, lo.Ternary[int64](m.EndsReading, 1, 0)} {
			key = binary.AppendVarint(key, n)
		}
	}
	place, ok := r.loads[string(key)]
	if !ok {
		place, l.Moved = int32(len(r.account.Loads)), slices.Clip(l.Moved)
		r.loads[string(key)], r.account.Loads = place, append(r.account.Loads, l)
	}
	return place
}

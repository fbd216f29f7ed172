package stream

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A rewriter makes the graph take a route.
type rewriter struct {
	*pass.Context
	graph *ir.Graph
	twins map[*array]*array
	// into gives the launch that does a node's work.
	into map[*ir.Node]*ir.Node
}

// rewrite keeps the order of the list. It leaves the edges that the twins need to the driver.
func rewrite(g *ir.Graph, found arrays, r *route, live []*liveSet, ctx *pass.Context) {
	w := &rewriter{Context: ctx, graph: g, twins: map[*array]*array{}, into: map[*ir.Node]*ir.Node{}}
	old := g.Nodes
	g.Nodes = nil
	for ; r.next != nil; r = r.next {
		members, before := old[:r.steps], live[0]
		old, live = old[r.steps:], live[r.steps:]
		if r.schedule != nil {
			g.Nodes = append(g.Nodes, w.launch(r, members, before))
		} else {
			for _, n := range members {
				w.redirect(n, found, r.away)
			}
			g.Nodes = append(g.Nodes, members...)
		}
		for _, t := range r.copies {
			g.Nodes = append(g.Nodes, w.copy(t, old[0]))
		}
	}
	for _, n := range g.Nodes {
		after := lo.Map(n.After, func(m *ir.Node, _ int) *ir.Node { return lo.ValueOr(w.into, m, m) })
		n.After = lo.Without(lo.Uniq(after), n)
	}
}

// place returns an array, or its twin.
func (w *rewriter) place(a *array, away bool) *array {
	if !away {
		return a
	}
	if w.twins[a] == nil {
		b, m := w.AddScratch(w.graph, a.buffer, a.buffer.Size), *a.memory
		m.Name = b.Name
		w.twins[a] = &array{buffer: b, memory: &m}
	}
	return w.twins[a]
}

func give(signature *abi.Signature, a *array) *ir.Memory {
	return signature.Give(a.memory, ir.Arg{Kind: ir.PointerArg, Buffer: a.buffer})
}

// redirect gives a node the twins of its buffers that are away.
func (w *rewriter) redirect(n *ir.Node, found arrays, away fieldSet) {
	args, with := slices.Clone(n.Args), map[*ir.Memory]*ir.Memory{}
	var which []byte
	for i, arg := range args {
		if a := found[arg.Buffer]; a != nil && away.has(a.fields[0]) {
			twin := w.place(a, true)
			args[i].Buffer, with[n.Kernel.Params[i].Mem], which = twin.buffer, twin.memory, fmt.Appendf(which, "%p", twin)
		}
	}
	if len(with) == 0 {
		return
	}
	type question struct {
		kernel *ir.Kernel
		twins  string
	}
	pass.Commit(n)
	n.Args, n.Kernel = args, pass.Once(w.Context, question{n.Kernel, string(which)}, func() *ir.Kernel { return replaced(n.Kernel, with) })
}

// launch returns the node for the first steps of a route, given what is live before them.
func (w *rewriter) launch(r *route, members []*ir.Node, live *liveSet) *ir.Node {
	n, k := &ir.Node{Range: r.schedule.extent(), Alone: true}, &ir.Kernel{}
	var signature abi.Signature
	names := binding{from: map[*field]*ir.Memory{}, to: map[*field]*ir.Memory{}}
	var places []byte
	for _, f := range r.schedule.fields() {
		names.from[f] = give(&signature, w.place(f.array, r.away.has(f)))
		names.to[f] = give(&signature, w.place(f.array, r.next.away.has(f)))
		places = fmt.Appendf(places, "%p%p", names.from[f], names.to[f])
	}
	for _, m := range members {
		slots := map[*ir.Memory]*ir.Memory{}
		for i, p := range m.Kernel.Params {
			slots[p.Mem] = signature.Adopt(&w.Spares, p.Mem, m.Args[i])
		}
		names.slots, w.into[m] = append(names.slots, slots), n
		n.Commands, n.After = append(n.Commands, m.Commands...), append(n.After, m.After...)
		k.Std = max(k.Std, m.Kernel.Std)
		if pass.HasMath(m) {
			k.Math = m.Kernel.Math
		}
	}
	type question struct {
		schedule *schedule
		places   string
	}
	kernels := lo.Uniq(lo.Map(members, func(m *ir.Node, _ int) string { return m.Kernel.Name }))
	k.Name, k.Params = "stream_"+strings.Join(kernels[:min(len(kernels), 4)], "_"), signature.Params
	n.Kernel, n.Args, n.Label = k, signature.Args, pass.Label(members[0].Label, len(n.Commands))
	abi.Become(n, pass.Once(w.Context, question{r.schedule, string(places)}, func() *ir.Kernel {
		return abi.Trimmed(ssa.WithBody(k, r.schedule.emit(names)))
	}))
	if w.Target.GPU {
		n.Kernel = pass.Once(w.Context, n.Kernel, func() *ir.Kernel { return unrestricted(n.Kernel) })
	}
	w.Streamed[n] = w.moved(r, live)
	if w.Fusions > 0 {
		w.Fusions -= len(members) - 1
	}
	return n
}

// moved returns what the first launch of a route reads and writes. Fields of which it touches few cells are left out.
func (w *rewriter) moved(r *route, live *liveSet) (list []pass.Moved) {
	add := func(f *field, away bool) *pass.Moved {
		b := w.place(f.array, away).buffer
		if !slices.ContainsFunc(list, func(m pass.Moved) bool { return m.Buffer == b }) {
			dead := f.whole() && lo.EveryBy(f.fields, func(f *field) bool { return live.cells[f.number] == affine.False })
			list = append(list, pass.Moved{Buffer: b, Dead: dead})
		}
		return &list[slices.IndexFunc(list, func(m pass.Moved) bool { return m.Buffer == b })]
	}
	for _, s := range r.schedule.sources {
		add(s.field, r.away.has(s.field)).Read += s.field.bytes(s.demand)
	}
	for _, s := range r.schedule.sinks {
		add(s.field, r.next.away.has(s.field)).Written += s.field.bytes(s.cells)
	}
	return list
}

// unrestricted returns a kernel whose pointers may overlap, as far as its driver knows. NVIDIA's would otherwise put
// each load off until just before its use, past the barriers.
func unrestricted(k *ir.Kernel) *ir.Kernel {
	unsized := map[*ir.Memory]*ir.Memory{}
	for _, p := range k.Params {
		if p.Mem.Space == ir.Global {
			unsized[p.Mem] = &ir.Memory{Name: p.Mem.Name, Space: ir.Global, Align: p.Mem.Align}
		}
	}
	return replaced(k, unsized)
}

// replaced returns a kernel with other memories for some of its parameters.
func replaced(k *ir.Kernel, with map[*ir.Memory]*ir.Memory) *ir.Kernel {
	k = k.Clone()
	for i, p := range k.Params {
		if m := with[p.Mem]; m != nil {
			k.Params[i].Name, k.Params[i].Mem = m.Name, m
		}
	}
	for v := range ir.Walk(k.Body) {
		v.Mem = lo.ValueOr(with, v.Mem, v.Mem)
	}
	return k
}

// Package trips lets the other passes do more with the bodies of loops and branches, which they otherwise take one at a time,
// with all their memory needed before and after.
package trips

import (
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// The nodes that wait for the same gates are a stretch: they run together, with no start or end of a body among them. An
// internal buffer is local if each stretch reads of it only what it has itself written. Nothing in it then outlasts a body:
//
//	t = f(x); y = g(t); while c { t = f(y); s = h(s, t) }        t is local; s is not, though it may be internal
//
// That is shown if one launch fills what a later one reads. Failing that, it is shown if the passes would internalize the buffer
// in that stretch alone, since they do so only where nothing needs its earlier contents.

// Locals takes the local buffers from the arguments of the nodes that enclose bodies.
func Locals(g *ir.Graph, ctx *pass.Context) error {
	local := map[*ir.Buffer]bool{}
	for _, n := range g.Nodes {
		for _, a := range n.Args {
			if n.Control != nil && a.Buffer.Internal && !a.Buffer.Exposed {
				local[a.Buffer] = true
			}
		}
	}
	if len(local) == 0 {
		return nil
	}
	dropSeen(g, local)
	gates := gating.Find(g)
	stretches := lo.PartitionBy(pass.Nodes(g), func(n *ir.Node) gating.Set { return gates[n] })
	// A buffer that turns out to be needed may make the passes keep the reads that feed it.
	for before := -1; len(local) != before; {
		before = len(local)
		for _, nodes := range stretches {
			dropCarried(g, nodes, local, ctx)
		}
	}
	for _, n := range g.Nodes {
		if n.Control != nil {
			n.Args = lo.Reject(n.Args, func(a ir.Arg, _ int) bool { return local[a.Buffer] })
		}
	}
	return nil
}

// dropSeen drops the buffers that are used in ways that the analysis does not see.
func dropSeen(g *ir.Graph, local map[*ir.Buffer]bool) {
	for _, n := range g.Nodes {
		for _, a := range n.Args {
			if !pass.Specialized(n) && (n.Control == nil || a.Kind == ir.LoadArg) {
				delete(local, a.Buffer)
			}
		}
		if !pass.Specialized(n) {
			continue
		}
		for v := range ir.Walk(n.Kernel.Body) {
			if v.Op == ir.OpAddr || v.Volatile {
				delete(local, abi.BufferOf(n, v.Mem))
			}
		}
	}
}

// dropCarried drops the buffers of which a stretch may read earlier contents.
func dropCarried(g *ir.Graph, nodes []*ir.Node, local map[*ir.Buffer]bool, ctx *pass.Context) {
	doubtful := unfilled(nodes, local, ctx)
	if len(doubtful) == 0 {
		return
	}
	// In the trial, every other buffer is needed afterwards, and no promise says that these start undefined.
	standIns := lo.SliceToMap(g.Buffers, func(b *ir.Buffer) (*ir.Buffer, *ir.Buffer) {
		own := new(*b)
		own.Internal, own.NoInit, own.Parent = local[b], false, nil
		return b, own
	})
	trial := ctx.Subgraph(g, nodes)
	trial.Buffers = lo.Map(g.Buffers, func(b *ir.Buffer, _ int) *ir.Buffer { return standIns[b] })
	for _, n := range trial.Nodes {
		for i, a := range n.Args {
			n.Args[i].Buffer = standIns[a.Buffer]
		}
	}
	failed := ctx.Try(trial) == nil
	used := lo.Keyify(lo.FlatMap(trial.Nodes, func(n *ir.Node, _ int) []*ir.Buffer {
		return lo.Map(n.Args, func(a ir.Arg, _ int) *ir.Buffer { return a.Buffer })
	}))
	maps.DeleteFunc(local, func(b *ir.Buffer, _ bool) bool { return doubtful[b] && (failed || lo.HasKey(used, standIns[b])) })
}

// unfilled returns those of some buffers of which a stretch may read bytes that no one launch before has filled.
func unfilled(nodes []*ir.Node, among map[*ir.Buffer]bool, ctx *pass.Context) map[*ir.Buffer]bool {
	doubtful, stores := map[*ir.Buffer]bool{}, map[*ir.Buffer][][]*access.Access{}
	for _, n := range lo.UniqBy(nodes, func(n *ir.Node) lo.Tuple2[*ir.Kernel, ir.Range] { return lo.T2(n.Kernel, n.Range) }) {
		for b, accesses := range lo.GroupBy(ctx.Accesses(n), func(x *access.Access) *ir.Buffer { return abi.BufferOf(n, x.Mem) }) {
			stores[b] = append(stores[b], accesses)
		}
		for _, x := range ctx.Accesses(n) {
			b := abi.BufferOf(n, x.Mem)
			earlier := stores[b][:len(stores[b])-1]
			if among[b] && !doubtful[b] && x.Reads() && !slices.ContainsFunc(earlier, func(all []*access.Access) bool { return access.Fill(all, x.Hull()) }) {
				doubtful[b] = true
			}
		}
	}
	return doubtful
}

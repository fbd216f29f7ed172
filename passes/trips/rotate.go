package trips

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/nesting"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// The end of one trip cannot share a launch with the start of the next, since the test of the condition lies between. But
// launches at the start that write only local buffers can run before the test: if that fails, nobody sees what they did.
// Loop rotation moves this head to the end of the body, and puts a copy before the loop:
//
//	while c { s = sum(x); x = x / s; c = … }        s = sum(x); while c { x = x / s; c = …; s = sum(x) }
//
// The head now runs once more than was asked, on contents that it was never meant for. So it must be unable to fault or to hang.

// A body that is longer than this gains too little from the one launch that it could save; and a head has at most so many.
const longestBody, longestHead = 64, 6

// Rotate rotates each loop that is then faster.
func Rotate(g *ir.Graph, ctx *pass.Context) error {
	within, err := nesting.Find(g)
	if err != nil || within == nil || ctx.Fusions >= 0 {
		return nil //nolint:nilerr // planning reports it
	}
	bodies := lo.GroupBy(g.Nodes, func(n *ir.Node) *ir.Node { return within[n] })
	for _, while := range lo.Filter(g.Nodes, func(n *ir.Node, _ int) bool { return n.Kind == ir.WhileNode }) {
		body, end := lo.DropRight(bodies[while], 1), lo.LastOrEmpty(bodies[while])
		if len(body) > longestBody || !lo.EveryBy(body, pass.Specialized) {
			continue
		}
		l := loop{ctx, g, while, end, body}
		if head := l.bestHead(); head > 0 {
			l.rotate(head)
			ctx.InvalidateEdges()
		}
	}
	return nil
}

// A loop has only launches in its body.
type loop struct {
	*pass.Context
	graph      *ir.Graph
	while, end *ir.Node
	body       []*ir.Node
}

// bestHead returns how many launches to move.
func (l loop) bestHead() (best int) {
	most := 0
	for most < min(len(l.body)-1, longestHead) && l.mayRunEarly(l.body[most]) {
		most++
	}
	if most == 0 {
		return 0
	}
	least := l.time(0)
	for head := 1; head <= most; head++ {
		if time := l.time(head); cost.RotationPays(time, least) {
			best, least = head, time
		}
	}
	return best
}

func (l loop) mayRunEarly(n *ir.Node) bool {
	for _, u := range l.Uses(n) {
		// A promise of scope need hold only for the contents that the launch was meant for.
		if u.Writes && (!u.Buffer.Internal || lists(l.end, u.Buffer)) || u.Buffer.Scope != ir.ScopeNone {
			return false
		}
	}
	for _, x := range l.Accesses(n) {
		if !x.Avoids(-1<<48, 0) || !x.Avoids(x.Mem.Size, 1<<48) || !x.Offset.Bounds().Finite() || x.Ordered() {
			return false
		}
	}
	a := l.Analyze(n.Kernel, n.Range)
	return !n.Kernel.Any(func(v *ir.Value) bool {
		if traits.IsLoop(v) {
			_, ends := a.Trips(v, 1<<20)
			return !ends
		}
		return v.Op.IsDivision() && (v.Args[1].Op != ir.OpConst || v.Args[1].Int <= 0) ||
			traits.IsBarrier(v) && !a.When(v).Known() || v.Op == ir.OpCollective
	})
}

func lists(marker *ir.Node, b *ir.Buffer) bool {
	return slices.ContainsFunc(marker.Args, func(a ir.Arg) bool { return a.Buffer == b })
}

// carried returns the arguments for the local buffers that a head writes, and the rest of the body reads.
func (l loop) carried(head int) []ir.Arg {
	touched := func(nodes []*ir.Node, writes bool) []*ir.Buffer {
		uses := lo.FlatMap(nodes, func(n *ir.Node, _ int) []pass.Use { return l.Uses(n) })
		return lo.Uniq(lo.FilterMap(uses, func(u pass.Use, _ int) (*ir.Buffer, bool) { return u.Buffer, u.Writes == writes }))
	}
	read := touched(l.body[head:], false)
	return lo.FilterMap(touched(l.body[:head], true), func(b *ir.Buffer, _ int) (ir.Arg, bool) {
		return ir.Arg{Kind: ir.PointerArg, Buffer: b}, slices.Contains(read, b)
	})
}

// time returns the estimate for a trip that starts after a head.
func (l loop) time(head int) float64 {
	trial := l.Subgraph(l.graph, slices.Concat([]*ir.Node{l.while}, l.body[head:], l.body[:head], []*ir.Node{l.end}))
	for _, marker := range []*ir.Node{trial.Nodes[0], lo.LastOrEmpty(trial.Nodes)} {
		marker.Args = slices.Concat(marker.Args, l.carried(head))
	}
	for i, n := range trial.Nodes {
		n.After = lo.Filter(trial.Nodes[:i], func(m *ir.Node, _ int) bool { return !m.Works() || !n.Works() || conflict(m, n, l.Context) })
	}
	launches := l.Try(trial)
	if launches == nil {
		return math.Inf(1)
	}
	return lo.SumBy(launches, func(launch pass.Launch) float64 { return max(launch.Time, cost.Launch) })
}

func conflict(first, second *ir.Node, ctx *pass.Context) bool {
	return slices.ContainsFunc(ctx.Uses(first), func(u pass.Use) bool {
		return slices.ContainsFunc(ctx.Uses(second), func(v pass.Use) bool { return u.Buffer == v.Buffer && (u.Writes || v.Writes) })
	})
}

// rotate leaves only the edges that say where each node belongs.
func (l loop) rotate(head int) {
	carried, early := l.carried(head), (&ir.Graph{Nodes: l.body[:head]}).Clone().Nodes
	for _, n := range early {
		n.After = slices.Clone(l.while.After)
	}
	for _, n := range l.body {
		n.After = []*ir.Node{l.while}
	}
	l.while.After, l.while.Args = slices.Concat(l.while.After, early), slices.Concat(l.while.Args, carried)
	l.end.After, l.end.Args = append(slices.Clone(l.body), l.while), slices.Concat(l.end.Args, carried)
	nodes := lo.Without(l.graph.Nodes, l.body[:head]...)
	nodes = slices.Insert(nodes, slices.Index(nodes, l.end), l.body[:head]...)
	l.graph.Nodes = slices.Insert(nodes, slices.Index(nodes, l.while), early...)
}

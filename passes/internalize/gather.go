package internalize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

// Gather makes buffers parts of one allocation, where the host cannot start launches as fast as the device ends them.
// Those buffers are small, and hold nothing from one run to the next. A launch is then given that allocation just once.
func Gather(g *ir.Graph, ctx *pass.Context) error {
	if !gatherPays(g, ctx) {
		return nil
	}
	users, unordered := internalUsers(g), pass.OutOfTurn(g)
	all, parts := &ir.Buffer{Name: "gathered", Internal: true, NoInit: true, Temporary: true}, map[*ir.Buffer]*ir.Buffer{}
	room, added := min(cost.GatheredBytes, ctx.ScratchLimit-scratchBytes(g)), []*ir.Buffer{all}
	generated := func(n *ir.Node) bool {
		return pass.Specialized(n) && !pass.Tentative(n) && abi.ParamBytes(n)+abi.PointerBytes <= ctx.Target.ParamBytes
	}
	for _, b := range g.Buffers {
		if users[b] == nil || b.Exposed || b.Parent != nil || unordered[b] || all.Size+cost.Padded(b.Size) > room || !lo.EveryBy(users[b], generated) {
			continue
		}
		if b.Temporary || startsAfresh(b, users[b], partsOf(b, users[b], ctx), ctx) {
			parts[b] = &ir.Buffer{Name: all.Name + " " + b.Name, Size: b.Size, Internal: true, Parent: all, Start: all.Size}
			added, all.Size, ctx.Kept[parts[b]] = append(added, parts[b]), all.Size+cost.Padded(b.Size), true
		}
	}
	if len(parts) < 2 {
		return nil
	}
	g.Buffers = append(g.Buffers, added...)
	for _, n := range pass.Nodes(g) {
		n.Args = lo.Map(n.Args, func(a ir.Arg, _ int) ir.Arg {
			a.Buffer = lo.ValueOr(parts, a.Buffer, a.Buffer)
			return a
		})
	}
	return nil
}

// gatherPays is false for launches on several queues, which a driver might then keep from running side by side.
func gatherPays(g *ir.Graph, ctx *pass.Context) bool {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	launches := pass.Nodes(g)
	time := func(n *ir.Node) float64 {
		return pass.Once(ctx, question{n.Kernel, n.Range}, func() float64 {
			return cost.Time(cost.Of(n.Kernel, n.Range, ctx.Analyze(n.Kernel, n.Range), ctx.Target), ctx.Target)
		})
	}
	return len(ctx.Streamed) == 0 && !slices.ContainsFunc(g.Nodes, func(n *ir.Node) bool { return n.Queue > 0 }) &&
		cost.GatherPays(len(launches), func() float64 { return lo.SumBy(launches, time) }, ctx.Target)
}

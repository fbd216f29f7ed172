// Package overlap puts independent launches on several queues, where each leaves most of the device idle.
//
// It is list scheduling. Each launch in turn takes the queue on which it could start soonest, where waiting for another queue
// takes some time, and a launch that fills a k-th of the device may take only the first k queues:
//
//	a ─► b ─► e        queue 0    a  b  ·  e
//	 ╲► c ─► d ╱       queue 1    ·  c  d
//
// The result stands only if the launches then end much sooner than on one queue. Queues never make a result wrong, since a run
// keeps every edge. But OpenCL leaves it undefined what happens if one queue changes a buffer while another uses any part of it, so
// such launches get edges too.
package overlap

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/gating"
	"github.com/fusec/fusec/internal/nesting"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// Run sets the Queue of launches. Those in a loop or a branch keep the first.
func Run(g *ir.Graph, ctx *pass.Context) error {
	within, err := nesting.Find(g)
	if err != nil {
		return nil //nolint:nilerr // planning reports it
	}
	gates := gating.Find(g)
	outside := lo.Filter(g.Nodes, func(n *ir.Node, _ int) bool { return within[n] == nil && !n.Kind.External() })
	for _, nodes := range lo.PartitionBy(outside, func(n *ir.Node) gating.Set { return gates[n] }) {
		if mayGain(nodes, ctx.Target) {
			schedule(nodes, ctx)
		}
	}
	return nil
}

// mayGain reports whether some launch with room beside it does not wait for the one before.
func mayGain(nodes []*ir.Node, target ir.Target) bool {
	for i, n := range nodes[1:] {
		if n.Launches() && room(n, target) > 1 && !slices.Contains(n.After, nodes[i]) {
			return true
		}
	}
	return false
}

// room returns how many launches like one fit the device together. A copy or a fill that is left to the driver takes all of it.
func room(n *ir.Node, target ir.Target) int {
	if n.Kind != ir.KernelNode {
		return 1
	}
	return cost.Beside(n.Range, target)
}

func duration(n *ir.Node, ctx *pass.Context) float64 {
	switch {
	case !n.Launches():
		return 0
	case !pass.Specialized(n):
		return cost.UnknownLaunch
	}
	a, time := ctx.Analyze(n.Kernel, n.Range), ctx.Estimate(n)
	if n.Kernel.Any(func(v *ir.Value) bool { return traits.IsLoop(v) && !cost.TripsKnown(v, a) }) {
		return max(time, cost.UnknownLaunch)
	}
	return time
}

// A slot is where and until when a node runs.
type slot struct {
	queue int
	end   float64
}

func schedule(nodes []*ir.Node, ctx *pass.Context) {
	before, slots := predecessors(nodes, ctx), map[*ir.Node]slot{}
	var free [cost.Queues]float64
	serial, waits := 0.0, 0
	for _, n := range nodes {
		start := func(queue int) float64 {
			at := max(free[queue], lo.Ternary[float64](queue > 0, cost.QueueWait, 0))
			for _, m := range before[n] {
				at = max(at, slots[m].end+lo.Ternary[float64](slots[m].queue != queue, cost.QueueWait, 0))
			}
			return at
		}
		queue := lo.MinBy(lo.Range(min(room(n, ctx.Target), cost.Queues)), func(a, b int) bool { return start(a) < start(b) })
		time := duration(n, ctx)
		waits += lo.CountBy(before[n], func(m *ir.Node) bool { return slots[m].queue != queue })
		free[queue], serial = start(queue)+time, serial+time
		slots[n] = slot{queue, free[queue]}
	}
	used := lo.CountBy(free[1:], func(end float64) bool { return end > 0 })
	if !cost.OverlapPays(slices.Max(free[:]), serial, len(nodes), waits+2*used) {
		return
	}
	for _, n := range nodes {
		n.Queue, n.After = uint8(slots[n].queue), lo.Union(n.After, before[n])
	}
}

// predecessors returns those of some nodes that each waits for, or with which it shares a buffer that either changes.
func predecessors(nodes []*ir.Node, ctx *pass.Context) map[*ir.Node][]*ir.Node {
	before, writer, readers := map[*ir.Node][]*ir.Node{}, map[*ir.Buffer]*ir.Node{}, map[*ir.Buffer][]*ir.Node{}
	for _, n := range nodes {
		list := slices.Clone(n.After)
		for _, u := range ctx.Uses(n) {
			b := lo.CoalesceOrEmpty(u.Buffer.Parent, u.Buffer)
			list = append(list, writer[b])
			if u.Writes {
				list, writer[b], readers[b] = append(list, readers[b]...), n, nil
			} else {
				readers[b] = append(readers[b], n)
			}
		}
		before[n] = lo.Filter(lo.Uniq(list), func(m *ir.Node, _ int) bool { return lo.HasKey(before, m) })
	}
	return before
}

// Package coarsen gives each work-item the work of several neighbours.
//
// On a GPU a row of them moves 16 bytes with each load and store, without which it does not reach the speed
// of its memory (lanes.go). On any device, the cells of a tile share what they load and compute (tile.go).
//
// The neighbours' bodies are interleaved, which is one of the orders in which they might have run anyway.
// Their arithmetic stays scalar: a driver's exp(float4) need not equal its exp(float).
package coarsen

import (
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// An option is one way to launch a kernel, with its estimated time.
type option struct {
	time  float64
	build func() (*ir.Kernel, ir.Range) // nil for the kernel as it is
}

// Run coarsens the launches that gain by it, and joins neighbouring accesses in all.
func Run(g *ir.Graph, ctx *pass.Context) error {
	minor := minorKernels(g, ctx)
	pass.Rewrite(g, func(n *ir.Node) bool {
		// The driver's own copies and fills are as fast.
		if recorded := pass.RecordedKernel(n); !pass.Tentative(n) || recorded != nil && !minor[recorded.Kernel] {
			if coarsen(n, ctx) {
				return true
			}
		}
		if ctx.Target.CPU && traits.Cooperative(n.Kernel) { // its compiler would not vectorize a loop that has vectors
			return false
		}
		k := peeled(n.Kernel, n.Range, ctx)
		n.Kernel = widen(k, ctx.Analyze(k, n.Range))
		return false
	})
	return nil
}

// coarsen gives a node its best option, and reports whether that is a change. Once the budget for search is spent,
// tiles are left out, which are most of the work.
func coarsen(n *ir.Node, ctx *pass.Context) bool {
	name, start := n.Kernel.Name, ctx.Budget.Used
	defer ctx.Budget.Searched(name, start)
	defer ctx.Choose(ctx.ChoiceOf(n))()
	o := best(n.Kernel, n.Range, ctx, func() bool { return ctx.Budget.MaySearch(name) })
	if o.build != nil {
		n.Kernel, n.Range = o.build()
		ctx.Budget.Count(ssa.Size(n.Kernel.Body))
	}
	return o.build != nil
}

// minorKernels returns the kernels that are left by themselves in a long graph, for so little of its time that
// they are not worth a program of their own, as the last steps of a loop are.
func minorKernels(g *ir.Graph, ctx *pass.Context) map[*ir.Kernel]bool {
	const long = 32
	nodes, minor := pass.Nodes(g), map[*ir.Kernel]bool{}
	if len(nodes) < long {
		return minor
	}
	times, total := map[*ir.Kernel]float64{}, 0.0
	for _, n := range nodes {
		time := cost.Time(work(n.Kernel, n.Range, ctx), ctx.Target)
		total += time
		if recorded := pass.RecordedKernel(n); recorded != nil {
			times[recorded.Kernel] += time
		}
	}
	for k, time := range times {
		minor[k] = cost.Minor(time, total)
	}
	return minor
}

// A question is the launch whose best option is asked.
type question struct {
	kernel *ir.Kernel
	extent ir.Range
	choice pass.Choice
}

// Estimate returns the nanoseconds that a specialized node will take, once it is coarsened.
func Estimate(n *ir.Node, ctx *pass.Context) float64 {
	k, r, always := n.Kernel, n.Range, func() bool { return true }
	defer ctx.Choose(ctx.ChoiceOf(n))()
	return pass.Once(ctx, question{k, r, ctx.Choice}, func() option {
		var o option
		ctx.Briefly(k, func() { o = search(k, r, ctx, always) })
		if o.build != nil { // most are never built, and what that takes is large, so it is found again
			o.build = func() (*ir.Kernel, ir.Range) {
				if again := search(k, r, ctx, always); again.build != nil {
					return again.build()
				}
				return k, r // the budget no longer allows it
			}
		}
		return o
	}).time
}

func best(k *ir.Kernel, r ir.Range, ctx *pass.Context, mayTile func() bool) option {
	return pass.Once(ctx, question{k, r, ctx.Choice}, func() option { return search(k, r, ctx, mayTile) })
}

func search(k *ir.Kernel, r ir.Range, ctx *pass.Context, mayTile func() bool) option {
	chosen := option{time: cost.Time(work(k, r, ctx), ctx.Target)}
	if traits.Cooperative(k) {
		if o, ok := groupLanes(k, r, ctx); ok {
			return o
		}
		return chosen
	}
	chosen.time = timeAsItIs(k, r, ctx)
	k, r = ungroup(k, r)
	if !ctx.Target.GPU {
		chosen = untiled(k, r, ctx)
	} else if o, ok := lanes(k, r, ctx); ok {
		chosen = o
	}
	// Tiles and panels know where a range ends, and load what only its buffers' sizes make safe.
	if !mayTile() || k.Any(ssa.IsSymbol) || cost.NeedsItems(k, ctx.Target) {
		return chosen
	}
	if o, ok := tiles(k, r, ctx); ok && (cost.TilePays(o.time, chosen.time) || ctx.Always || ctx.Choice.Rows > 0) {
		chosen = o
	}
	if o, ok := panels(k, r, ctx); ok && (cost.TilePays(o.time, chosen.time) || ctx.Choice.Panels.Items > 0) {
		return o
	}
	return chosen
}

// untiled is the option of leaving a free kernel's cells to a CPU's driver. One that divides its id by the
// length of a row is launched by rows, along which its accesses then run or stand still.
func untiled(k *ir.Kernel, r ir.Range, ctx *pass.Context) option {
	time := func(k *ir.Kernel, r ir.Range) float64 {
		w := work(k, r, ctx)
		// The driver vectorizes little of a stencil. It would all of a tile, unless that has a loop.
		if traits.SharesLoads(ctx.Analyze(k, r)) && !k.Any(traits.IsLoop) && !cost.NeedsItems(k, ctx.Target) {
			w.Ops, w.Accesses = w.Ops*cost.Scalar/2, w.Accesses*cost.Scalar/2
		}
		return cost.Time(w, ctx.Target)
	}
	o := option{time: time(k, r)}
	if o.time < 2*cost.Launch && !ctx.Always {
		return o
	}
	if rows, extent := unflatten(k, r, ctx); rows != k && (ctx.Always || extent.Global[0] >= 4*cost.ShortestRow) {
		return option{time(rows, extent), func() (*ir.Kernel, ir.Range) { return rows, extent }}
	}
	return o
}

// timeAsItIs returns the nanoseconds of a free kernel whose loads stay where they are.
func timeAsItIs(k *ir.Kernel, r ir.Range, ctx *pass.Context) float64 {
	return cost.Time(cost.Stalled(work(k, r, ctx), k, ctx.Target), ctx.Target)
}

func work(k *ir.Kernel, r ir.Range, ctx *pass.Context) cost.Work {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	return pass.Once(ctx, question{k, r}, func() cost.Work { return cost.Of(k, r, ctx.Analyze(k, r), ctx.Target) })
}

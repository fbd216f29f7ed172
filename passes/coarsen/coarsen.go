// Package coarsen gives each work-item the work of several neighbours.
//
// On a GPU a row of them moves 16 bytes with each load and store, without which it does not reach the speed
// of its memory (lanes.go). On any device, the cells of a tile share what they load and compute (tile.go).
//
// The neighbours' bodies are interleaved, which is one of the orders in which they might have run anyway.
// Their arithmetic stays scalar: a driver's exp(float4) need not equal its exp(float).
package coarsen

import (
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/passes/simplify"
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
		if n.Recorded == nil || n.Recorded.Kind == ir.KernelNode && !minor[n.Recorded.Kernel] {
			if o := best(n.Kernel, n.Range, ctx); o.build != nil {
				n.Kernel, n.Range = o.build()
				return true
			}
		}
		if ctx.Target.CPU && pass.Bound(n.Kernel) { // its compiler would not vectorize a loop that has vectors
			return false
		}
		k := peeled(n.Kernel, n.Range, ctx)
		n.Kernel = widen(k, ctx.Analyze(k, n.Range))
		return false
	})
	return nil
}

// minorKernels returns the kernels that are left by themselves in a long graph, for so little of its time that
// they are not worth a program of their own, as the last steps of a loop are.
func minorKernels(g *ir.Graph, ctx *pass.Context) map[*ir.Kernel]bool {
	const long, little = 32, 0.02
	nodes, minor := pass.Nodes(g), map[*ir.Kernel]bool{}
	if len(nodes) < long {
		return minor
	}
	times, total := map[*ir.Kernel]float64{}, 0.0
	for _, n := range nodes {
		time := cost.Time(work(n.Kernel, n.Range, ctx), ctx.Target)
		if total += time; n.Recorded != nil {
			times[n.Recorded.Kernel] += time
		}
	}
	for k, time := range times {
		minor[k] = time < little*total
	}
	return minor
}

// Estimate returns the nanoseconds that a specialized node will take, once it is coarsened.
func Estimate(n *ir.Node, ctx *pass.Context) float64 { return best(n.Kernel, n.Range, ctx).time }

// margin is how much faster a tile must seem, for the model to be believed.
const margin = 1.1

func best(k *ir.Kernel, r ir.Range, ctx *pass.Context) option {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	return pass.Once(ctx, question{k, r}, func() option {
		chosen := option{time: cost.Time(work(k, r, ctx), ctx.Target)}
		if pass.Bound(k) {
			if o, ok := groupLanes(k, r, ctx); ok {
				return o
			}
			return chosen
		}
		k, r := ungroup(k, r)
		if !ctx.Target.GPU {
			chosen = untiled(k, r, ctx)
		} else if o, ok := lanes(k, r, ctx); ok {
			chosen = o
		}
		if o, ok := tiles(k, r, ctx); ok && (o.time*margin < chosen.time || ctx.Always || ctx.Choice.Rows > 0) {
			return o
		}
		return chosen
	})
}

// untiled is the option of leaving a free kernel's cells to a CPU's driver. One that divides its id by the
// length of a row is launched by rows, along which its accesses then run or stand still.
func untiled(k *ir.Kernel, r ir.Range, ctx *pass.Context) option {
	time := func(k *ir.Kernel, r ir.Range) float64 {
		w := work(k, r, ctx)
		// The driver vectorizes little of a stencil. It would all of a tile, unless that has a loop.
		if pass.Shares(ctx.Analyze(k, r)) && !k.Any(func(v *ir.Value) bool { return v.Op == ir.OpLoop }) {
			w.Ops, w.Accesses = w.Ops*scalar/2, w.Accesses*scalar/2
		}
		return cost.Time(w, ctx.Target)
	}
	o := option{time: time(k, r)}
	if o.time < 2*cost.Launch && !ctx.Always {
		return o
	}
	if rows, extent := unflatten(k, r, ctx); rows != k && (ctx.Always || extent.Global[0] >= 4*shortestRow) {
		return option{time(rows, extent), func() (*ir.Kernel, ir.Range) { return rows, extent }}
	}
	return o
}

func work(k *ir.Kernel, r ir.Range, ctx *pass.Context) cost.Work {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	return pass.Once(ctx, question{k, r}, func() cost.Work { return cost.Of(k, r, ctx.Analyze(k, r), ctx.Target) })
}

// remap returns k as it is over another range, where the function gives the ids that it had.
func remap(k *ir.Kernel, r ir.Range, ids func(b *ssa.Builder, now [3]*ir.Value) pass.IDs) *ir.Kernel {
	b := ssa.New()
	ids(b, pass.Launched(b).Global).Rewriter(b, nil).Body(k.Body)
	return simplify.Kernel(ssa.WithBody(k, b.Finish()), r)
}

// ungroup drops a local size that the kernel no longer needs.
func ungroup(k *ir.Kernel, r ir.Range) (*ir.Kernel, ir.Range) {
	local := r.Local
	if r.Local = [3]int64{}; local == r.Local {
		return k, r
	}
	return remap(k, r, func(b *ssa.Builder, now [3]*ir.Value) pass.IDs { return pass.Ungrouped(b, now, local) }), r
}

// flatten makes one dimension of several, if the kernel only ever uses them together. Rows of any
// length then have aligned accesses.
func flatten(k *ir.Kernel, r ir.Range) (*ir.Kernel, ir.Range) {
	line := ir.Linear(r.Items())
	if r.Global == line.Global {
		return k, line
	}
	flat := remap(k, line, func(b *ssa.Builder, now [3]*ir.Value) pass.IDs {
		return pass.IDs{Global: pass.Unflatten(b, now[0], r.Global)}
	})
	if flat.Any(func(v *ir.Value) bool { return v.Op == ir.OpDivU || v.Op == ir.OpRemU || v.Op == ir.OpShrU }) {
		return k, r
	}
	return flat, line
}

// shortestRow is the least divisor that is taken for the length of a row.
const shortestRow = 16

// unflatten makes a dimension of each row length by which a kernel divides its first id.
func unflatten(k *ir.Kernel, r ir.Range, ctx *pass.Context) (*ir.Kernel, ir.Range) {
	for r.Global[2] == 1 {
		a, row := ctx.Analyze(k, r), int64(0)
		for v := range ir.Walk(k.Body) {
			if !v.Type.IsInt() {
				continue
			}
			for _, t := range a.Form(v).Terms {
				if q := t.Atom; q.Kind == affine.Quotient && q.Of.Equal(a.Global[0]) && r.Global[0]%q.Divisor == 0 {
					row = max(row, q.Divisor)
				}
			}
		}
		if row < shortestRow {
			break
		}
		r.Dims, r.Global = 3, [3]int64{row, r.Global[0] / row, r.Global[1]}
		k = remap(k, r, func(b *ssa.Builder, now [3]*ir.Value) pass.IDs {
			return pass.IDs{Global: [3]*ir.Value{b.Binary(ir.OpAdd, now[0], b.With(ir.OpMul, now[1], row)), now[2], b.Index(0)}}
		})
	}
	return k, r
}

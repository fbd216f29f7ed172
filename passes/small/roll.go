package small

import (
	"slices"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Launches that repeat become a loop again, so that the code is as long as one step of the user's loop.

// A part is launches that repeat with some period. Most are one launch.
type part struct {
	nodes  []*ir.Node
	period int
}

const (
	maxPeriod = 64
	// A loop keeps values from being forwarded across it, so a few repeats are better written out.
	leastRepeats, leastRolled = 3, 8
)

func roll(run []*ir.Node) (parts []part) {
	for len(run) > 0 {
		best := part{run[:1], 1}
		for period := 1; period <= maxPeriod && period*leastRepeats <= len(run) && len(best.nodes) < len(run); period++ {
			end := period
			for end < len(run) && equal(run[end-period], run[end]) {
				end++
			}
			end -= end % period
			if end >= max(period*leastRepeats, leastRolled) && end > len(best.nodes) {
				best = part{run[:end], period}
			}
		}
		parts, run = append(parts, best), run[len(best.nodes):]
	}
	return parts
}

func equal(m, n *ir.Node) bool {
	return m.Kernel == n.Kernel && m.Range == n.Range &&
		slices.EqualFunc(m.Args, n.Args, func(a, b ir.Arg) bool { return slices.Equal(a.Bytes, b.Bytes) })
}

// node returns one that does the part's work, in one work-group of a size if it is a loop; or nil.
func (p part) node(size int64, ctx *pass.Context) *ir.Node {
	if len(p.nodes) == 1 {
		return p.nodes[0]
	}
	n := ctx.OneGroup(p.nodes[:p.period], size)
	if n == nil {
		return nil
	}
	type question struct {
		step  *ir.Kernel
		trips int
	}
	step, trips := n.Kernel, len(p.nodes)/p.period
	n.Kernel = pass.Once(ctx, question{step, trips}, func() *ir.Kernel {
		const notUnrolled = 1
		r := ssa.NewRewriter(ssa.New())
		r.Loop(nil, notUnrolled, func() *ir.Value {
			done := r.Phi(r.Const(ir.I32, 0))
			done.Args[1] = r.With(ir.OpAdd, done, 1)
			r.Body(step.Body)
			r.Emit(ir.Value{Op: ir.OpBarrier, Int: ir.FenceLocal | ir.FenceGlobal})
			return r.Below(done.Args[1], int64(trips))
		})
		return ssa.WithBody(step, r.Finish())
	})
	return n
}

package launch

import (
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// A line whose length has no good divisor would be rounded up under a guard, and a CPU is slow at guarded vectors. So each
// work-item runs along a part of the line, in a loop that ends where the line does:
//
//	if (id < 10007) y[id] = x[id];      →      for (i = 1024*id; i < min(1024*id + 1024, 10007); i++) y[i] = x[i];

// wantsRuns reports whether a launch that has no local size is such a line, and long enough to keep every core busy so.
func wantsRuns(n *ir.Node, room int64, target ir.Target) bool {
	length := n.Range.Global[0]
	return target.CPU && !target.GPU && length == n.Range.Items() && length >= cost.FewestRuns(target)*cost.Run && length%divisor(length, room) != 0 &&
		!n.Kernel.Any(traits.IsLoop) && !cost.NeedsItems(n.Kernel, target)
}

func inRuns(n *ir.Node) {
	b, length := ssa.New(), n.Range.Global[0]
	ids := ssa.LaunchIDs(b)
	start := b.With(ir.OpMul, ids.Global[0], cost.Run)
	stop := b.With(ir.OpMinS, b.With(ir.OpAdd, start, cost.Run), length)
	b.Loop(nil, 0, func() *ir.Value {
		i := b.Phi(start)
		ids.Global[0] = i
		ids.Rewriter(b, nil).Body(n.Kernel.Body)
		i.Args[1] = b.With(ir.OpAdd, i, 1)
		return b.Op(ir.OpLtS, ir.Bool, i.Args[1], stop)
	})
	n.Kernel = ssa.WithBody(n.Kernel, b.Finish())
	n.Range.Global[0], n.Range.Local = omega.RoundUp(length, cost.Run)/cost.Run, [3]int64{1, 1, 1}
}

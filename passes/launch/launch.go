// Package launch readies generated kernels for the driver: it chooses their work-groups, and hides from
// the driver the operands that it must not see.
package launch

import (
	"math/bits"
	"slices"

	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/sight"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Run is the last pass: its nodes are no longer in specialized form.
func Run(g *ir.Graph, ctx *pass.Context) error {
	pass.Rewrite(g, func(n *ir.Node) bool {
		if n.Range.GroupSize() == 0 {
			group(n, ctx.Target)
		}
		var zeroParam bool
		if n.Kernel, zeroParam = sight.Hide(n.Kernel); zeroParam {
			n.Args = append(slices.Clip(n.Args), ir.Arg{Bytes: make([]byte, 4)})
		}
		return true
	})
	return nil
}

// group gives a launch a local size, and rounds its range up to that under a guard.
func group(n *ir.Node, target ir.Target) {
	own, room := n.Range.Global, min(groupSize(n.Range.Items(), target), target.MaxGroup)
	for d, size := range own {
		local := min(room, target.MaxLocal[d], int64(1)<<bits.Len64(uint64(size-1)))
		if !target.GPU {
			local = divisor(size, min(room, target.MaxLocal[d]))
		}
		n.Range.Local[d], n.Range.Global[d], room = local, pass.RoundUp(size, local), room/local
	}
	b := ssa.New()
	ids := pass.Launched(b)
	var inside *ir.Value
	for d, size := range own {
		if n.Range.Global[d] > size {
			inside = b.And(inside, b.Below(ids.Global[d], size))
		}
	}
	ids.Rewriter(b, inside).Body(n.Kernel.Body)
	n.Kernel = ssa.WithBody(n.Kernel, b.Finish())
}

// groupSize returns the work-items that a group should have: few enough that every compute unit gets one.
func groupSize(items int64, target ir.Target) int64 {
	size, least := int64(256), int64(64)
	if !target.GPU {
		size = 1024
	}
	for size > least && items/size < target.ComputeUnits {
		size /= 2
	}
	return size
}

// divisor returns a local size of at most limit that divides size, if there is a large one: a CPU
// vectorizes a kernel better without a guard.
func divisor(size, limit int64) int64 {
	if size <= limit {
		return size
	}
	for d := limit; d > limit/4; d-- {
		if size%d == 0 && (d%8 == 0 || limit < 32) {
			return d
		}
	}
	return limit
}

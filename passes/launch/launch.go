// Package launch readies generated kernels for the driver: it chooses their work-groups, hides from the driver
// the operands that it must not see, and makes one kernel of those that differ only in constants.
package launch

import (
	"math/bits"
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/numerics"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/quirk"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// Run is the last pass: its nodes are no longer in specialized form.
func Run(g *ir.Graph, ctx *pass.Context) error {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	nodes, extents := pass.Nodes(g), map[string]map[ir.Range]bool{}
	for _, n := range nodes {
		if extents[n.Kernel.Name] == nil {
			extents[n.Kernel.Name] = map[ir.Range]bool{}
		}
		extents[n.Kernel.Name][n.Range] = true
	}
	for _, n := range nodes {
		foldExcess(n, ctx.Target)
		own := slices.Clone(n.Args)
		ready := pass.Once(ctx, question{n.Kernel, n.Range}, func() ir.Node {
			if n.Range.GroupSize() == 0 {
				group(n, len(extents[n.Kernel.Name]) > fewExtents, ctx)
			}
			passByValue(n)
			if quirk.ShiftsBounds.Of(ctx.Target) {
				n.Kernel = exitByEquality(n.Kernel)
			}
			n.Kernel = numerics.InsertOptBarriers(n.Kernel)
			if quirk.SharesNegations.Of(ctx.Target) && n.Kernel.Any(synchronizes) {
				n.Kernel = numerics.HideNegations(n.Kernel, len(own))
			}
			return *n
		})
		for i := range own {
			own[i].Slot = max(own[i].Slot, 0)
		}
		n.Kernel, n.Range, n.Args = ready.Kernel, ready.Range, own
		if len(n.Kernel.Params) > len(own) {
			n.Args = append(n.Args, ir.Arg{Bytes: make([]byte, 4)}) // the zero that hides operands
		}
		passByPlace(n, ctx)
	}
	share(nodes, ctx.Target)
	return nil
}

// Groups chooses the work-groups of the kernels that have symbols, which Run could not analyse once those are parameters.
func Groups(g *ir.Graph, ctx *pass.Context) error {
	pass.Rewrite(g, func(n *ir.Node) bool {
		if n.Range.GroupSize() == 0 && n.Kernel.Any(ssa.IsSymbol) {
			// A CPU's groups would be as long as the longest line, and mostly idle on a short one.
			group(n, !ctx.Target.GPU && !traits.Transposes(ctx.Analyze(n.Kernel, n.Range)), ctx)
		}
		return false
	})
	return nil
}

func synchronizes(v *ir.Value) bool { return traits.IsBarrier(v) || v.Op == ir.OpCollective }

// paramBytes returns a bound on the room that a kernel's parameters take, once they are passed by value.
func paramBytes(k *ir.Kernel) (bytes int64) {
	for _, p := range k.Params {
		if p.Mem != nil && p.Mem.Space != ir.Global {
			bytes += abi.SlotBytes(p.Mem)
		} else {
			bytes += omega.RoundUp(max(p.Type.Size(), 1), abi.PointerBytes)
		}
	}
	return bytes
}

// foldExcess makes constants of the scalars that vary, if the device cannot take them as parameters.
func foldExcess(n *ir.Node, target ir.Target) {
	const gained = 2 * abi.PointerBytes // the zero that hides operands, and the memory that buffers share
	if paramBytes(n.Kernel)+gained <= target.ParamBytes {
		return
	}
	values := map[*ir.Memory][]byte{}
	for i, a := range n.Args {
		if a.Slot == abi.Varies {
			values[n.Kernel.Params[i].Mem] = a.Bytes
		}
	}
	n.Kernel = ssa.Rewrite(n.Kernel, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		if bytes := values[v.Mem]; bytes != nil {
			return r.Bytes(v.Type, bytes[v.Args[0].Int:])
		}
		return r.Copy(v)
	})
	abi.DropUnused(n)
}

// passByValue makes a parameter that is passed by value of each slot.
func passByValue(n *ir.Node) {
	if !slices.ContainsFunc(n.Args, func(a ir.Arg) bool { return a.Slot != 0 }) {
		return
	}
	params, structs, scalars := slices.Clone(n.Kernel.Params), map[*ir.Memory]*ir.Memory{}, map[*ir.Memory]int{}
	for i, p := range params {
		if n.Args[i].Slot == 0 {
			continue
		}
		word := ir.Int(p.Mem.Size)
		if word != ir.Void && !n.Kernel.Any(func(v *ir.Value) bool { return v.Mem == p.Mem && (v.Op != ir.OpLoad || v.Args[0].Op != ir.OpConst) }) {
			params[i], scalars[p.Mem] = ir.Param{Name: p.Name, Type: word}, i
		} else {
			params[i].Mem = &ir.Memory{Name: p.Name, Space: ir.Private, Size: p.Mem.Size, Align: p.Mem.Align}
			structs[p.Mem] = params[i].Mem
		}
	}
	n.Kernel = ssa.Rewrite(n.Kernel, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
		if i, ok := scalars[v.Mem]; ok {
			return r.Part(v.Type, r.Emit(ir.Value{Op: ir.OpParam, Type: params[i].Type, Int: int64(i)}), v.Args[0].Int)
		}
		if m := structs[v.Mem]; m != nil {
			return r.Move(v, m, r.Index(0))
		}
		return r.Copy(v)
	})
	n.Kernel.Params = params
}

// fewExtents is the most ranges over which a kernel runs, for each to be worth a local size, and so a program, of its own.
const fewExtents = 4

// group gives a launch a local size, and rounds its range up to that under a guard. If it is to be like others,
// neither depends on the size of the range.
func group(n *ir.Node, alike bool, ctx *pass.Context) {
	target := ctx.Target
	own, room := n.Range.Global, min(cost.GroupSize(n.Range.Items(), target), target.MaxGroup)
	if alike {
		room = min(cost.UsualGroup, target.MaxGroup)
	}
	if !alike && ctx.Sizes == nil && wantsRuns(n, min(room, target.MaxLocal[0]), target) {
		inRuns(n)
		return
	}
	// A block shares more of what it loads than a line does.
	switch {
	case own[1] < cost.SquareSide:
	case traits.Transposes(ctx.Analyze(n.Kernel, n.Range)):
		target.MaxLocal[0], room = min(target.MaxLocal[0], cost.SquareSide), min(room, cost.UsualGroup)
	case target.GPU && n.Kernel.Any(traits.IsLoop):
		target.MaxLocal[0] = min(target.MaxLocal[0], cost.Warp)
	}
	for d, size := range own {
		local := min(room, target.MaxLocal[d], int64(1)<<bits.Len64(uint64(size-1)))
		if alike && size > 1 {
			local = min(cost.LikeGroup()[d], target.MaxLocal[d], room)
		} else if !target.GPU {
			local = divisor(size, min(room, target.MaxLocal[d]))
		}
		n.Range.Local[d], n.Range.Global[d], room = local, omega.RoundUp(size, local), room/local
	}
	b := ssa.New()
	ids := ssa.LaunchIDs(b)
	var inside *ir.Value
	for d, size := range own {
		if n.Range.Global[d] > size || alike && size > 1 {
			inside = b.And(inside, b.Below(ids.Global[d], size))
		}
	}
	ids.Rewriter(b, inside).Body(n.Kernel.Body)
	n.Kernel = ssa.WithBody(n.Kernel, b.Finish())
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

package specialize

import (
	"fmt"
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// SplitBuffers makes an internal buffer of each scratch range that no access straddles.
func SplitBuffers(g *ir.Graph, ctx *pass.Context) error {
	for _, b := range slices.Clone(g.Buffers) {
		for _, r := range b.Scratch {
			part := &ir.Buffer{Name: fmt.Sprintf("%s[%d:%d]", b.Name, r[0], r[1]), Size: r[1] - r[0], Internal: true, Parent: b, Start: r[0]}
			inside, obstacle := accessesTo(part, g, ctx)
			if obstacle != nil {
				ctx.Remark(remark.KeptRange.With(part), obstacle)
			} else if len(inside) > 0 {
				g.Buffers = append(g.Buffers, part)
				splitOff(g, part, inside)
			}
		}
	}
	return nil
}

// accessesTo returns the accesses that lie in a part, or a node with one that is neither in it nor out of it.
func accessesTo(part *ir.Buffer, g *ir.Graph, ctx *pass.Context) (inside map[*ir.Value]bool, obstacle *ir.Node) {
	inside = map[*ir.Value]bool{}
	for _, n := range g.Nodes {
		if !slices.ContainsFunc(n.Args, func(a ir.Arg) bool { return a.Buffer == part.Parent }) {
			continue
		}
		if !pass.Specialized(n) || n.Kernel.Any(func(v *ir.Value) bool { return v.Op == ir.OpAddr }) {
			return nil, n
		}
		for _, x := range ctx.Accesses(n) {
			switch {
			case abi.BufferOf(n, x.Mem) != part.Parent || x.Avoids(part.Start, part.Start+part.Size):
			case x.Avoids(0, part.Start) && x.Avoids(part.Start+part.Size, part.Parent.Size):
				inside[x.Value] = true
			default:
				return nil, n
			}
		}
	}
	return inside, nil
}

func splitOff(g *ir.Graph, part *ir.Buffer, inside map[*ir.Value]bool) {
	m := &ir.Memory{Name: part.Name, Space: ir.Global, Size: part.Size, Align: alignment(part)}
	pass.Rewrite(g, func(n *ir.Node) bool {
		if !n.Kernel.Any(func(v *ir.Value) bool { return inside[v] }) {
			return false
		}
		n.Kernel = ssa.Rewrite(n.Kernel, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
			if inside[v] {
				return r.Move(v, m, r.Index(-part.Start))
			}
			return r.Copy(v)
		})
		n.Kernel.Params = append(slices.Clip(n.Kernel.Params), ir.Param{Name: m.Name, Mem: m})
		n.Args = append(slices.Clip(n.Args), ir.Arg{Kind: ir.PointerArg, Buffer: part})
		abi.DropUnused(n)
		return false
	})
}

// Carve is the old name of [SplitBuffers].
//
// Deprecated: use SplitBuffers.
func Carve(g *ir.Graph, ctx *pass.Context) error { return SplitBuffers(g, ctx) }

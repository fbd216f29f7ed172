package internalize

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/twin"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// mostParts bounds the parts of a buffer.
const mostParts = 64

// A part is bytes of an internal buffer that no access straddles.
type part struct {
	bytes  affine.Interval
	read   bool
	buffer *ir.Buffer
	memory *ir.Memory
}

// Shrink gives up an internal buffer that must keep some memory, such as an arena, if a quarter of it or more is never read.
// The parts that are become scratch memory, which they share with others; so each must be written whole before it is read.
func Shrink(g *ir.Graph, ctx *pass.Context) error {
	users, unordered := internalUsers(g), pass.OutOfTurn(g)
	for _, b := range slices.Clone(g.Buffers) {
		if !b.Internal || b.Temporary || b.Exposed || b.Parent != nil || !cost.ShrinkPays(b.Size, 0) || unordered[b] {
			continue
		}
		parts := partsOf(b, users[b], ctx)
		needed := lo.SumBy(parts, func(p *part) int64 { return lo.Ternary(p.read, p.bytes.Hi+1-p.bytes.Lo, 0) })
		if cost.ShrinkPays(b.Size, needed) && needed <= ctx.ScratchLimit-scratchBytes(g) && startsAfresh(b, users[b], parts, ctx) {
			split(g, b, users[b], parts, ctx)
		}
	}
	return nil
}

func scratchBytes(g *ir.Graph) int64 {
	return lo.SumBy(g.Buffers, func(b *ir.Buffer) int64 { return lo.Ternary(b.Temporary, b.Size, 0) })
}

func accessesOf(n *ir.Node, b *ir.Buffer, ctx *pass.Context) []*access.Access {
	return lo.Filter(ctx.Accesses(n), func(x *access.Access, _ int) bool { return abi.BufferOf(n, x.Mem) == b })
}

// partOf returns nil for an access that never happens.
func partOf(parts []*part, x *access.Access) *part {
	return lo.FindOrElse(parts, nil, func(p *part) bool { return x.Hull().Lo <= x.Hull().Hi && x.Hull().Within(p.bytes) })
}

// partsOf returns nil if a buffer cannot be taken apart.
func partsOf(b *ir.Buffer, users []*ir.Node, ctx *pass.Context) []*part {
	var hulls []affine.Interval
	distinct := distinctLaunches(users)
	for _, n := range distinct {
		if !pass.Specialized(n) || n.Kernel.Any(func(v *ir.Value) bool { return v.Op == ir.OpAddr }) {
			return nil
		}
		for _, x := range accessesOf(n, b, ctx) {
			if x.Ordered() || !x.Hull().Within(affine.Interval{Hi: b.Size - 1}) {
				return nil
			}
			hulls = append(hulls, x.Hull())
		}
	}
	parts := lo.Map(twin.Clusters(hulls), func(bytes affine.Interval, _ int) *part { return &part{bytes: bytes} })
	if len(parts) == 0 || len(parts) > mostParts {
		return nil
	}
	for _, n := range distinct {
		for _, x := range accessesOf(n, b, ctx) {
			if p := partOf(parts, x); p != nil && x.Reads() {
				p.read = true
			}
		}
	}
	return parts
}

func distinctLaunches(nodes []*ir.Node) []*ir.Node {
	return lo.UniqBy(nodes, func(n *ir.Node) lo.Tuple2[*ir.Kernel, ir.Range] { return lo.T2(n.Kernel, n.Range) })
}

// startsAfresh reports whether a buffer has parts, and no run needs what they held before it.
func startsAfresh(b *ir.Buffer, users []*ir.Node, parts []*part, ctx *pass.Context) bool {
	distinct := distinctLaunches(users)
	return parts != nil && lo.EveryBy(parts, func(p *part) bool { return !p.read || b.NoInit || writtenFirst(p, b, distinct, parts, ctx) })
}

// writtenFirst reports whether a launch stores all of a part before any reads it.
func writtenFirst(p *part, b *ir.Buffer, users []*ir.Node, parts []*part, ctx *pass.Context) bool {
	for _, n := range users {
		accesses := lo.Filter(accessesOf(n, b, ctx), func(x *access.Access, _ int) bool { return partOf(parts, x) == p })
		if slices.ContainsFunc(accesses, (*access.Access).Reads) {
			return false
		}
		if access.Fill(accesses, p.bytes) {
			return true
		}
	}
	return false
}

func split(g *ir.Graph, b *ir.Buffer, users []*ir.Node, parts []*part, ctx *pass.Context) {
	for _, p := range parts {
		if p.read {
			start := p.bytes.Lo / cost.BufferAlign * cost.BufferAlign
			p.buffer = &ir.Buffer{Name: fmt.Sprintf("%s[%d:%d]", b.Name, start, p.bytes.Hi+1), Size: p.bytes.Hi + 1 - start, Internal: true, Temporary: true}
			p.memory = &ir.Memory{Name: p.buffer.Name, Space: ir.Global, Size: p.buffer.Size, Align: cost.BufferAlign}
			g.Buffers = append(g.Buffers, p.buffer)
		}
	}
	pass.Rewrite(&ir.Graph{Nodes: users}, func(n *ir.Node) bool {
		homes := lo.SliceToMap(accessesOf(n, b, ctx), func(x *access.Access) (*ir.Value, *part) { return x.Value, partOf(parts, x) })
		n.Kernel = ssa.Rewrite(n.Kernel, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
			switch p, ours := homes[v]; {
			case !ours:
				return r.Copy(v)
			case p != nil && p.read:
				return r.Move(v, p.memory, r.Index(p.buffer.Size-p.bytes.Hi-1))
			case v.Op == ir.OpLoad:
				return r.Zero(v.Type)
			}
			return nil
		})
		for _, p := range parts {
			if p.read {
				n.Kernel.Params = append(slices.Clip(n.Kernel.Params), ir.Param{Name: p.memory.Name, Mem: p.memory})
				n.Args = append(slices.Clip(n.Args), ir.Arg{Kind: ir.PointerArg, Buffer: p.buffer})
			}
		}
		abi.DropUnused(n)
		return true
	})
	dropIdle(users)
}

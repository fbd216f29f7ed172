package trips

import (
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/nesting"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Written out, the steps of a solver take turns between a buffer and its twin. A trip must leave each buffer where it found it, so
// it copies one to its twin before the launch that flips it. If the copy is small, its launch costs more than its bytes, and it
// rides in an earlier launch that has nothing to do with it:
//
//	r -= α q                                      r -= α q, and p' = p
//	p' = p                              ⇒
//	p = r + β p'; q = A p                         p = r + β p'; q = A p

// Ride moves such copies.
func Ride(g *ir.Graph, ctx *pass.Context) error {
	within, _ := nesting.Find(g) // planning reports a fault
	if within == nil || ctx.Sizes != nil {
		return nil
	}
	eras := pass.Eras(g)
	for at, n := range g.Nodes {
		if within[n] == nil || !pass.Specialized(n) || len(n.Commands) > 0 {
			continue
		}
		for place := at - 1; place >= 0 && !conflict(g.Nodes[place], n, ctx); place-- {
			carrier := g.Nodes[place]
			if eras[place] != eras[at] || !pass.Specialized(carrier) || !mayCarry(carrier, n, ctx.Target) {
				continue
			}
			carry(carrier, n)
			*n = ir.Node{Kind: ir.EmptyNode, After: append(slices.Clip(n.After), carrier), Label: n.Label, Commands: n.Commands}
			ctx.InvalidateEdges()
			break
		}
	}
	return nil
}

func mayCarry(n, copied *ir.Node, target ir.Target) bool {
	return len(n.Commands) > 0 && cost.CopyRides(copied.Range.Items(), n.Range.Items()) && abi.ParamBytes(n)+abi.ParamBytes(copied) <= target.ParamBytes
}

// carry has each work-item of a launch do a few of a copy's.
func carry(n, copied *ir.Node) {
	items, words := n.Range.Items(), copied.Range.Items()
	var own abi.Signature
	for _, from := range []*ir.Node{n, copied} {
		for i, p := range from.Kernel.Params {
			own.Give(p.Mem, from.Args[i])
		}
	}
	b := ssa.New()
	ids := ssa.LaunchIDs(b)
	ids.Rewriter(b, nil).Body(n.Kernel.Body)
	item := b.Index(0)
	for d := range slices.Backward(n.Range.Global[:n.Range.Dims]) {
		item = b.Binary(ir.OpAdd, b.With(ir.OpMul, item, n.Range.Global[d]), ids.Global[d])
	}
	for first := int64(0); first < words; first += items {
		ids.Global[0] = b.With(ir.OpAdd, item, first)
		ids.Rewriter(b, b.Below(ids.Global[0], words)).Body(copied.Kernel.Body)
	}
	n.Kernel, n.Args = ssa.WithBody(n.Kernel, b.Finish()), own.Args
	n.Kernel.Params = own.Params
	pass.Commit(n)
}

// Package internalize keeps values out of device memory.
//
// First, in any memory, stored values are forwarded to later loads. An internal buffer that nothing then
// reads loses its stores. One that is still read moves to private or local memory, if each launch reads
// only what it wrote itself, in the same work-item or work-group.
package internalize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/forward"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Run internalizes what it can.
func Run(g *ir.Graph, ctx *pass.Context) error {
	pass.Rewrite(g, func(n *ir.Node) bool {
		n.Kernel = forward.Kernel(n.Kernel, n.Range, ctx)
		abi.DropUnused(n)
		return false
	})
	settle(g, ctx)
	return nil
}

// Finish internalizes what later passes have made possible, and remarks on each internal buffer that keeps its memory.
func Finish(g *ir.Graph, ctx *pass.Context) error {
	settle(g, ctx)
	relocateAll(g, ctx, true)
	return nil
}

func settle(g *ir.Graph, ctx *pass.Context) {
	for changed := true; changed; {
		changed = dropUnread(g) || relocateAll(g, ctx, false)
	}
	dropIdle(pass.Nodes(g))
}

func dropIdle(nodes []*ir.Node) {
	for _, n := range nodes {
		if !n.Kernel.Any((*ir.Value).HasEffect) { // all that it did was to write what nobody reads
			*n = ir.Node{Kind: ir.EmptyNode, After: n.After, Label: n.Label, Commands: n.Commands}
		}
	}
}

// dropUnread removes the stores to the internal buffers that nothing reads, and reports whether there were any.
func dropUnread(g *ir.Graph) (dropped bool) {
	read, scanned := map[*ir.Buffer]bool{}, map[*ir.Kernel]bool{}
	for _, n := range g.Nodes {
		if !pass.Specialized(n) {
			for _, a := range n.Args {
				read[a.Buffer] = true
			}
		} else if !scanned[n.Kernel] {
			scanned[n.Kernel] = true
			for v := range ir.Walk(n.Kernel.Body) {
				if v.Mem != nil && (v.Op != ir.OpStore || v.Volatile) {
					read[abi.BufferOf(n, v.Mem)] = true
				}
			}
		}
	}
	pass.Rewrite(g, func(n *ir.Node) bool {
		unread := map[*ir.Memory]bool{}
		for i, a := range n.Args {
			if a.Buffer != nil && a.Buffer.Internal && !read[a.Buffer] {
				unread[n.Kernel.Params[i].Mem] = true
			}
		}
		if len(unread) > 0 {
			n.Kernel, dropped = ssa.Without(n.Kernel, func(v *ir.Value) bool { return unread[v.Mem] }), true
			abi.DropUnused(n)
		}
		return len(unread) > 0
	})
	return dropped
}

// relocateAll moves the internal buffers that can be, and reports whether there were any.
func relocateAll(g *ir.Graph, ctx *pass.Context, report bool) (moved bool) {
	users := internalUsers(g)
	for _, b := range g.Buffers {
		// An earlier move may have left a node with no use for this buffer.
		nodes := slices.DeleteFunc(users[b], func(n *ir.Node) bool {
			return !slices.ContainsFunc(n.Args, func(a ir.Arg) bool { return a.Buffer == b })
		})
		if len(nodes) == 0 || b.Temporary {
			continue
		}
		no, obstacle := relocate(b, nodes, ctx)
		moved = moved || no == nil
		if no != nil && report {
			ctx.Kept[b] = true
			ctx.Remark(no, obstacle)
		}
	}
	return moved
}

// internalUsers returns the nodes that are given each internal buffer, in order.
func internalUsers(g *ir.Graph) map[*ir.Buffer][]*ir.Node {
	users := map[*ir.Buffer][]*ir.Node{}
	for _, n := range g.Nodes {
		for _, a := range n.Args {
			if list := users[a.Buffer]; a.Buffer != nil && a.Buffer.Internal && (list == nil || list[len(list)-1] != n) {
				users[a.Buffer] = append(list, n)
			}
		}
	}
	return users
}

// relocate moves a buffer out of device memory in all the nodes that use it, or in none; it then says why,
// and which node is in the way.
func relocate(b *ir.Buffer, nodes []*ir.Node, ctx *pass.Context) (*remark.Reason, *ir.Node) {
	promotions := map[*ir.Kernel]*promotion{}
	for _, n := range nodes {
		if lo.HasKey(ctx.Streamed, n) {
			return remark.KeptStreamed.With(b), n
		}
		if n.Control != nil {
			return remark.KeptCarried.With(b), n
		}
		if !pass.Specialized(n) {
			return remark.KeptUnfused.With(b), n
		}
		if promotions[n.Kernel] != nil {
			continue
		}
		m := n.Kernel.Params[slices.IndexFunc(n.Args, func(a ir.Arg) bool { return a.Buffer == b })].Mem
		accesses := slices.DeleteFunc(slices.Clone(ctx.Accesses(n)), func(x *access.Access) bool { return x.Mem != m })
		if x := uncovered(n.Kernel, accesses); x != nil && len(nodes) > 1 {
			return remark.KeptShared.With(b, remark.At(n, x.Value)), n
		} else if x != nil && !b.NoInit {
			return remark.KeptContents.With(b, remark.At(n, x.Value)), n
		}
		var no *remark.Reason
		promotions[n.Kernel], no = findPromotion(n, m, accesses, ctx)
		if no != nil {
			return no, n
		}
	}
	pass.Rewrite(&ir.Graph{Nodes: nodes}, func(n *ir.Node) bool {
		n.Kernel = forward.Kernel(simplify.Kernel(promotions[n.Kernel].move(n.Kernel), n.Range), n.Range, ctx)
		abi.DropUnused(n)
		return true
	})
	return nil, nil
}

// uncovered returns an access that may read what the kernel has not stored before, if there is one.
func uncovered(k *ir.Kernel, accesses []*access.Access) *access.Access {
	var stores []*access.Access
	for i := range k.Body {
		finished := len(stores)
		for v := range ir.Walk(k.Body[i : i+1]) {
			if len(accesses) == 0 || accesses[0].Value != v {
				continue
			}
			x := accesses[0]
			accesses = accesses[1:]
			if !x.Reads() {
				stores = append(stores, x)
			} else if !access.Covered(x, stores[:finished]) {
				return x
			}
		}
	}
	return nil
}

// Forward returns k with loads replaced by what the work-item has already stored or loaded there.
//
// Deprecated: it is a step of [Run], and of no use by itself.
func Forward(k *ir.Kernel, r ir.Range, ctx *pass.Context) *ir.Kernel {
	return forward.Kernel(k, r, ctx)
}

// Package check reports the faults in a graph that the access analysis is certain of.
package check

import (
	"fmt"
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Run fails on an access that is out of bounds, and warns of nodes that conflict and are not ordered.
// If such an access is allowed, or a kernel has a race in local memory, the command goes back to its source: no proof holds for it.
func Run(g *ir.Graph, ctx *pass.Context) error {
	for _, n := range pass.Nodes(g) {
		reason, err := undefined(n, ctx)
		if err != nil {
			return err
		}
		if reason == nil {
			continue
		}
		ctx.Remark(reason, n)
		if err := pass.Rollback(n); err != nil {
			return err
		}
	}
	races(g, ctx)
	return nil
}

// undefined returns why OpenCL leaves a node's result undefined, or nil.
func undefined(n *ir.Node, ctx *pass.Context) (*remark.Reason, error) {
	if x := outside(n, ctx); x != nil {
		site := remark.At(n, x.Value)
		if !ctx.AllowOutOfBounds {
			return nil, &ir.GraphError{Code: "out-of-bounds", Commands: n.Commands, Message: fmt.Sprintf(
				"%s, outside the %d bytes that it has; to run it all the same, unfused, give --allow-out-of-bounds, or in Go AllowOutOfBounds()",
				site, x.Mem.Size)}
		}
		return remark.OutOfBounds.With(abi.BufferOf(n, x.Mem), site, x.Mem.Size), nil
	}
	if race := findLocalRace(n, ctx); race != nil {
		return remark.LocalRace.With(remark.At(n, race.store.Value), remark.At(n, race.load.Value)), nil
	}
	return nil, nil
}

// outside returns an access of a node that is certainly out of bounds, or nil.
func outside(n *ir.Node, ctx *pass.Context) *access.Access {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	return pass.Once(ctx, question{n.Kernel, n.Range}, func() *access.Access {
		for _, x := range ctx.Accesses(n) {
			if x.Outside(x.Mem.Size) {
				return x
			}
		}
		return nil
	})
}

// window is how many earlier users of a buffer each node is compared with, which keeps the work linear.
const window = 16

func races(g *ir.Graph, ctx *pass.Context) {
	order, users := newOrder(g), map[*ir.Buffer][]*ir.Node{}
	for _, n := range pass.Nodes(g) {
		for _, a := range n.Args {
			earlier := users[a.Buffer]
			for _, m := range earlier[max(len(earlier)-window, 0):] {
				if !order.before(m, n) {
					race(ctx, m, n)
				}
			}
			if a.Buffer != nil {
				users[a.Buffer] = append(earlier, n)
			}
		}
	}
}

func race(ctx *pass.Context, first, second *ir.Node) {
	for _, x := range ctx.Accesses(first) {
		for _, y := range ctx.Accesses(second) {
			conflict := (x.Writes() || y.Writes()) && (x.Op != ir.OpAtomic || y.Op != ir.OpAtomic)
			if x.Mem == y.Mem && x.Mem.Space == ir.Global && conflict && access.Exceeds(x, y, access.None) {
				ctx.Remark(remark.Unordered.With(abi.BufferOf(first, x.Mem), remark.At(first, x.Value), remark.At(second, y.Value)), first, second)
				return
			}
		}
	}
}

// An order answers whether one node must finish before another.
type order struct {
	index map[*ir.Node]int
	// settled is, for each node, an index such that it waits for every node up to there.
	settled map[*ir.Node]int
}

func newOrder(g *ir.Graph) order {
	o := order{map[*ir.Node]int{}, map[*ir.Node]int{}}
	leaves := map[*ir.Node]bool{}
	for i, n := range g.Nodes {
		o.index[n], o.settled[n] = i, -1
		for _, m := range n.After {
			delete(leaves, m)
			o.settled[n] = max(o.settled[n], o.settled[m])
		}
		if len(leaves) == 0 {
			o.settled[n] = i
		}
		leaves[n] = true
	}
	return o
}

func (o order) before(first, second *ir.Node) bool {
	seen := map[*ir.Node]bool{}
	var reaches func(n *ir.Node) bool
	reaches = func(n *ir.Node) bool {
		if n == first || o.settled[n] >= o.index[first] {
			return true
		}
		if seen[n] || o.index[n] < o.index[first] {
			return false
		}
		seen[n] = true
		return slices.ContainsFunc(n.After, reaches)
	}
	return reaches(second)
}

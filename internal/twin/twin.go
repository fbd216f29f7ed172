// Package twin lets a launch read what some bytes held before it, while its other work-groups overwrite them.
//
// Such a launch flips: it loads from one copy of those bytes and stores to another, where the launches after it
// then find them. One copy is the buffer, and the other a temporary twin. In conjugate gradients,
//
//	p = b                  stores p
//	p = r + β p, A p       loads p, stores p'
//	p = r + β p, A p       loads p', stores p
//
// A pass makes its launches with a memory of its own for the old contents, asks [Set.Plan] what they need, and
// commits those that pay. [Set.Assign] then chooses the sides (assign.go), so that the bytes are in the buffer
// wherever anything but a generated kernel could see them.
package twin

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A span is some bytes of a buffer that change sides together.
type span struct {
	buffer *ir.Buffer
	bytes  affine.Interval
}

func (p span) size() int64 { return p.bytes.Hi - p.bytes.Lo + 1 }

// A Set is the flips that one pass makes in a graph. The pass must keep the nodes in their places.
type Set struct {
	*pass.Context
	graph *ir.Graph
	// first is the graph as it was before any flip, from which their cost is guessed.
	first *history
	// hulls holds what the graph's accesses reach of each buffer.
	hulls map[*ir.Buffer][]affine.Interval
	spans []span
	flips map[*ir.Node][]span
}

// New returns a set with no flips.
func New(g *ir.Graph, ctx *pass.Context) *Set {
	return &Set{Context: ctx, graph: g, flips: map[*ir.Node][]span{}, hulls: map[*ir.Buffer][]affine.Interval{}}
}

// Old returns the memory that stands for what another held before a launch.
func Old(m *ir.Memory, ctx *pass.Context) *ir.Memory {
	type question struct{ memory *ir.Memory }
	return pass.Once(ctx, question{m}, func() *ir.Memory { return new(*m) })
}

// A Plan is what one launch needs.
type Plan struct {
	// Time is its part of the copies that may have to be added, and Bytes the size of its twins.
	Time   float64
	Bytes  int64
	copies float64
	node   *ir.Node
	olds   map[*ir.Memory]*ir.Memory
	spans  []span
}

// Saves reports whether the copies are fewer than some launches that the plan's does away with. A nil plan has none.
func (p *Plan) Saves(launches int) bool { return p == nil || p.copies < float64(launches) }

// Plan returns what a launch needs, in which each key of olds stands for what its value held before the launch.
// The launch is to do the work of the nodes at some places, the last of which it will take.
func (s *Set) Plan(n *ir.Node, olds map[*ir.Memory]*ir.Memory, places []int) (*Plan, *remark.Reason) {
	plan := &Plan{node: n, olds: olds}
	for _, found := range s.clashes(n, olds) {
		if s.first == nil {
			s.first = newHistory(s.graph, s.Context).frozen()
		}
		p, ok := s.settle(found)
		if slices.Contains(plan.spans, p) {
			continue
		}
		u := usageOf(n, p, s.Context)
		overlaps := func(q span) bool { return q.buffer == p.buffer && overlap(q.bytes, p.bytes) }
		if !ok || p.buffer.Exposed || u.pinned || u.ordered || slices.ContainsFunc(plan.spans, overlaps) || s.seesOwnStores(n, u, olds) ||
			!u.fills && s.first.shared[p.buffer] {
			return nil, remark.CannotAlternate.With(p.buffer)
		}
		plan.spans, plan.Bytes = append(plan.spans, p), plan.Bytes+p.size()
		copies := s.first.copies(p, places, u.fills)
		if copies > 0 && s.hasCarrier(p, places) {
			plan.Time += copies * cost.RiddenCopy(p.size(), s.Target)
		} else {
			plan.copies, plan.Time = plan.copies+copies, plan.Time+copies*cost.Copy(p.size(), s.Target)
		}
	}
	if bytes := s.scratchWith(plan.spans); len(plan.spans) > 0 && bytes > s.ScratchLimit {
		return nil, remark.ScratchLimit.With(bytes, s.ScratchLimit)
	}
	return plan, nil
}

// hasCarrier guesses whether a copy of a span can ride in an earlier launch than that of the nodes at some places, as it may in
// the body of a loop or a branch.
func (s *Set) hasCarrier(p span, places []int) bool {
	last, h := slices.Max(places), s.first
	for at := last - 1; at >= 0 && h.inBody[last] && s.Sizes == nil && h.eras[at] == h.eras[last]; at-- {
		n := h.nodes[at]
		switch {
		case slices.Contains(places, at) || !n.Launches():
		case !pass.Specialized(n) || len(usageOf(n, p, s.Context).stores) > 0:
			return false
		case n.Range.Items() > cost.UsualGroup && cost.CopyRides(p.size()/8, n.Range.Items()): // a smaller one may yet become a prologue
			return true
		}
	}
	return false
}

// clashes returns the spans in which a launch may store what it loads as old.
func (s *Set) clashes(n *ir.Node, olds map[*ir.Memory]*ir.Memory) []span {
	type question struct {
		kernel *ir.Kernel
		extent ir.Range
	}
	return pass.Once(s.Context, question{n.Kernel, n.Range}, func() (spans []span) {
		for _, param := range n.Kernel.Params {
			var hulls []affine.Interval
			for _, y := range s.Accesses(n) {
				if y.Mem != param.Mem || !y.Writes() {
					continue
				}
				for _, x := range s.Accesses(n) {
					if olds[x.Mem] == y.Mem && s.Prover.Meet(x, y) != access.None {
						hulls = append(hulls, x.Hull(), y.Hull())
					}
				}
			}
			for _, bytes := range Clusters(hulls) {
				spans = append(spans, span{abi.BufferOf(n, param.Mem), bytes})
			}
		}
		return spans
	})
}

func overlap(i, j affine.Interval) bool { return i.Lo <= j.Hi && j.Lo <= i.Hi }

// Clusters joins the intervals that overlap, and returns them in order.
func Clusters(intervals []affine.Interval) (joined []affine.Interval) {
	for _, i := range slices.SortedFunc(slices.Values(intervals), func(i, j affine.Interval) int { return int(i.Lo - j.Lo) }) {
		last := len(joined) - 1
		switch {
		case i.Lo > i.Hi:
		case last >= 0 && overlap(joined[last], i):
			joined[last] = joined[last].Join(i)
		default:
			joined = append(joined, i)
		}
	}
	return joined
}

// settle returns the span that is to stand for one: that of earlier flips, or else one that takes in the accesses
// which reach a little farther, as to the corners of a grid. It reports false if earlier flips have only a part.
func (s *Set) settle(p span) (span, bool) {
	for _, q := range s.spans {
		if q.buffer == p.buffer && p.bytes.Within(q.bytes) {
			return q, true
		}
	}
	if s.hulls[p.buffer] == nil {
		s.hulls[p.buffer] = s.first.hulls(p.buffer)
	}
	near := affine.Interval{Lo: p.bytes.Lo - p.size()/4, Hi: p.bytes.Hi + p.size()/4}
	for _, hull := range s.hulls[p.buffer] {
		if overlap(hull, p.bytes) && hull.Within(near) {
			p.bytes = p.bytes.Join(hull)
		}
	}
	return p, !slices.ContainsFunc(s.spans, func(q span) bool { return q.buffer == p.buffer && overlap(q.bytes, p.bytes) })
}

// seesOwnStores reports whether a launch may load, as new, what it stores in a span. A flip loads only old bytes.
func (s *Set) seesOwnStores(n *ir.Node, u *usage, olds map[*ir.Memory]*ir.Memory) bool {
	order := traits.TopLevel(n.Kernel)
	// comesFirst reports whether a load is done before a store wherever the two meet.
	comesFirst := func(x, y *access.Access, scope access.Scope) bool {
		if order[x.Value] != order[y.Value] {
			return order[x.Value] < order[y.Value]
		}
		loop := n.Kernel.Body[order[x.Value]]
		load, store := slices.Index(loop.Body, x.Value), slices.Index(loop.Body, y.Value)
		return scope == access.Item && 0 <= load && load < store && !access.Overtakes(x, loop, y, loop)
	}
	for _, x := range s.Accesses(n) {
		if !u.inside[x.Value] || !x.Reads() || olds[x.Mem] != nil {
			continue
		}
		if slices.ContainsFunc(u.stores, func(y *access.Access) bool {
			scope := s.Prover.Meet(x, y)
			return scope != access.None && !comesFirst(x, y, scope)
		}) {
			return true
		}
	}
	return false
}

// scratchWith returns the scratch memory of the graph, if it had twins for some more spans.
func (s *Set) scratchWith(more []span) int64 {
	bytes := s.Scratch
	for _, p := range s.spans {
		bytes += twinSize(p)
	}
	for _, p := range more {
		if !slices.Contains(s.spans, p) {
			bytes += twinSize(p)
		}
	}
	return bytes
}

// Likeness returns a node that moves as many bytes as the plan's launch will, for an estimate of its time: every
// load of a buffer that has an old self goes to that.
func (s *Set) Likeness(plan *Plan) *ir.Node {
	type question struct{ kernel *ir.Kernel }
	n, oldOf := *plan.node, lo.Invert(plan.olds)
	n.Kernel = pass.Once(s.Context, question{n.Kernel}, func() *ir.Kernel {
		return ssa.Rewrite(n.Kernel, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
			if m := oldOf[v.Mem]; m != nil && v.Op == ir.OpLoad {
				return r.Move(v, m, r.Index(0))
			}
			return r.Copy(v)
		})
	})
	return &n
}

// Commit gives a node of the graph the kernel, the range and the arguments of a plan's launch, with one memory for
// each buffer. Its kernel must stay as it is until Assign, since its loads seem to see its stores.
func (s *Set) Commit(n *ir.Node, plan *Plan) {
	type question struct{ kernel *ir.Kernel }
	var own abi.Signature
	for i, p := range plan.node.Kernel.Params {
		if m := plan.olds[p.Mem]; m != nil {
			p.Mem = m
		}
		own.Give(p.Mem, plan.node.Args[i])
	}
	n.Kernel = pass.Once(s.Context, question{plan.node.Kernel}, func() *ir.Kernel {
		k := ssa.Rewrite(plan.node.Kernel, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
			if m := plan.olds[v.Mem]; m != nil {
				return r.Move(v, m, r.Index(0))
			}
			return r.Copy(v)
		})
		k.Params = own.Params
		return k
	})
	n.Range, n.Args = plan.node.Range, own.Args
	pass.Commit(n)
	for _, p := range plan.spans {
		if !slices.Contains(s.spans, p) {
			s.spans = append(s.spans, p)
		}
	}
	s.flips[n] = plan.spans
}

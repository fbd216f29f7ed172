package twin

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A stretch starts and ends in the buffer. What a flip does not store, the other side must hold already; where that
// is not certain, the span is copied there first. If the flips are odd in number, one more change of side is needed.
// After a copy that is free, since both sides are equal; and so it is for a launch that needs nothing of the old
// contents. Only if there is neither is a copy added for it.

// A side is a buffer that can hold a span, which starts there some bytes lower than in its own.
type side struct {
	buffer *ir.Buffer
	memory *ir.Memory
	shift  int64
}

func twinSize(p span) int64 { return p.size() + p.bytes.Lo%cost.BufferAlign }

// Assign gives each committed launch its sides, and reports whether there were any. The graph's edges must then
// be made anew.
func (s *Set) Assign() bool {
	if len(s.spans) == 0 {
		return false
	}
	// Renaming one span changes the kernels, but neither the places of nodes nor what they do with another span.
	h, copies := newHistory(s.graph, s.Context), map[*ir.Node][]*ir.Node{}
	for _, p := range s.spans {
		var twin *side
		var last pass.Era
		for _, uses := range h.stretchesOf(p) {
			flips := func(u use) bool { return slices.Contains(s.flips[h.nodes[u.at]], p) }
			if !slices.ContainsFunc(uses, flips) {
				continue
			}
			home, era := homeOf(h.nodes[uses[0].at], p), h.eras[uses[0].at]
			if twin == nil || !era.Follows(last) {
				twin = s.newTwin(p, home)
			}
			last = era
			sides := [2]side{home, *twin}
			for i, st := range uses.steps(flips) {
				n := h.nodes[uses[i].at]
				if st.copies {
					copies[n] = append(copies[n], s.copy(p, sides[st.copyFrom], sides[1-st.copyFrom], n))
				}
				s.rename(n, p, uses[i].usage, sides[st.from], sides[st.to])
				s.flips[n] = lo.Without(s.flips[n], p)
			}
		}
	}
	var nodes []*ir.Node
	for _, n := range s.graph.Nodes {
		if len(s.flips[n]) > 0 {
			panic(n.Label + " was changed after it was committed to flip")
		}
		nodes, n.After = append(append(nodes, copies[n]...), n), slices.Concat(n.After, copies[n])
	}
	s.graph.Nodes = nodes
	return true
}

// A step is the sides, 0 for the buffer and 1 for its twin, from which a use loads and to which it stores.
type step struct {
	from, to int
	// copies is set if one side is first copied to the other.
	copies   bool
	copyFrom int
}

func (s stretch) steps(flips func(use) bool) []step {
	steps, odd := make([]step, len(s)), false
	// The other side lacks what these stored; at first, it lacks everything.
	var ahead []*usage
	known := false
	for i, u := range s {
		switch {
		case flips(u):
			steps[i].copies = !u.fills && (!known || slices.ContainsFunc(ahead, func(v *usage) bool { return !u.overwrites(v) }))
			ahead, known, odd = []*usage{u.usage}, true, !odd
		case !slices.Contains(ahead, u.usage):
			ahead = append(ahead, u.usage)
		}
	}
	extra := -1
	if odd {
		extra = slices.IndexFunc(steps, func(st step) bool { return st.copies })
	}
	if odd && extra < 0 {
		extra = slices.IndexFunc(s, func(u use) bool { return u.starts() && !flips(u) })
	}
	if odd && extra < 0 {
		extra = slices.IndexFunc(s, flips)
		steps[extra].copies = true
	}
	now := 0
	for i, u := range s {
		steps[i].copyFrom = now
		if i == extra {
			now = 1 - now
		}
		steps[i].from = now
		if flips(u) {
			now = 1 - now
		}
		steps[i].to = now
	}
	return steps
}

func homeOf(n *ir.Node, p span) side {
	i := slices.IndexFunc(n.Args, func(a ir.Arg) bool { return a.Buffer == p.buffer })
	return side{p.buffer, n.Kernel.Params[i].Mem, 0}
}

func (s *Set) newTwin(p span, home side) *side {
	b := s.AddScratch(s.graph, p.buffer, twinSize(p))
	m := &ir.Memory{Name: b.Name, Space: ir.Global, Size: b.Size, Align: home.memory.Align}
	return &side{b, m, p.bytes.Lo - p.bytes.Lo%cost.BufferAlign}
}

func (d side) arg() ir.Arg { return ir.Arg{Kind: ir.PointerArg, Buffer: d.buffer} }

// rename has a node load a span from one side, and store it to another.
func (s *Set) rename(n *ir.Node, p span, u *usage, from, to side) {
	if from == to && from.buffer == p.buffer {
		return
	}
	// The side that is loaded takes the buffer's place among the parameters, so that a flip and its reverse are one program.
	var own abi.Signature
	for i, param := range n.Kernel.Params {
		if n.Args[i].Buffer == p.buffer {
			own.Give(from.memory, from.arg())
		} else {
			own.Give(param.Mem, n.Args[i])
		}
	}
	home := homeOf(n, p)
	own.Give(to.memory, to.arg())
	own.Give(home.memory, home.arg())
	type question struct {
		kernel   *ir.Kernel
		usage    *usage
		from, to side
	}
	renamed := pass.Once(s.Context, question{n.Kernel, u, from, to}, func() *ir.Kernel {
		k := ssa.Rewrite(n.Kernel, func(r *ssa.Rewriter, v *ir.Value) *ir.Value {
			switch {
			case !u.inside[v]:
				return r.Copy(v)
			case v.Op == ir.OpStore:
				return r.Move(v, to.memory, r.Index(-to.shift))
			}
			return r.Move(v, from.memory, r.Index(-from.shift))
		})
		k.Params = own.Params
		return abi.Trimmed(k)
	})
	n.Kernel, n.Args = &ir.Kernel{Params: own.Params}, own.Args
	pass.Commit(n)
	abi.Become(n, renamed)
}

// copy returns a node that copies a span from side to side, just before another.
func (s *Set) copy(p span, from, to side, before *ir.Node) *ir.Node {
	aligned := p.bytes.Lo | p.size() | from.memory.Align | 8
	word := ir.Int(aligned & -aligned)
	type question struct {
		span     span
		from, to side
	}
	k := pass.Once(s.Context, question{p, from, to}, func() *ir.Kernel {
		b := ssa.New()
		at := b.With(ir.OpMul, b.ID(ir.OpGlobalID, 0), word.Size())
		loaded := b.Load(word, from.memory, b.With(ir.OpAdd, at, p.bytes.Lo-from.shift), nil)
		b.Store(to.memory, b.With(ir.OpAdd, at, p.bytes.Lo-to.shift), loaded, nil)
		params := []ir.Param{{Name: from.memory.Name, Mem: from.memory}, {Name: to.memory.Name, Mem: to.memory}}
		return &ir.Kernel{Name: "copy", Params: params, Body: b.Finish()}
	})
	return &ir.Node{
		Kernel: k, Range: ir.Linear(p.size() / word.Size()), Args: []ir.Arg{from.arg(), to.arg()}, After: slices.Clone(before.After),
		Label: fmt.Sprintf("a copy of %s to %s", from.buffer.Name, to.buffer.Name), Commands: []int{},
	}
}

// Package abi keeps the parameters of a specialized kernel in step with the arguments of the nodes that launch it,
// and says how much room they take.
//
// Such a kernel has one parameter for each buffer and for each value that stays an argument. Each is a Memory, and
// parameter i of the kernel goes with argument i of the node.
package abi

import (
	"slices"

	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// Varies is the Slot of a scalar that differs between launches that are otherwise equal. They share one kernel,
// and so the Memory that stands for it, but each has its own Arg. No such Slot outlasts the passes.
const Varies = -1

// BufferOf returns the buffer that is a memory of a specialized node, or nil for the kernel's own memory.
func BufferOf(n *ir.Node, m *ir.Memory) *ir.Buffer {
	if m.Space != ir.Global {
		return nil
	}
	return n.Args[indexOf(n.Kernel, m)].Buffer
}

func indexOf(k *ir.Kernel, m *ir.Memory) int {
	return slices.IndexFunc(k.Params, func(p ir.Param) bool { return p.Mem == m })
}

// A Signature is the parameters of a specialized node, being put together.
type Signature struct {
	Params []ir.Param
	Args   []ir.Arg
	has    map[*ir.Memory]bool
}

// Give adds a parameter for a memory, if there is none, and returns that memory.
func (s *Signature) Give(m *ir.Memory, a ir.Arg) *ir.Memory {
	if s.has == nil {
		s.has = map[*ir.Memory]bool{}
	}
	if !s.has[m] {
		s.has[m], s.Params, s.Args = true, append(s.Params, ir.Param{Name: m.Name, Mem: m}), append(s.Args, a)
	}
	return m
}

// Spares holds the memories that [Signature.Adopt] has made, so that equal signatures get the same ones and can share
// a kernel. The zero value is ready to use.
type Spares struct{ made map[spare]*ir.Memory }

type spare struct {
	name        string
	size, align int64
	nth         int
}

func (s *Spares) like(m *ir.Memory, nth int) *ir.Memory {
	if s.made == nil {
		s.made = map[spare]*ir.Memory{}
	}
	key := spare{m.Name, m.Size, m.Align, nth}
	if s.made[key] == nil {
		s.made[key] = new(*m)
	}
	return s.made[key]
}

// Adopt is Give for a parameter of another node, which gets a spare memory if it Varies and its own is taken.
func (s *Signature) Adopt(spares *Spares, m *ir.Memory, a ir.Arg) *ir.Memory {
	for nth, first := len(s.Args), m; a.Slot == Varies && s.has[m]; nth++ {
		m = spares.like(first, nth)
	}
	return s.Give(m, a)
}

// Become gives a specialized node a kernel whose parameters are some of those that it has.
func Become(n *ir.Node, k *ir.Kernel) {
	if slices.Equal(k.Params, n.Kernel.Params) {
		n.Kernel = k
		return
	}
	byMemory := make(map[*ir.Memory]ir.Arg, len(n.Args))
	for i, p := range n.Kernel.Params {
		byMemory[p.Mem] = n.Args[i]
	}
	n.Kernel, n.Args = k, make([]ir.Arg, len(k.Params))
	for i, p := range k.Params {
		n.Args[i] = byMemory[p.Mem]
	}
}

// Trimmed returns a specialized kernel without the parameters that it no longer uses.
func Trimmed(k *ir.Kernel) *ir.Kernel {
	used := map[*ir.Memory]bool{}
	for v := range ir.Walk(k.Body) {
		used[v.Mem] = true
	}
	if k.Program == 0 && !slices.ContainsFunc(k.Params, func(p ir.Param) bool { return !used[p.Mem] }) {
		return k
	}
	k = ssa.WithBody(k, k.Body)
	k.Params = slices.DeleteFunc(slices.Clone(k.Params), func(p ir.Param) bool { return !used[p.Mem] })
	return k
}

// DropUnused removes the parameters of a specialized node that its kernel no longer uses.
func DropUnused(n *ir.Node) { Become(n, Trimmed(n.Kernel)) }

// PointerBytes is the size of a pointer parameter.
const PointerBytes = 8

// SlotBytes returns the room that a slot takes among the parameters, with the padding that it may need.
func SlotBytes(m *ir.Memory) int64 { return omega.RoundUp(m.Size+m.Align-1, PointerBytes) }

// ParamBytes returns the bytes of parameters that a specialized node must have. A scalar that Varies needs none,
// since it can still become a constant.
func ParamBytes(n *ir.Node) int64 {
	bytes := int64(PointerBytes) // the zero of the optimization barriers
	for i, a := range n.Args {
		if a.Buffer != nil {
			bytes += PointerBytes
		} else if a.Slot != Varies {
			bytes += SlotBytes(n.Kernel.Params[i].Mem)
		}
	}
	return bytes
}

// GuardBytes bounds the parameters that a launch in a loop or a branch gains once the passes are done.
const GuardBytes = 5 * PointerBytes

// Package gating finds which host tasks, outside events, and starts and ends of loops and branches each node of a graph waits for.
//
// Such a node is a gate: it may take any time to end. Work that waits for it must not share a launch, or a place in a
// queue, with work that does not, or that would be held back too. In
//
//	a ─► host ─► b ─► d
//	c ───────────────┘
//
// a and c have the empty set, and b and d the set {host}. So a may fuse with c, and b with d, but c not with d.
package gating

import (
	"math/bits"
	"slices"

	"github.com/fusec/fusec/ir"
)

// IsGate reports whether a node may take any time to end, since it is not the device's.
func IsGate(n *ir.Node) bool { return n.Kind.Blocks() }

// A Set holds gates, with one bit for each and no zero bytes at its end. Nodes that wait for the same
// set can share a launch, or a queue, and none is held back by that.
type Set string

// Find returns the gates that each node of a sorted graph waits for, directly or not.
func Find(g *ir.Graph) map[*ir.Node]Set { return find(g, IsGate) }

// Bodies is Find for only the gates that start and end loops and branches.
func Bodies(g *ir.Graph) map[*ir.Node]Set {
	return find(g, func(n *ir.Node) bool { return n.Kind.Controls() })
}

func find(g *ir.Graph, counts func(*ir.Node) bool) map[*ir.Node]Set {
	if !slices.ContainsFunc(g.Nodes, counts) {
		return nil
	}
	before, through := map[*ir.Node]Set{}, map[*ir.Node]Set{}
	count := 0
	for _, n := range g.Nodes {
		var set Set
		for _, m := range n.After {
			set = set.with(through[m])
		}
		before[n] = set
		if counts(n) {
			set, count = set.with(Set(append(make([]byte, count/8), 1<<(count%8)))), count+1
		}
		through[n] = set
	}
	return before
}

func (s Set) with(t Set) Set {
	switch {
	case t.Within(s):
		return s
	case s.Within(t):
		return t
	}
	union := make([]byte, max(len(s), len(t)))
	copy(union, s)
	for i := range len(t) {
		union[i] |= t[i]
	}
	return Set(union)
}

// Within reports whether t has every gate of s.
func (s Set) Within(t Set) bool {
	for i := range len(s) {
		if i >= len(t) || s[i]&^t[i] != 0 {
			return false
		}
	}
	return true
}

// Count returns the number of gates.
func (s Set) Count() (n int) {
	for i := range len(s) {
		n += bits.OnesCount8(s[i])
	}
	return n
}

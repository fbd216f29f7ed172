package pass

import (
	"math/bits"
	"slices"

	"github.com/fusec/fusec/ir"
)

// IsGate reports whether a node may take any time to end, since it is not the device's.
func IsGate(n *ir.Node) bool { return n.Kind == ir.HostNode || n.Kind == ir.WaitNode }

// Gates is a set of gates, with one bit for each and no zero bytes at its end. Nodes that wait for the same
// set can share a launch, or a queue, and none is held back by that.
type Gates string

// FindGates returns the gates that each node of a sorted graph waits for, directly or not.
func FindGates(g *ir.Graph) map[*ir.Node]Gates {
	if !slices.ContainsFunc(g.Nodes, IsGate) {
		return nil
	}
	before, through := map[*ir.Node]Gates{}, map[*ir.Node]Gates{}
	count := 0
	for _, n := range g.Nodes {
		var set Gates
		for _, m := range n.After {
			set = set.with(through[m])
		}
		if before[n] = set; IsGate(n) {
			set, count = set.with(Gates(append(make([]byte, count/8), 1<<(count%8)))), count+1
		}
		through[n] = set
	}
	return before
}

func (s Gates) with(t Gates) Gates {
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
	return Gates(union)
}

// Within reports whether t has every gate of s.
func (s Gates) Within(t Gates) bool {
	for i := range len(s) {
		if i >= len(t) || s[i]&^t[i] != 0 {
			return false
		}
	}
	return true
}

// Count returns the number of gates.
func (s Gates) Count() (n int) {
	for i := range len(s) {
		n += bits.OnesCount8(s[i])
	}
	return n
}

// Package nesting finds which loop or branch holds each node of a graph. In
//
//	a ─► while ─► b ─► if ─► c ─► else ─► d ─► end₂ ─► end₁ ─► e
//
// while holds b, if and end₁; if holds c and else; and else holds d and end₂. Nothing holds a, while and e.
package nesting

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fusec/fusec/ir"
)

// A Tree has, for each node in a loop or a branch, the while, if or else node that starts the innermost body that holds it.
type Tree map[*ir.Node]*ir.Node

// Find returns the tree of a sorted graph, which is nil if that has no loop and no branch.
func Find(g *ir.Graph) (Tree, error) {
	if !slices.ContainsFunc(g.Nodes, func(n *ir.Node) bool { return n.Control != nil }) {
		return nil, nil
	}
	open, ends := map[int]int{}, map[int]int{} // where each body starts, by its ID; and where it ends, by that
	for i, n := range g.Nodes {
		if n.Control == nil {
			continue
		}
		start, isOpen := open[n.Control.ID]
		if starts := n.Kind == ir.WhileNode || n.Kind == ir.IfNode; starts == isOpen || n.Kind == ir.ElseNode && g.Nodes[start].Kind != ir.IfNode {
			return nil, fmt.Errorf("the %s node %s is out of place in its loop or branch", n.Kind, n.Label)
		}
		if isOpen {
			ends[start] = i
		}
		open[n.Control.ID] = i
		if n.Kind == ir.EndNode {
			delete(open, n.Control.ID)
		}
	}
	if len(open) > 0 {
		return nil, errors.New("a loop or a branch has no end")
	}
	within := Tree{}
	for i, start := range g.Nodes { // the outermost first
		end, ok := ends[i]
		if !ok {
			continue
		}
		body := between(g.Nodes[i : end+1])
		if len(body) == 0 || slices.ContainsFunc(body, func(n *ir.Node) bool { return within[n] != within[within.Opener(start)] }) {
			return nil, fmt.Errorf("the body of %s does not lead to its end, or is partly in another", start.Label)
		}
		for _, n := range body {
			within[n] = start
		}
	}
	return within, nil
}

// Opener returns the while or if node of a body's start.
func (t Tree) Opener(start *ir.Node) *ir.Node {
	if start != nil && start.Kind == ir.ElseNode {
		return t[start]
	}
	return start
}

// between returns those of some sorted nodes that come after the first, and are the last or come before it.
func between(nodes []*ir.Node) (found []*ir.Node) {
	follows, leads := map[*ir.Node]bool{nodes[0]: true}, map[*ir.Node]bool{nodes[len(nodes)-1]: true}
	for _, n := range nodes[1:] {
		follows[n] = slices.ContainsFunc(n.After, func(m *ir.Node) bool { return follows[m] })
	}
	for _, n := range slices.Backward(nodes[1:]) {
		if !follows[n] || !leads[n] {
			continue
		}
		found = append(found, n)
		for _, m := range n.After {
			leads[m] = true
		}
	}
	return found
}

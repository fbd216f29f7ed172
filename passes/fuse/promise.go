package fuse

import (
	"fmt"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A buffer's Scope speaks of work-items and work-groups as they were recorded. So it counts only between
// kernels that were recorded over the same range, and under a layout that keeps their ids.

// isKernel reports whether the member is one: a copy or a fill has no work-items to promise anything of.
func (m *member) isKernel() bool { return pass.RecordedKernel(m.node) != nil }

// recordedAlike reports whether two members are kernels that were recorded over the same ids.
func recordedAlike(m, n *member) bool {
	return m.isKernel() && n.isKernel() && m.recorded.Global == n.recorded.Global && m.recorded.Offset == n.recorded.Offset
}

// promise returns the scope that the user has promised for two touches.
func promise(x, y touch, l layout) (access.Scope, bool) {
	g, h := x.member.geometry, y.member.geometry
	p, q := x.member.recorded, y.member.recorded
	if !recordedAlike(x.member, y.member) || l.flat || l.spreads(g) || l.spreads(h) {
		return 0, false
	}
	switch abi.BufferOf(x.member.node, x.Mem).Scope {
	case ir.ScopeItem:
		return access.Item, true
	case ir.ScopeGroup:
		sameGroups := p.Local == q.Local && p.GroupSize() > 0
		return access.Group, sameGroups && p.Local == l.extent.Local && l.shift(g) == [3]int64{}
	}
	return 0, false
}

// CheckPromises fails if the analysis disproves the Scope of a buffer.
func CheckPromises(g *ir.Graph, ctx *pass.Context) error {
	f := newFuser(ctx)
	earlier := map[ir.Range]*footprint{}
	for i, n := range pass.Nodes(g) {
		promised := false
		for _, a := range n.Args {
			promised = promised || a.Buffer != nil && a.Buffer.Scope != ir.ScopeNone
		}
		if !promised || pass.RecordedKernel(n) == nil {
			continue
		}
		m := f.member(n, i)
		l := layout{extent: m.recorded}
		l.extent.Offset = [3]int64{}
		if earlier[m.recorded] == nil {
			earlier[m.recorded] = newFootprint()
		}
		p := f.footprintOf(m, l)
		earlier[m.recorded].absorb(p)
		for x, y := range conflicts(earlier[m.recorded], p) {
			buffer := abi.BufferOf(n, y.Mem)
			scope := map[ir.Scope]access.Scope{ir.ScopeItem: access.Item, ir.ScopeGroup: access.Group}[buffer.Scope]
			denied := ctx.Budget.Denied
			if scope != access.None && f.Prover.Meet(x.Access, y.Access) > scope && access.Exceeds(x.Access, y.Access, scope) {
				return &ir.GraphError{Code: "broken-promise", Commands: n.Commands, Message: fmt.Sprintf(
					"%s has scope %s, but %s, and %s, the same bytes from another work-%[2]s", buffer.Name, buffer.Scope,
					remark.At(x.member.node, x.Value), remark.At(n, y.Value))}
			}
			if ctx.Budget.Denied > denied {
				ctx.Unchecked[buffer] = true
			}
		}
	}
	return nil
}

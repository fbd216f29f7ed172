package fuse

import (
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
)

// Other passes choose a launch's work-groups themselves, and use the fuser's layouts to place kernels in them.

// OneGroup returns a node whose one work-group, a line of some size, does the work of some specialized nodes in
// their order. It is nil if they do not fit, or cannot share a launch. Equal lists get one kernel.
func OneGroup(nodes []*ir.Node, size int64, ctx *pass.Context) *ir.Node {
	f := newFuser(ctx)
	g := f.newGroup(nodes[0], 0)
	g.unshare()
	for i, n := range nodes[1:] {
		h := f.newGroup(n, i+1)
		if f.compatible(g, h) != nil {
			return nil
		}
		f.absorb(g, h)
	}
	l := layout{extent: ir.Linear(size), flat: true, fold: fold{team: size, teams: 1}}
	l.extent.Local = l.extent.Global
	if !fitsDevice(l.extent, f.Target) {
		return nil
	}
	for _, m := range g.members {
		if row, ok := inARow([]geometry{m.geometry}, size); m.geometry.cooperative() && (!ok || row.extent != l.extent) {
			return nil
		}
		if f.fitsLayout(l, traits.OwnBytes(f.place(m, l), ir.Local), g.needs.private) != nil {
			return nil
		}
	}
	// Within one work-group a barrier orders any two accesses, so there is nothing to prove.
	g.layout, g.footprints = l, map[layout]judged{l: {footprint: &footprint{barriers: true}}}
	return f.joinAll(g)
}

// Regrouped returns a specialized node with work-groups that are lines of some size, or nil if it cannot have them.
// If its work-items are free, they take turns in at most so many work-groups.
func Regrouped(n *ir.Node, size, groups int64, ctx *pass.Context) *ir.Node {
	f := newFuser(ctx)
	m := f.member(n, 0)
	l, ok := inARow([]geometry{m.geometry}, size)
	if !m.geometry.cooperative() && l.extent.Items() > size*groups {
		l.extent.Global[0], l.fold = size*groups, fold{team: size * groups, teams: 1}
	}
	if !ok || !fitsDevice(l.extent, f.Target) {
		return nil
	}
	regrouped, placed := *n, f.place(m, l)
	regrouped.Kernel, regrouped.Range = placed, l.extent
	if f.fitsLayout(l, traits.OwnBytes(placed, ir.Local), traits.OwnBytes(placed, ir.Private)) != nil {
		return nil
	}
	return &regrouped
}

// Resizable reports whether the work-groups of a cooperative node may be parts of larger ones.
func Resizable(n *ir.Node, ctx *pass.Context) bool {
	return newFuser(ctx).factsOf(n).geometry.resizable
}

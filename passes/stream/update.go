package stream

import (
	"slices"

	"github.com/samber/lo"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A launch joins a pipeline in one of two ways. Most write cells of its grid, and each work-item is then run, perhaps
// by several work-groups, for the cells that it writes. Others only sample the grid, and store somewhere else:
//
//	coarse[y*m + x] = fine[2*y*n + 2*x] + fine[2*y*n + 2*x + 1];
//
// Each of their work-items is given the cell of one of its loads, here (2x, 2y), and runs once, in the work-group that owns that.

// An update is a launch as stages.
type update struct {
	node   *ir.Node
	grid   *grid
	stages []*stage
	// inside holds the buffers that it uses as fields, and outside all its other accesses to buffers.
	inside, outside []pass.Use
}

// buffers returns those that the update touches outside the pipeline.
func (u *update) buffers() []*ir.Buffer {
	return lo.Uniq(lo.Map(u.outside, func(use pass.Use, _ int) *ir.Buffer { return use.Buffer }))
}

const (
	// These bound what one launch may have, to be worth the proofs.
	stageLimit, accessLimit = 64, 256
	// anchorLimit bounds the loads that are tried for giving a work-item its cell.
	anchorLimit = 9
)

// ordinary reports whether work-items keep to themselves, and only load, compute, and store outside loops.
func ordinary(k *ir.Kernel, a *access.Analysis) bool {
	special := func(v *ir.Value) bool {
		// A loop has the effects of its body, and is no store.
		return v.Volatile || v.HasEffect() && v.Op != ir.OpStore || v.Op == ir.OpAddr || v.Op.IsAccess() && v.Space() == ir.Private
	}
	return !traits.Cooperative(k) && k.Attributes == nil && !k.Any(special) && len(a.Accesses()) <= accessLimit
}

// loadsOwnStores reports whether a work-item may load anything but what was there before the launch.
func loadsOwnStores(a *access.Analysis) bool {
	for i, x := range a.Accesses() {
		seen := func(y *access.Access) bool { return y.Writes() && y.Mem == x.Mem && !access.Apart(x, y) }
		if x.Reads() && slices.ContainsFunc(a.Accesses()[:i], seen) {
			return true
		}
	}
	return false
}

// writing returns an ordinary launch as a function of the cells that it writes, or nil if they are not of one grid.
func (found arrays) writing(n *ir.Node, ctx *pass.Context) *update {
	a, u := ctx.Analyze(n.Kernel, n.Range), &update{node: n}
	var order []inverse
	stores := map[inverse][]landing{}
	for _, x := range a.Accesses() {
		if !x.Writes() {
			continue
		}
		to := found[abi.BufferOf(n, x.Mem)]
		if to == nil || u.grid != nil && to.grid != u.grid {
			return nil
		}
		u.grid = to.grid
		writers := to.writers(x, a)
		if writers == nil {
			return nil
		}
		for _, w := range writers {
			if stores[w.inverse] == nil {
				order = append(order, w.inverse)
			}
			stores[w.inverse] = append(stores[w.inverse], landing{x, w.field})
		}
	}
	if len(order) == 0 || len(order) > stageLimit || !inOrder(order, stores) {
		return nil
	}
	for _, inv := range order {
		b := &stager{arrays: found, update: u}
		u.stages = append(u.stages, b.stage(b.overCells(inv, stores[inv]), ctx))
	}
	return u.checked()
}

// sampling returns an ordinary launch as a function of the cells that it reads, in a grid that it does not write, or nil.
func (found arrays) sampling(n *ir.Node, ctx *pass.Context) *update {
	a := ctx.Analyze(n.Kernel, n.Range)
	stores := lo.Filter(ctx.Uses(n), func(use pass.Use, _ int) bool { return use.Writes })
	anchors := lo.Filter(a.Accesses(), func(x *access.Access, _ int) bool {
		from := found[abi.BufferOf(n, x.Mem)]
		onGrid := func(use pass.Use) bool { return found[use.Buffer] != nil && found[use.Buffer].grid == from.grid }
		return from != nil && from.isWord(x) && slices.Contains(n.Kernel.Body, x.Value) && !slices.ContainsFunc(stores, onGrid)
	})
	for _, x := range anchors[:min(len(anchors), anchorLimit)] {
		w := found[abi.BufferOf(n, x.Mem)].writer(x, affine.True, a)
		if w.field == nil || w.field.ragged() && !x.Offset.Bounds().Within(affine.Interval{Hi: w.field.buffer.Size - w.field.cellBytes}) {
			continue
		}
		u := &update{node: n, grid: w.field.grid, outside: stores}
		b := &stager{arrays: found, update: u, made: stage{scatters: true}}
		u.stages = []*stage{b.stage(b.overCells(w.inverse, []landing{{x, w.field}}), ctx)}
		return u.checked()
	}
	return nil
}

// checked completes an update. It returns nil for one that loads, other than by taps, from a field that it writes.
func (u *update) checked() *update {
	for _, st := range u.stages {
		for _, t := range st.taps {
			u.inside = append(u.inside, pass.Use{Buffer: t.field.buffer, Bytes: affine.Everything})
		}
		for _, r := range st.results {
			u.inside = append(u.inside, pass.Use{Buffer: r.field.buffer, Bytes: affine.Everything, Writes: true})
		}
	}
	u.inside, u.outside = lo.Uniq(u.inside), lo.Uniq(u.outside)
	if pass.Conflict(u.inside, u.outside) {
		return nil
	}
	return u
}

// A landing is an access, where it touches one field.
type landing struct {
	*access.Access
	field *field
}

// inOrder reports whether no work-item writes one word in two stages, which might then do so in the wrong order.
func inOrder(order []inverse, stores map[inverse][]landing) bool {
	for i, inv := range order {
		for _, earlier := range order[:i] {
			for _, x := range stores[inv] {
				clashes := func(y landing) bool { return x.field == y.field && !access.Apart(x.Access, y.Access) }
				if slices.ContainsFunc(stores[earlier], clashes) {
					return false
				}
			}
		}
	}
	return true
}

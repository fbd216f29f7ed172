package fuse

import (
	"slices"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/ir"
)

// A geometry is what a kernel needs of the launch that it joins.
type geometry struct {
	// extent is its own range, which has a local size only if its work-groups must stay whole.
	extent ir.Range
	// active is the box of the work-items that do something.
	active [3]int64
	// local and origin are the local size and the offset with which it was recorded.
	local, origin [3]int64
	// rigid is set if its work-groups must keep their very shape, and resizable if they may be parts of larger ones.
	rigid, resizable bool
	// stencil is set if its work-items are free, and neighbours load the same elements.
	stencil bool
	// walk is the most elements of one buffer that a work-item touches.
	walk int64
}

func (g geometry) cooperative() bool { return g.extent.GroupSize() > 0 }
func (g geometry) line() bool        { return g.extent.Global[1]*g.extent.Global[2] == 1 }

// A layout is a launch, and a rule for which of its work-items stands for which of each kernel's.
type layout struct {
	extent ir.Range
	// flat numbers each kernel's work-items in a row, group after group if it has groups.
	// Otherwise ids carry over dimension by dimension.
	flat bool
	// aligned lines up the ids as the kernels see them, offsets included; id 0 is then at origin.
	aligned bool
	origin  [3]int64
	// box, if the launch has several dimensions, is the part of it that kernels of one dimension run over.
	box [3]int64
	// fold, in a flat layout, deals out the work-items of kernels that have more than the launch.
	fold fold
}

// free reports whether the work-items may be regrouped later.
func (l layout) free() bool { return l.extent.GroupSize() == 0 && l.fold.team == 0 }

// layouts returns the layouts worth trying for some kernels, best first: those that leave the work-group
// size open come before those that allow a barrier, and those before any with a loop.
func layouts(all []geometry, target ir.Target) (list []layout) {
	var locals [][3]int64
	for _, g := range all {
		if g.cooperative() {
			locals = append(locals, g.extent.Local)
		}
	}
	if locals == nil {
		locals = [][3]int64{{}}
		for _, g := range all {
			locals = append(locals, g.local)
		}
		locals = append(locals, [3]int64{min(cost.UsualGroup, target.MaxGroup, target.MaxLocal[0]), 1, 1})
	}
	limit := layoutLimit
	add := func(l layout, ok bool) {
		if ok && len(list) < limit && !slices.Contains(list, l) && fitsDevice(l.extent, target) {
			list = append(list, l)
		}
	}
	lines := !slices.ContainsFunc(all, func(g geometry) bool { return !g.line() })
	for _, local := range locals {
		l, ok := byDimension(all, local, false)
		add(l, ok)
		if slices.ContainsFunc(all, func(g geometry) bool { return g.origin != all[0].origin }) {
			add(byDimension(all, local, true))
		}
		if !ok || !lines {
			add(inARow(all, local[0]*local[1]*local[2]))
		}
	}
	limit = len(list) + layoutLimit/2
	for _, l := range foldedLayouts(all) {
		add(l, true)
	}
	limit++
	add(rowLayout(all))
	return list
}

const layoutLimit = 8

func fitsDevice(r ir.Range, target ir.Target) bool {
	for d, size := range r.Local {
		if size > target.MaxLocal[d] {
			return false
		}
	}
	return r.GroupSize() <= target.MaxGroup
}

func byDimension(all []geometry, local [3]int64, aligned bool) (layout, bool) {
	l := layout{extent: ir.Range{Dims: 1, Global: [3]int64{1, 1, 1}, Local: local}, aligned: aligned}
	var most int64
	for i, g := range all {
		if box := g.active; !g.line() && box[0]*box[1]*box[2] > l.box[0]*l.box[1]*l.box[2] {
			l.box = box
		}
		for d := 0; aligned && d < 3; d++ {
			if i == 0 || g.origin[d] < l.origin[d] {
				l.origin[d] = g.origin[d]
			}
		}
		most = max(most, g.extent.Items())
	}
	for _, g := range all {
		if l.spreads(g) {
			if g.extent.Items() > l.box[0]*l.box[1]*l.box[2] {
				return l, false
			}
			continue
		}
		for d, shift := range l.shift(g) {
			if g.cooperative() && (g.extent.Local != local || shift%local[d] != 0) {
				return l, false
			}
			l.extent.Global[d] = max(l.extent.Global[d], omega.RoundUp(shift+g.extent.Global[d], max(local[d], 1)))
		}
	}
	items := 1.0
	for d, size := range l.extent.Global {
		items *= float64(size)
		if size > 1 {
			l.extent.Dims = d + 1
		}
	}
	return l, items <= 4*float64(most)+4096 // or most work-items would idle
}

// spreads reports whether a kernel of one dimension runs over the layout's box.
func (l layout) spreads(g geometry) bool { return l.box[0] > 0 && g.line() && !g.cooperative() }

// shift returns the ids in the launch of a kernel's first work-item.
func (l layout) shift(g geometry) (shift [3]int64) {
	for d := 0; l.aligned && d < 3; d++ {
		shift[d] = g.origin[d] - l.origin[d]
	}
	return shift
}

func inARow(all []geometry, groupSize int64) (layout, bool) {
	var items int64
	for _, g := range all {
		size := g.extent.GroupSize()
		switch {
		case size == 0:
			items = max(items, g.extent.Items())
		case size > groupSize || size < groupSize && !g.resizable || g.rigid && g.extent.Local[0] != size:
			return layout{}, false
		default:
			each := groupSize / size
			items = max(items, omega.RoundUp(g.extent.Items()/size, each)/each*groupSize)
		}
	}
	l := layout{extent: ir.Linear(omega.RoundUp(items, max(groupSize, 1))), flat: true}
	if groupSize > 0 {
		l.extent.Local = [3]int64{groupSize, 1, 1}
	}
	return l, true
}

package fuse

import (
	"cmp"
	"slices"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A reduction has far fewer work-items than the element-wise kernels beside it, and each walks over many elements.
// To share its launch, such a kernel is folded into a loop that walks over the elements in the same way.

// A fold deals out a kernel's work-items to teams of the launch's: each team gets a row of them, and its
// members take turns along that row. A team is a work-group, or a line of one, for a reduction by rows; the
// whole launch for a grid-stride loop; and one work-item where each has a row of its own.
type fold struct{ team, teams int64 }

// row returns how many of a kernel's work-items each team gets.
func (f fold) row(items int64) int64 {
	if items%f.teams == 0 {
		return items / f.teams
	}
	return omega.RoundUp(items/f.teams+1, f.team)
}

// folds reports whether a kernel is dealt out.
func (l layout) folds(g geometry) bool {
	items := g.extent.Items()
	return l.fold.team > 0 && !g.cooperative() && (items > l.extent.Items() || items%l.fold.teams == 0 && items != l.fold.team*l.fold.teams)
}

// trips returns how many of a kernel's work-items one of the launch's stands for.
func (l layout) trips(g geometry) int64 {
	if !l.folds(g) {
		return 1
	}
	return omega.RoundUp(l.fold.row(g.extent.Items()), l.fold.team) / l.fold.team
}

// walk returns the most elements of one buffer that a work-item touches.
func walk(k *ir.Kernel, a *access.Analysis) int64 {
	counts, most := map[*ir.Memory]float64{}, 1.0
	cost.Visit(k.Body, a, func(v *ir.Value, times float64) {
		if v.Op.IsAccess() && v.Space() == ir.Global {
			counts[v.Mem] += times
			most = max(most, counts[v.Mem])
		}
	})
	return int64(min(most, 1<<40))
}

// foldedLayouts returns the layouts in which some kernels are folded into the walk of another.
func foldedLayouts(all []geometry) (list []layout) {
	cooperative := slices.DeleteFunc(slices.Clone(all), func(g geometry) bool { return !g.cooperative() })
	hosts := cooperative
	if len(hosts) == 0 {
		hosts = slices.DeleteFunc(slices.Clone(all), func(g geometry) bool { return g.walk == 1 })
	}
	var longest int64
	for _, host := range hosts {
		longest = max(longest, host.walk)
	}
	for _, host := range hosts {
		l, ok := inARow(append(slices.Clip(cooperative), host), host.extent.GroupSize())
		for _, l.fold = range host.folds() {
			// A loop much longer than the host's own would leave too few work-items with too much to do.
			tooLong := func(g geometry) bool { return l.trips(g) > 2*longest }
			if ok && slices.ContainsFunc(all, l.folds) && !slices.ContainsFunc(all, tooLong) {
				list = append(list, l)
			}
		}
	}
	return list
}

// rowLayout returns the layout in which kernels are folded into the rows of one that was recorded with a work-group for each,
// but has no barrier and so was set free.
func rowLayout(all []geometry) (layout, bool) {
	host := slices.MaxFunc(all, func(a, b geometry) int { return cmp.Compare(a.walk, b.walk) })
	team := host.local[0]
	if slices.ContainsFunc(all, geometry.cooperative) || host.walk == 1 || !host.line() || team < 2 || host.extent.Items()%team != 0 {
		return layout{}, false
	}
	l, ok := inARow([]geometry{host}, team)
	l.fold = fold{team, host.extent.Items() / team}
	return l, ok && slices.ContainsFunc(all, l.folds) && !slices.ContainsFunc(all, func(g geometry) bool { return l.trips(g) > 2*host.walk })
}

// folds returns the ways in which a kernel may be walking.
func (g geometry) folds() []fold {
	items, active, local := g.extent.Items(), g.extent.Items(), g.extent.Local
	if g.line() || g.extent.Global[0] == local[0] && g.extent.Global[2] == 1 {
		active = g.active[0] * g.active[1]
		if !g.line() {
			active = local[0] * g.active[1]
		}
	}
	var list []fold
	for _, team := range []int64{g.extent.GroupSize(), local[0], 1} {
		if team > 0 && active > 0 {
			list = append(list, fold{team, omega.RoundUp(active, team) / team})
		}
	}
	return slices.Compact(append(list, fold{items, 1}))
}

// deal adds a loop over the work-items that fall to this one, and calls body in it with their ids and guard set.
func (r *placer) deal(own ir.Range, f fold, body func()) {
	item, row := r.ids.Global[0], f.row(own.Items())
	team := r.With(ir.OpDivU, item, f.team)
	r.Count(r.Below(team, f.teams), r.With(ir.OpRemU, item, f.team), r.Index(f.team), r.Index(row), func(column, guard *ir.Value) {
		r.Guard = guard
		r.unflatten(r.Binary(ir.OpAdd, r.With(ir.OpMul, team, row), column), own)
		if row == own.Global[0] {
			rows := ssa.Unflatten(r.Builder, team, [3]int64{own.Global[1], own.Global[2], 1})
			r.Guard, r.ids.Global = r.And(guard, r.Below(team, own.Items()/row)), [3]*ir.Value{column, rows[0], rows[1]}
		} else if row*f.teams == own.Items() {
			r.Guard = guard
		}
		body()
	})
}

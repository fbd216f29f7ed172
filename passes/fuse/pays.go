package fuse

import (
	"slices"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/remark"
	"github.com/fusec/fusec/ir"
)

// A merge saves a launch, and the bytes that both groups touch. It may cost too: in a layout that suits the
// other, a group may have too few work-items, or idle ones, or may no longer move its bytes in wide accesses.

// A load is what a group has to do, whatever its layout.
type load struct {
	cost.Work
	// barriers is what its barriers cost each work-item of the launch, its own or not.
	barriers float64
	touched  map[*ir.Buffer]float64
}

func (f *fuser) loadOf(n *ir.Node) load {
	facts := f.factsOf(n)
	l := load{Work: facts.work, barriers: facts.barriers, touched: map[*ir.Buffer]float64{}}
	for _, moved := range facts.moved {
		l.touched[abi.BufferOf(n, moved.Mem)] = max(moved.Read, moved.Written)
	}
	return l
}

// shared returns the bytes that need to move once only if two groups merge.
func (l load) shared(small load) (bytes float64) {
	for b, touched := range small.touched {
		bytes += min(touched, l.touched[b])
	}
	return bytes
}

func (l *load) absorb(small load) {
	items, pending := max(l.Items, small.Items), l.Pending
	if small.Bytes > l.Bytes {
		pending = small.Pending
	}
	small.Bytes -= l.shared(small)
	l.Work, l.barriers = l.Plus(small.Work), l.barriers+small.barriers
	l.Items, l.Pending = items, pending
	for b, touched := range small.touched {
		l.touched[b] = max(l.touched[b], touched)
	}
}

// enclosed returns the bytes of the internal buffers that only two groups use, and both. They need not move at all.
func (f *fuser) enclosed(large, small *group) (bytes float64) {
	for b, touched := range small.load.touched {
		if b.Internal && large.needs.users[b]+small.needs.users[b] == f.users[b] {
			bytes += min(touched, large.load.touched[b])
		}
	}
	return bytes
}

// work returns the work of a group in a layout.
func (f *fuser) work(g *group, l layout) cost.Work {
	dealt := cost.Layout{
		Items: l.extent.Items(), Trips: 1, Barriers: g.load.barriers, Team: l.fold.team, Teams: l.fold.teams,
		Free: l.free(), Grouped: l.extent.GroupSize() > 0,
	}
	for _, own := range g.geometries {
		dealt.Trips, dealt.Tied = max(dealt.Trips, l.trips(own)), dealt.Tied || !own.cooperative()
		dealt.Unaligned = dealt.Unaligned || l.fold.teams > 1 && l.folds(own) && l.fold.row(own.extent.Items())%4 != 0
	}
	return g.load.In(dealt, f.Target)
}

func (f *fuser) buildsQuickly(large, small *group) *remark.Reason {
	if !f.Always && large.places+small.places > cost.PlaceLimit(max(large.needs.width, small.needs.width)) {
		return remark.SlowBuild.With()
	}
	return nil
}

// pays refuses a layout that is legal and fits, but saves nothing that matters.
func (f *fuser) pays(large, small *group, l layout) *remark.Reason {
	if f.Always {
		return nil
	}
	first, second := cost.Time(f.work(large, large.layout), f.Target), cost.Time(f.work(small, small.layout), f.Target)
	w, v, shared := f.work(large, l), f.work(small, l), large.load.shared(small.load)
	if w.Bytes > v.Bytes {
		w, v = v, w
	}
	w.Bytes, v.Bytes = max(w.Bytes-shared, 0), max(v.Bytes-f.enclosed(large, small), 0)
	saved := first + second - (cost.Time(w, f.Target) + cost.Time(v, f.Target) - cost.Launch)
	if f.Sizes != nil {
		saved += cost.RangeAllowance * (first + second)
	}
	switch {
	case f.losesTiles(large, l, first) || f.losesTiles(small, l, second):
		return remark.LosesTiles.With()
	case saved < 0:
		return remark.Slower.With()
	case shared == 0 && !cost.SiblingsPay(saved, first, second):
		return remark.NothingShared.With()
	}
	return nil
}

// losesTiles reports whether a layout ties down a stencil that takes much longer than a launch. Left free, it
// can share loads across a tile, and compute its producers in place.
func (f *fuser) losesTiles(g *group, l layout, time float64) bool {
	return cost.WantsTiles(g.load.Work, time, f.Target) && g.layout.free() && !l.free() && slices.ContainsFunc(g.geometries, func(own geometry) bool { return own.stencil })
}

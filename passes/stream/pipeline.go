package stream

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/ir"
)

// The stages of some launches in a row form a pipeline. Each trip of its loop loads one row of each input, and
// has each stage compute one row, some trips behind. Three sweeps of a five-point stencil, in trip t:
//
//	load row t     sweep 1 on row t-2     sweep 2 on row t-3     sweep 3 on row t-4, and store it
//
// A sweep needs the row below its own, which the stage before has just made, and its neighbours' words of its own
// row, which they made in the last trip and published before this one's barrier. The load is a trip early so
// that nobody waits for it. Each stage is right in one cell less on each side than the one before: the halo.

// A signal is one field as it is at one point of a pipeline: loaded, or else a stage's result.
type signal struct {
	field *field
	// from is the unit that makes it, and nil if it is loaded.
	from *unit
	// In trip t it is made for row t - lag.
	lag int64
	// reach is how far outside its own cells a work-group needs it, and demand the cells where it matters at all.
	reach  box
	demand *affine.Cond
}

// A unit is a stage in a pipeline.
type unit struct {
	*stage
	member          int
	inputs, outputs []*signal
	// matters is false for each input whose words go only where nobody looks.
	matters []bool
	lag     int64
	reach   box
}

// A sink is a signal that is stored, in some cells. If other work-groups may still want the words that were there,
// it goes to the field's other place, whole.
type sink struct {
	*signal
	cells *affine.Cond
	moves bool
}

type pipeline struct {
	grid    *grid
	units   []*unit
	sources []*signal
	sinks   []*sink
	// together is set if work-items share a tile, and so must wait a trip for each other's words, and for loads.
	together bool
	// ahead is the trips by which loads start earlier than they must.
	ahead int64
}

// newPipeline joins updates that do not clash. If it is to be whole, it stores all cells of a field or none.
func newPipeline(updates []*update, live *liveSet, whole bool, target ir.Target) *pipeline {
	p := &pipeline{grid: updates[0].grid, together: target.GPU}
	space, latest := p.grid.space, map[*field]*signal{}
	written := map[*field]*sink{}
	var order []*sink
	for member, s := range updates {
		made := map[*field]*signal{}
		for _, st := range s.stages {
			u := &unit{stage: st, member: member}
			for _, t := range st.taps {
				u.inputs = append(u.inputs, p.input(t, latest, made))
			}
			for _, r := range st.results {
				made[r.field] = &signal{field: r.field, from: u}
				if written[r.field] == nil {
					written[r.field] = &sink{cells: affine.False}
					order = append(order, written[r.field])
				}
				w := written[r.field]
				w.signal, w.cells = made[r.field], space.Or(w.cells, r.may)
				u.outputs = append(u.outputs, w.signal)
			}
			p.units = append(p.units, u)
		}
		for f, s := range made {
			latest[f] = s
		}
	}
	for _, w := range order {
		if !p.grid.never(w.cells, live.cells[w.field.number]) {
			w.cells, p.sinks = p.grid.bounded(w.cells), append(p.sinks, w)
			if whole {
				w.cells = affine.True
			}
		}
	}
	for p.propagate(); p.moveSinks(); {
		p.propagate()
	}
	p.units = slices.DeleteFunc(p.units, func(u *unit) bool { return !u.needed() })
	p.sources = slices.DeleteFunc(p.sources, func(s *signal) bool { return s.demand == affine.False })
	p.delay()
	return p
}

// input returns the signal that a tap reads. The stages of one launch see each other's results only as words to keep.
func (p *pipeline) input(t tap, latest, made map[*field]*signal) *signal {
	if t.keeps && made[t.field] != nil {
		return made[t.field]
	}
	if latest[t.field] == nil {
		latest[t.field] = &signal{field: t.field}
		p.sources = append(p.sources, latest[t.field])
	}
	return latest[t.field]
}

func (u *unit) needed() bool {
	return u.scatters || slices.ContainsFunc(u.outputs, func(s *signal) bool { return s.demand != affine.False })
}

var nowhere = affine.Interval{Lo: affine.Inf, Hi: -affine.Inf}

func join(a, b box, by [3]int64) box {
	for axis := range a {
		a[axis] = a[axis].Join(affine.Interval{Lo: b[axis].Lo + by[axis], Hi: b[axis].Hi + by[axis]})
	}
	return a
}

// propagate finds the demand and the reach of each signal, from the sinks back.
func (p *pipeline) propagate() {
	space, none := p.grid.space, box{nowhere, nowhere, nowhere}
	for _, s := range p.signals() {
		s.demand, s.reach = affine.False, none
	}
	for _, w := range p.sinks {
		w.demand, w.reach = w.cells, box{}
	}
	for _, u := range slices.Backward(p.units) {
		u.reach, u.matters = none, make([]bool, len(u.taps))
		if u.scatters {
			u.reach = box{}
		}
		for _, s := range u.outputs {
			u.reach = join(u.reach, s.reach, [3]int64{})
		}
		for i, t := range u.taps {
			demand := u.reads[i]
			if t.keeps {
				kept := slices.IndexFunc(u.outputs, func(s *signal) bool { return s.field == t.field })
				demand = space.And(demand, u.outputs[kept].demand)
			}
			u.matters[i] = u.needed() && p.grid.bounded(demand) != affine.False
			if in := u.inputs[i]; u.matters[i] {
				in.demand, in.reach = p.grid.bounded(space.Or(in.demand, demand)), join(in.reach, u.reach, t.at)
			}
		}
	}
}

func (p *pipeline) signals() []*signal {
	all := slices.Clone(p.sources)
	for _, u := range p.units {
		all = append(all, u.outputs...)
	}
	return all
}

// source returns the signal that is loaded from a field, or nil.
func (p *pipeline) source(f *field) *signal {
	i := slices.IndexFunc(p.sources, func(s *signal) bool { return s.field == f && s.demand != affine.False })
	if i < 0 {
		return nil
	}
	return p.sources[i]
}

// sink returns the one for a field, or nil.
func (p *pipeline) sink(f *field) *sink {
	i := slices.IndexFunc(p.sinks, func(w *sink) bool { return w.field == f })
	if i < 0 {
		return nil
	}
	return p.sinks[i]
}

// own reports whether a work-group needs the signal in its own cells only.
func (s *signal) own() bool { return s.reach == box{} }

// moveSinks moves those that would overwrite what another work-group loads, and reports whether there were any.
func (p *pipeline) moveSinks() (moved bool) {
	for _, w := range p.sinks {
		if from := p.source(w.field); !w.moves && from != nil && !from.own() && !p.grid.never(from.demand, w.cells) {
			w.moves, w.cells, moved = true, affine.True, true
		}
	}
	return moved
}

// shares reports whether some stage reads, in another cell, a field that the pipeline writes. If none does, plain
// fusion does better.
func (p *pipeline) shares() bool {
	return slices.ContainsFunc(p.sinks, func(w *sink) bool { return w.moves }) || slices.ContainsFunc(p.units, func(u *unit) bool {
		for i, t := range u.taps {
			if t.at != [3]int64{} && u.inputs[i].from != nil {
				return true
			}
		}
		return false
	})
}

// wait returns by how many trips a tap's word must be made before the stage that reads it runs on its own row.
func (p *pipeline) wait(u *unit, i int) int64 {
	t := u.taps[i]
	if p.together && (t.remote() || u.inputs[i].from == nil) {
		return t.at[slow] + 1
	}
	return t.at[slow]
}

// live yields the taps whose words matter.
func (u *unit) live(yield func(int, *signal) bool) {
	for i, in := range u.inputs {
		if u.matters[i] && !yield(i, in) {
			return
		}
	}
}

// delay gives each unit its lag: the least for one that no other waits for, and else the most, so that words
// wait in registers for as few trips as can be.
func (p *pipeline) delay() {
	for _, u := range p.units {
		u.lag = 0
		for i, in := range u.live {
			u.lag = max(u.lag, in.lag+p.wait(u, i))
		}
		for _, s := range u.outputs {
			s.lag = u.lag
		}
	}
	latest := map[*signal]int64{}
	for _, u := range slices.Backward(p.units) {
		lag := affine.Inf
		for _, s := range u.outputs {
			if most, ok := latest[s]; ok {
				lag = min(lag, most)
			}
		}
		if lag < affine.Inf {
			u.lag = lag
		}
		for _, s := range u.outputs {
			s.lag = u.lag
		}
		for i, in := range u.live {
			if most, ok := latest[in]; !ok || u.lag-p.wait(u, i) < most {
				latest[in] = u.lag - p.wait(u, i)
			}
		}
	}
	var loaded int64
	for _, s := range p.sources {
		loaded += s.registers()
	}
	if p.together {
		p.ahead = cost.LoadsAhead(loaded, p.grid.deep())
	}
	for _, s := range p.sources {
		s.lag = latest[s]
		if p.grid.dense(s.demand) {
			s.lag -= p.ahead
		}
		// A row must be loaded before it is overwritten, even by a stage that does not wait for it.
		if w := p.sink(s.field); w != nil {
			s.lag = min(s.lag, w.lag)
		}
	}
}

// age returns how many trips ago a tap's word was made.
func (u *unit) age(i int) int64 { return u.lag - u.inputs[i].lag - u.taps[i].at[slow] }

// halo returns how far outside its own cells a work-group computes anything, and on the slow axis in which trips.
func (p *pipeline) halo() (reach box) {
	reach[slow] = nowhere
	for _, s := range p.signals() {
		if s.demand != affine.False {
			reach = join(reach, s.reach, [3]int64{slow: s.lag})
		}
	}
	for _, u := range p.units {
		reach = join(reach, u.reach, [3]int64{slow: u.lag})
	}
	return reach
}

// loaded returns the cells in which a source is to be loaded: those where it matters, or all if that is simpler and safe.
func (p *pipeline) loaded(s *signal, inPlace bool) *affine.Cond {
	if (!inPlace || s.own()) && p.grid.dense(s.demand) {
		return affine.True
	}
	return s.demand
}

// fields returns those that a pipeline loads or stores.
func (p *pipeline) fields() (fields []*field) {
	for _, s := range p.sources {
		fields = append(fields, s.field)
	}
	for _, w := range p.sinks {
		if !slices.Contains(fields, w.field) {
			fields = append(fields, w.field)
		}
	}
	return fields
}

package stream

import (
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A lineEmitter writes the kernel of a mapping with line buffers: one loop of trips, each of which loads a row of each
// source, runs the sweeps, and stores a row of each sink.
type lineEmitter struct {
	*ssa.Builder
	*lines
	binding
	memories map[*ring]*ir.Memory
	// start and end bound the work-item's own cells, and count is its trips so far.
	start, end [3]*ir.Value
	count      *ir.Value
}

// A spot is a cell of the grid, with where it is in a ring's row.
type spot struct {
	at    [3]*ir.Value
	place [2]*ir.Value
}

func (l *lines) emit(names binding) []*ir.Value {
	e := &lineEmitter{Builder: ssa.New(), lines: l, binding: names, memories: map[*ring]*ir.Memory{}}
	tile := ssa.Unflatten(e.Builder, e.ID(ir.OpGroupID, 0), l.tiles())
	for axis, own := range [3]int64{l.own[0], l.own[1], l.chunk} {
		e.start[axis] = e.With(ir.OpMul, tile[axis], own)
		e.end[axis] = e.With(ir.OpMinS, e.With(ir.OpAdd, e.start[axis], own), l.grid.size[axis])
	}
	for _, s := range l.signals() {
		if r := l.rings[s]; r != nil && r.first == s {
			e.clear(r)
		}
	}
	trips := e.With(ir.OpAdd, e.Binary(ir.OpSub, e.end[slow], e.start[slow]), l.trips.Hi-l.trips.Lo)
	e.between(nil, e.Index(0), trips, 1, func(count *ir.Value) {
		e.count = count
		for _, s := range l.sources {
			e.load(s)
		}
		for _, w := range l.sweeps {
			e.sweep(w)
		}
		for _, w := range l.sinks {
			e.store(w)
		}
	})
	return e.Finish()
}

// clear gives a ring its memory. Words that nobody needs are read too, and would be slow if they happened to be denormal.
func (e *lineEmitter) clear(r *ring) {
	word := r.first.field.word
	m := &ir.Memory{Name: r.first.field.buffer.Name, Space: ir.Private, Size: e.bytes(r), Align: cost.LineAlign}
	e.memories[r] = m
	e.between(nil, e.Index(0), e.Index(m.Size/word.Size()), 0, func(i *ir.Value) { e.Store(m, e.With(ir.OpMul, i, word.Size()), e.Zero(word), nil) })
}

// between adds a loop that counts from one number to below another.
func (e *lineEmitter) between(guard, from, to *ir.Value, hint int64, body func(i *ir.Value)) {
	e.Loop(e.And(guard, e.less(from, to)), hint, func() *ir.Value {
		i := e.Phi(from)
		body(i)
		i.Args[1] = e.With(ir.OpAdd, i, 1)
		return e.less(i.Args[1], to)
	})
}

func (e *lineEmitter) less(x, y *ir.Value) *ir.Value { return e.Op(ir.OpLtS, ir.Bool, x, y) }

// A stretch is the cells from one coordinate of a row to before another, whose places in a ring are some way further on.
type stretch struct {
	spot
	from, to, shift *ir.Value
}

// row calls body for the cells of a box that are within some reach of the work-item's own, in this trip's row at some lag.
func (e *lineEmitter) row(lag int64, reach, cells box, body func(guard *ir.Value, r stretch)) {
	var s spot
	position := e.With(ir.OpAdd, e.Binary(ir.OpAdd, e.start[slow], e.count), e.trips.Lo-lag)
	guard := e.And(e.less(e.With(ir.OpAdd, e.start[slow], reach[slow].Lo-1), position), e.less(position, e.With(ir.OpAdd, e.end[slow], reach[slow].Hi)))
	s.at[slow] = position
	if e.wraps[slow] {
		s.at[slow] = wrap(e.Builder, position, lag-e.trips.Lo, e.grid.size[slow])
	}
	guard = e.And(guard, e.among(s.at[slow], cells[slow]))
	line := func(guard *ir.Value) {
		e.pieces(0, reach[0], cells[0], guard, func(guard *ir.Value, r stretch) {
			r.spot = s
			body(guard, r)
		})
	}
	if !e.grid.deep() && reach[1] == (affine.Interval{}) {
		s.at[1], s.place[1] = e.Index(0), e.Index(e.low[1])
		line(guard)
		return
	}
	e.pieces(1, reach[1], cells[1], guard, func(guard *ir.Value, r stretch) {
		e.between(guard, r.from, r.to, 1, func(y *ir.Value) {
			s.at[1], s.place[1] = y, e.Binary(ir.OpAdd, y, r.shift)
			line(nil)
		})
	})
}

func (e *lineEmitter) among(x *ir.Value, in affine.Interval) *ir.Value {
	return e.Below(e.With(ir.OpSub, x, in.Lo), max(in.Hi-in.Lo+1, 0))
}

// pieces calls body for the cells along an axis. A halo that goes round the grid's edge is a piece of its own, so that
// the coordinate in each runs on by one.
func (e *lineEmitter) pieces(axis int, reach, cells affine.Interval, guard *ir.Value, body func(guard *ir.Value, r stretch)) {
	piece := func(guard, origin *ir.Value) {
		body(guard, stretch{
			from:  e.With(ir.OpMaxS, e.Binary(ir.OpSub, e.With(ir.OpAdd, e.start[axis], reach.Lo), origin), cells.Lo),
			to:    e.With(ir.OpMinS, e.Binary(ir.OpSub, e.With(ir.OpAdd, e.end[axis], reach.Hi), origin), cells.Hi+1),
			shift: e.With(ir.OpAdd, e.Binary(ir.OpSub, origin, e.start[axis]), e.low[axis]),
		})
	}
	size := e.grid.size[axis]
	first, last := omega.Floor(reach.Lo, size), omega.Floor(size-1+reach.Hi, size)
	if !e.wraps[axis] || first == 0 && last == 0 {
		piece(guard, e.Index(0))
		return
	}
	e.between(guard, e.Index(first), e.Index(last+1), 1, func(turn *ir.Value) { piece(nil, e.With(ir.OpMul, turn, size)) })
}

// each calls body for the cells of a stretch.
func (e *lineEmitter) each(guard *ir.Value, r stretch, body func(spot)) {
	e.between(guard, r.from, r.to, 0, func(x *ir.Value) { body(r.cell(e.Builder, x)) })
}

func (r stretch) cell(b *ssa.Builder, x *ir.Value) spot {
	r.at[0], r.place[0] = x, b.Binary(ir.OpAdd, x, r.shift)
	return r.spot
}

// padded returns a stretch that runs on to a whole number of vectors.
func (e *lineEmitter) padded(r stretch) stretch {
	count := e.With(ir.OpAnd, e.With(ir.OpAdd, e.Binary(ir.OpSub, r.to, r.from), cost.LineLanes-1), -cost.LineLanes)
	r.to = e.Binary(ir.OpAdd, r.from, count)
	return r
}

// border calls body for the cells of a stretch that are outside a box. Its loop jumps, so the driver does not vectorize it.
func (e *lineEmitter) border(guard *ir.Value, r stretch, inside box, body func(spot)) {
	rowInside := e.And(e.among(r.at[1], inside[1]), e.among(r.at[slow], inside[slow]))
	next := func(x *ir.Value) *ir.Value {
		return e.Select(e.And(rowInside, e.among(x, inside[0])), e.Index(inside[0].Hi+1), x)
	}
	first := next(r.from)
	e.Loop(e.And(guard, e.less(first, r.to)), 1, func() *ir.Value {
		x := e.Phi(first)
		body(r.cell(e.Builder, x))
		x.Args[1] = next(e.With(ir.OpAdd, x, 1))
		return e.less(x.Args[1], r.to)
	})
}

// slot returns a signal's ring, and the offset there of the word at some distance from a spot in the row at some lag.
func (e *lineEmitter) slot(s *signal, lag int64, at spot, by [3]int64) (*ir.Memory, *ir.Value) {
	r, word := e.rings[s], s.field.word.Size()
	back := lag - by[slow]
	row := wrap(e.Builder, e.With(ir.OpSub, e.count, back), back, r.rows)
	line := e.Binary(ir.OpAdd, e.With(ir.OpMul, row, e.span[1]), e.With(ir.OpAdd, at.place[1], by[1]))
	index := e.Binary(ir.OpAdd, e.With(ir.OpMul, line, e.span[0]), e.With(ir.OpAdd, at.place[0], by[0]))
	return e.memories[r], e.With(ir.OpMul, index, word)
}

// move calls body for the cells that a load or a store has in a set, with the condition on each.
func (e *lineEmitter) move(s *signal, reach box, set *affine.Cond, body func(at spot, guard *ir.Value)) {
	f, cells := s.field, e.grid.box(set)
	for axis := range cells {
		cells[axis] = cells[axis].Meet(affine.Interval{Hi: f.size[axis] - 1})
	}
	whole := e.grid.never(e.grid.inBox(cells), e.grid.space.Not(e.grid.space.And(set, f.holds(e.grid.space, e.grid.cell))))
	hole, hollow := e.grid.hole(set)
	tested := func(at spot) { body(at, f.contains(e.Builder, set, at.at)) }
	e.row(s.lag, reach, cells, func(guard *ir.Value, r stretch) {
		switch {
		case whole:
			e.each(guard, r, func(at spot) { body(at, nil) })
		case hollow:
			e.border(guard, r, hole, tested)
		default:
			e.each(guard, r, tested)
		}
	})
}

func (e *lineEmitter) load(s *signal) {
	f := s.field
	e.move(s, s.reach, e.loaded(s, e.sink(f) != nil && e.from[f] == e.to[f]), func(at spot, guard *ir.Value) {
		m, offset := e.slot(s, s.lag, at, [3]int64{})
		e.Store(m, offset, e.Load(f.word, e.from[f], f.address(e.Builder, at.at), guard), guard)
	})
}

func (e *lineEmitter) store(w *sink) {
	f := w.field
	e.move(w.signal, box{}, w.cells, func(at spot, guard *ir.Value) {
		m, offset := e.slot(w.signal, w.lag, at, [3]int64{})
		e.Store(e.to[f], f.address(e.Builder, at.at), e.Load(f.word, m, offset, nil), guard)
	})
}

func (e *lineEmitter) sweep(w *sweep) {
	inside, split := w.interior(e.grid)
	e.row(w.units[0].lag, w.units[0].reach, w.cells, func(guard *ir.Value, r stretch) {
		switch {
		case split:
			e.each(guard, e.padded(r), func(at spot) { e.compute(w, at, true) })
			e.border(guard, r, inside, func(at spot) { e.compute(w, at, false) })
		case w.exact():
			e.each(guard, r, func(at spot) { e.compute(w, at, false) })
		default:
			e.each(guard, e.padded(r), func(at spot) { e.compute(w, at, false) })
		}
	})
}

// compute adds the code of a sweep's units for one cell.
func (e *lineEmitter) compute(w *sweep, at spot, inside bool) {
	lag, made := w.units[0].lag, map[*signal]*ir.Value{}
	for _, u := range w.units {
		read := func(i int) *ir.Value {
			in := u.inputs[i]
			switch {
			case !u.matters[i]:
				return e.Zero(in.field.word)
			case made[in] != nil:
				return made[in]
			}
			m, offset := e.slot(in, lag, at, u.taps[i].at)
			return e.Load(in.field.word, m, offset, nil)
		}
		write := func(i int, word *ir.Value) { made[u.outputs[i]] = word }
		u.run(e.Builder, at.at, nil, connection{read: read, write: write, slots: e.slots[u.member], inside: inside})
		for _, out := range u.outputs {
			if e.rings[out] != nil {
				m, offset := e.slot(out, lag, at, [3]int64{})
				e.Store(m, offset, made[out], nil)
			}
		}
	}
}

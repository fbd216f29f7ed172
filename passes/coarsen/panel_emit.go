package coarsen

import (
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A tiled loop runs in rounds of some trips. Each round puts into local memory the words that were fetched during
// the one before, waits at a barrier, starts the next fetch, and does its trips. The trips that are left over make a
// last, shorter round. With two copies of the panels in turn, a round needs no second barrier.

type panelEmitter struct {
	*ssa.Builder
	loopTiling
	copies int64
	// item is the work-item in its group, and corner the tile's first cell.
	item   *ir.Value
	corner [3]*ir.Value
	// adds is true in the work-items that have cells, and adder says which of those it is along each axis.
	adds  *ir.Value
	adder [2]*ir.Value
	cells []blockCell
	local map[*panel]*ir.Memory
}

// A blockCell copies the kernel for one cell of a work-item's block.
type blockCell struct {
	*ssa.Rewriter
	at [2]int64
}

func (t loopTiling) build(target ir.Target) (*ir.Kernel, ir.Range) {
	e := &panelEmitter{Builder: ssa.New(), loopTiling: t, copies: 1, local: map[*panel]*ir.Memory{}}
	if t.localBytes(2) < target.LocalBytes {
		e.copies = 2
	}
	tile, tiles := [3]int64{t.Block[0] * t.Adders[0], t.Block[1] * t.Adders[1], 1}, t.size
	for d := range tiles {
		tiles[d] = omega.RoundUp(tiles[d], tile[d]) / tile[d]
	}
	e.item, e.corner = e.ID(ir.OpLocalID, 0), ssa.Unflatten(e.Builder, e.ID(ir.OpGroupID, 0), tiles)
	for d := range tile {
		e.corner[d] = e.With(ir.OpMul, e.corner[d], tile[d])
	}
	e.adder = [2]*ir.Value{e.With(ir.OpRemU, e.item, t.Adders[0]), e.With(ir.OpRemU, e.With(ir.OpDivU, e.item, t.Adders[0]), t.Adders[1])}
	if count := t.Adders[0] * t.Adders[1]; count < t.Items {
		e.adds = e.Below(e.item, count)
	}
	for y := range t.Block[1] {
		for x := range t.Block[0] {
			e.cells = append(e.cells, e.cell([2]int64{x, y}))
		}
	}
	for i, v := range t.kernel.Body {
		if l := t.loops[v]; l != nil {
			e.loop(l)
			continue
		}
		for _, c := range e.cells {
			if v.Op != ir.OpResult || t.loops[v.Args[0]] == nil {
				c.Body(t.kernel.Body[i : i+1])
			}
		}
	}
	r := ir.Linear(tiles[0] * tiles[1] * tiles[2] * t.Items)
	r.Local = [3]int64{t.Items, 1, 1}
	k := ssa.WithBody(t.kernel, e.Finish())
	return widen(k, access.Analyze(k, r)), r
}

// inTile returns where a cell of the block is along an axis. Each few that are side by side have those of the other
// work-items between them and the next few, so that neighbours read neighbouring words.
func (e *panelEmitter) inTile(axis int, cell int64) *ir.Value {
	lanes := e.lanes(axis)
	return e.With(ir.OpAdd, e.With(ir.OpMul, e.adder[axis], lanes), cell/lanes*lanes*e.Adders[axis]+cell%lanes)
}

func (e *panelEmitter) cell(at [2]int64) blockCell {
	ids, guard := e.corner, e.adds
	for axis, c := range at {
		ids[axis] = e.Binary(ir.OpAdd, e.corner[axis], e.inTile(axis, c))
		if size := e.size[axis]; size%(e.Block[axis]*e.Adders[axis]) != 0 {
			guard = e.And(guard, e.Below(ids[axis], size))
		}
	}
	return blockCell{ssa.IDs{Global: ids}.Rewriter(e.Builder, guard), at}
}

// carried holds, for each cell, the values of a loop's body that the next trip or the code after it needs.
type carried [][]*ir.Value

func (c carried) each(f func(v *ir.Value) *ir.Value) (mapped carried) {
	for _, values := range c {
		row := make([]*ir.Value, len(values))
		for i, v := range values {
			row[i] = f(v)
		}
		mapped = append(mapped, row)
	}
	return mapped
}

// carry adds a loop of some trips, whose body gets its count and the state, and returns the next. So does carry.
func (e *panelEmitter) carry(guard *ir.Value, trips, unroll int64, state carried, body func(count *ir.Value, state carried) carried) carried {
	var next carried
	loop := e.Loop(guard, unroll, func() *ir.Value {
		count, phis := e.Phi(e.Index(0)), state.each(e.Phi)
		count.Args[1], next = e.With(ir.OpAdd, count, 1), body(count, phis)
		for i := range phis {
			for j, phi := range phis[i] {
				phi.Args[1] = next[i][j]
			}
		}
		return e.Below(count.Args[1], trips)
	})
	return next.each(func(v *ir.Value) *ir.Value { return e.Result(loop, v) })
}

func (e *panelEmitter) loop(l *panelLoop) {
	// The state has each phi's value for the next trip, and then the last value of each result.
	var phis, results []*ir.Value
	for _, v := range l.Body {
		if v.Op == ir.OpPhi && v != l.counter() {
			phis = append(phis, v)
		}
	}
	for _, v := range e.kernel.Body {
		if v.Op == ir.OpResult && v.Args[0] == l.Value {
			results = append(results, v)
		}
	}
	state := make(carried, len(e.cells))
	for i, c := range e.cells {
		for _, phi := range phis {
			state[i] = append(state[i], c.New(phi.Args[0]))
		}
		for _, result := range results {
			state[i] = append(state[i], e.Zero(result.Type))
		}
	}
	for _, p := range l.panels {
		e.local[p] = &ir.Memory{Name: p.Mem.Name + "_panel", Space: ir.Local, Size: e.copies * e.Trips * e.pitch(p) * p.Size, Align: cost.WidestAccess}
	}
	// trips adds some trips, from the start of a round on.
	trips := func(round *ir.Value, count int64, state carried) carried {
		return e.carry(e.adds, count, min(count, e.Unroll), state, func(trip *ir.Value, state carried) carried {
			return e.trip(l, round, trip, phis, results, state)
		})
	}
	rounds, left := l.trips/e.Trips, l.trips%e.Trips
	if rounds > 0 {
		state = e.carry(nil, rounds, 1, append(state, e.fetch(l, e.Index(0), e.Trips, nil)), func(round *ir.Value, state carried) carried {
			e.post(l, round, e.Trips, state[len(e.cells)])
			next := e.With(ir.OpAdd, round, 1)
			fetched := e.fetch(l, next, e.Trips, e.Below(next, rounds))
			state = trips(round, e.Trips, state[:len(e.cells)])
			if e.copies == 1 {
				e.Emit(ir.Value{Op: ir.OpBarrier, Int: ir.FenceLocal})
			}
			return append(state, fetched)
		})[:len(e.cells)]
	}
	if left > 0 {
		e.post(l, e.Index(rounds), left, e.fetch(l, e.Index(rounds), left, nil))
		state = trips(e.Index(rounds), left, state)
	}
	for i, c := range e.cells {
		for j, result := range results {
			c.Set(result, state[i][len(phis)+j])
		}
	}
}

// counter returns the phi that counts the loop's trips.
func (l *panelLoop) counter() *ir.Value { return l.Args[0].Args[0].Args[0] }

// trip adds one trip for each cell, and returns the next state.
func (e *panelEmitter) trip(l *panelLoop, round, trip *ir.Value, phis, results []*ir.Value, state carried) carried {
	words := map[*ir.Value][]*ir.Value{}
	for _, p := range l.panels {
		words[p.Value] = e.read(p, round, trip)
	}
	count := e.Resize(l.counter().Type, e.Binary(ir.OpAdd, e.With(ir.OpMul, round, e.Trips), trip), true)
	next := make(carried, len(e.cells))
	for i, c := range e.cells {
		outer := c.Guard
		c.Guard = c.GuardOf(l.Value)
		c.Set(l.counter(), count)
		for j, phi := range phis {
			c.Set(phi, state[i][j])
		}
		for _, p := range l.panels {
			c.Set(p.Value, words[p.Value][c.at[p.axis]%int64(len(words[p.Value]))])
		}
		for j, v := range l.Body {
			if v.Op != ir.OpPhi && words[v] == nil {
				c.Body(l.Body[j : j+1])
			}
		}
		for _, v := range append(phis[:len(phis):len(phis)], results...) {
			next[i] = append(next[i], c.New(v.Args[1]))
		}
		c.Guard = outer
	}
	return next
}

// place returns the offset in local memory of a panel's word.
func (e *panelEmitter) place(p *panel, round, trip, cell *ir.Value) *ir.Value {
	trip = e.Binary(ir.OpAdd, e.With(ir.OpMul, e.With(ir.OpAnd, round, e.copies-1), e.Trips), trip)
	return e.With(ir.OpMul, e.Binary(ir.OpAdd, e.With(ir.OpMul, trip, e.pitch(p)), cell), p.Size)
}

// read returns a panel's words in one trip, for each cell of the block along its axis.
func (e *panelEmitter) read(p *panel, round, trip *ir.Value) (words []*ir.Value) {
	if p.perCell == 0 {
		return []*ir.Value{e.Load(p.Type, e.local[p], e.place(p, round, trip, e.Index(0)), nil)}
	}
	lanes := min(e.lanes(p.axis), cost.WidestAccess/p.Size)
	for cell := int64(0); cell < e.Block[p.axis]; cell += lanes {
		words = append(words, e.Lanes(e.Load(p.Type.Vector(int(lanes)), e.local[p], e.place(p, round, trip, e.inTile(p.axis, cell)), nil))...)
	}
	return words
}

// A share is some neighbouring words of a panel that this work-item fetches, if its guard holds.
type share struct {
	trip, cell, guard *ir.Value
	lanes             int64
}

// shares deals out the first trips of a panel to the work-items, along the way in which its words are nearest.
func (e *panelEmitter) shares(p *panel, trips int64) (list []share) {
	line, step, other := e.width(p), p.perCell, p.perTrip|e.size[p.axis]*p.Size
	if p.alongTrips() {
		line, step, other = e.Trips, p.perTrip, p.perCell|trips*p.Size
	}
	// Words that go down a column of local memory one by one would meet in its banks, were they fetched together.
	lanes := int64(1)
	if step == p.Size && (!p.alongTrips() || p.perCell != 0 && e.lanes(p.axis) > 1) {
		aligned := p.start | other | p.perLayer | p.Mem.Align | line*p.Size | cost.WidestAccess
		lanes = max(min((aligned&-aligned)/p.Size, 4, e.width(p)*e.Trips/e.Items), 1)
	}
	line /= lanes
	count := e.width(p) * e.Trips / lanes
	for first := int64(0); first < count; first += e.Items {
		// The line and the work-items are powers of two, so one divides the other.
		along := e.With(ir.OpMul, e.With(ir.OpAdd, e.With(ir.OpRemU, e.item, line), first%line), lanes)
		across := e.With(ir.OpAdd, e.With(ir.OpDivU, e.item, line), first/line)
		s := share{trip: across, cell: along, lanes: lanes}
		if p.alongTrips() {
			s.trip, s.cell = along, across
		}
		if first+e.Items > count {
			s.guard = e.Below(e.item, count-first)
		}
		if trips < e.Trips {
			s.guard = e.And(s.guard, e.Below(s.trip, trips))
		}
		list = append(list, s)
	}
	return list
}

// fetch starts the loads for the first trips of a round. Cells past the end of the range get the words of the last.
func (e *panelEmitter) fetch(l *panelLoop, round *ir.Value, trips int64, guard *ir.Value) (fetched []*ir.Value) {
	for _, p := range l.panels {
		for _, s := range e.shares(p, trips) {
			cell := e.Binary(ir.OpAdd, e.corner[p.axis], s.cell)
			if size := e.size[p.axis]; size%e.width(p) != 0 && p.alongTrips() {
				cell = e.With(ir.OpMinU, cell, size-1)
			} else if size%e.width(p) != 0 {
				cell = e.With(ir.OpMinU, cell, size-s.lanes)
			}
			offset := e.Binary(ir.OpAdd, e.With(ir.OpMul, cell, p.perCell), e.With(ir.OpMul, e.corner[2], p.perLayer))
			offset = e.With(ir.OpAdd, e.Binary(ir.OpAdd, offset, e.With(ir.OpMul, s.trip, p.perTrip)), p.start)
			offset = e.Binary(ir.OpAdd, offset, e.With(ir.OpMul, round, e.Trips*p.perTrip))
			fetched = append(fetched, e.Load(p.Type.Vector(int(s.lanes)), p.Mem, offset, e.And(guard, s.guard)))
		}
	}
	return fetched
}

// post puts what was fetched into local memory, and waits for the others to.
func (e *panelEmitter) post(l *panelLoop, round *ir.Value, trips int64, fetched []*ir.Value) {
	for _, p := range l.panels {
		for _, s := range e.shares(p, trips) {
			words := []*ir.Value{fetched[0]}
			if p.alongTrips() {
				words = e.Lanes(fetched[0])
			}
			for i, word := range words {
				e.Store(e.local[p], e.place(p, round, e.With(ir.OpAdd, s.trip, int64(i)), s.cell), word, s.guard)
			}
			fetched = fetched[1:]
		}
	}
	e.Emit(ir.Value{Op: ir.OpBarrier, Int: ir.FenceLocal})
}

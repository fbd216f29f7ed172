package stream

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// The kernel of a window is one loop. A word that is wanted some trips after it was made passes through as many
// phis, so the sliding windows are in registers. Each trip starts its loads, posts the words at the edges of its
// block, waits at the barrier, runs each stage on each cell, and stores.
//
// Every cell of a tile is a cell of the grid, whose sides are joined, so no load needs a test of its bounds. Words
// outside a signal's reach are wrong, and go nowhere but into other wrong words.

// An axis is where the cells of a block are along the first or the second.
type axis struct {
	// For each cell: its place in the tile, its distance from the grid's start, and that modulo the grid's size.
	inTile, position, coordinate []*ir.Value
	// block is which of the grid's it is, if they are aligned.
	block *ir.Value
}

// A moment is the word of a line that was made in some trip, counted from the first of the loop's iteration.
type moment struct {
	line
	trip int64
}

type emitter struct {
	*ssa.Builder
	*window
	binding
	axes [2]axis
	// first is the chunk's first row, and count the trips that earlier iterations did. now counts those of this one.
	first, count *ir.Value
	now          int64
	// rows is a line of the coordinate of the row at the least lag.
	rows  line
	words map[moment]*ir.Value
	// waiting holds the words from earlier iterations, which are phis.
	waiting []moment
	// board has all the posts, and half is where this trip's copy starts in it.
	board *ir.Memory
	half  *ir.Value
	// branchless holds the choices that nearly all cells make alike.
	branchless map[*ir.Value]bool
	lookedUp   map[place]*ir.Value
}

func (s *window) emit(names binding) []*ir.Value {
	e := &emitter{Builder: ssa.New(), window: s, binding: names, words: map[moment]*ir.Value{}, branchless: map[*ir.Value]bool{}, lookedUp: map[place]*ir.Value{}}
	tile := ssa.Unflatten(e.Builder, e.ID(ir.OpGroupID, 0), s.tiles())
	item := ssa.Unflatten(e.Builder, e.ID(ir.OpLocalID, 0), [3]int64{s.group[0], s.group[1], 1})
	for a := range e.axes {
		e.axes[a] = e.place(a, e.Resize(ir.I32, tile[a], false), e.Resize(ir.I32, item[a], false))
	}
	e.first = e.With(ir.OpMul, e.Resize(ir.I32, tile[slow], false), s.chunk)
	e.board = &ir.Memory{Name: "posts", Space: ir.Local, Size: s.boardBytes * s.copies, Align: cost.WideAlign}
	e.startLookups(false)
	e.Loop(nil, 1, e.iteration)
	return e.finish()
}

func (e *emitter) place(a int, tile, item *ir.Value) axis {
	at, block, size := axis{}, e.block[a], e.grid.size[a]
	for cell := range block {
		inTile := e.With(ir.OpAdd, e.With(ir.OpMul, item, block), cell)
		position := e.Binary(ir.OpAdd, e.With(ir.OpMul, tile, e.own[a]), e.With(ir.OpSub, inTile, e.low[a]))
		coordinate := wrap(e.Builder, position, e.low[a], size)
		if e.aligned(a) {
			blocks := e.Binary(ir.OpAdd, e.With(ir.OpMul, tile, e.own[a]/block), e.With(ir.OpSub, item, e.low[a]/block))
			at.block = wrap(e.Builder, blocks, e.low[a]/block, size/block)
			coordinate = e.With(ir.OpAdd, e.With(ir.OpMul, at.block, block), cell)
		}
		at.inTile, at.position, at.coordinate = append(at.inTile, inTile), append(at.position, position), append(at.coordinate, coordinate)
	}
	return at
}

// iteration adds the body of the loop, and returns the condition for another. It has several trips, so that a word
// can stay in one register for as long as it waits.
func (e *emitter) iteration() *ir.Value {
	e.count = e.Phi(e.Zero(ir.I32))
	e.count.Args[1] = e.With(ir.OpAdd, e.count, e.unroll)
	e.startRows()
	for e.now = range e.unroll {
		e.trip()
	}
	for i := 0; i < len(e.waiting); i++ {
		m := e.waiting[i]
		e.words[m].Args[1] = e.word(moment{m.line, m.trip + e.unroll})
	}
	return e.Below(e.count.Args[1], e.chunk+e.trips.Hi-e.trips.Lo)
}

func (e *emitter) trip() {
	next := e.With(ir.OpAdd, e.word(moment{e.rows, e.now - 1}), 1)
	e.words[moment{e.rows, e.now}] = e.Select(e.Is(next, e.grid.size[slow]), e.Zero(ir.I32), next)
	e.startLookups(true)
	for _, s := range e.sources {
		e.load(s)
	}
	e.publish()
	for _, u := range e.units {
		for cell := range e.cells {
			e.compute(u, cell)
		}
	}
	for _, r := range e.receipts { // some are wanted only in a later trip
		e.word(moment{r.line, e.now - e.posts[r.post].age})
	}
	for _, w := range e.sinks {
		e.store(w)
	}
	if e.copies == 1 && len(e.posts) > 0 {
		e.Emit(ir.Value{Op: ir.OpBarrier, Int: ir.FenceLocal})
	}
}

// startRows gives each lag the row before its first.
func (e *emitter) startRows() {
	lags := nowhere
	for _, s := range e.signals() {
		lags = lags.Join(affine.Interval{Lo: s.lag, Hi: s.lag})
	}
	for _, u := range e.units {
		lags = lags.Join(affine.Interval{Lo: u.lag, Hi: u.lag})
	}
	e.rows = line{signal: &signal{lag: lags.Lo}}
	for back := int64(1); back <= max(lags.Hi-lags.Lo, 1); back++ {
		by := e.trips.Lo - lags.Lo - back
		m := moment{e.rows, -back}
		e.words[m], e.waiting = e.Phi(wrap(e.Builder, e.With(ir.OpAdd, e.first, by), -by, e.grid.size[slow])), append(e.waiting, m)
	}
}

// coordinates returns the cell of the grid that a cell of the block is at some lag. Before the loop, it is in row 0.
func (e *emitter) coordinates(cell [2]int64, lag int64) (at [3]*ir.Value) {
	row := e.Zero(ir.I32)
	if e.count != nil {
		row = e.words[moment{e.rows, e.now + e.rows.lag - lag}]
	}
	for a, c := range []*ir.Value{e.axes[0].coordinate[cell[0]], e.axes[1].coordinate[cell[1]], row} {
		at[a] = e.Resize(ir.I64, c, false)
	}
	return at
}

// within returns the condition that a cell of the block is within some reach of the work-group's own cells.
func (e *emitter) within(cell [2]int64, lag int64, reach box) (inside *ir.Value) {
	between := func(local, global *ir.Value, a int, count int64) {
		inside = e.And(inside, e.Below(e.With(ir.OpSub, local, reach[a].Lo), count+reach[a].Hi-reach[a].Lo))
		if size := e.grid.size[a]; size%count != 0 {
			inside = e.And(inside, e.Op(ir.OpLtS, ir.Bool, global, e.Const(ir.I32, size+reach[a].Hi)))
		}
	}
	for a, at := range e.axes {
		c := cell[a]
		if reach[a] == (affine.Interval{}) && e.aligned(a) {
			c = 0 // a block is then owned whole or not at all
		}
		between(e.With(ir.OpSub, at.inTile[c], e.low[a]), at.position[c], a, e.own[a])
	}
	row := e.With(ir.OpAdd, e.count, e.now+e.trips.Lo-lag)
	between(row, e.Binary(ir.OpAdd, e.first, row), slow, e.chunk)
	return inside
}

// A run is neighbouring cells of a block whose words of a field one access could move.
type run struct {
	cells           [][2]int64
	offsets, guards []*ir.Value
}

// runs returns those of a signal, in the cells of a set; if only its own, of those that the work-group owns.
func (e *emitter) runs(s *signal, set *affine.Cond, onlyOwn bool) (runs []run) {
	for cells := range slices.Chunk(slices.Collect(e.cells), int(e.lanes(s.field))) {
		r := run{cells: cells}
		for _, cell := range cells {
			at := e.coordinates(cell, s.lag)
			guard := s.field.contains(e.Builder, set, at)
			if onlyOwn {
				guard = e.And(e.within(cell, s.lag, box{}), guard)
			}
			r.offsets, r.guards = append(r.offsets, s.field.address(e.Builder, at)), append(r.guards, guard)
		}
		runs = append(runs, r)
	}
	return runs
}

func (e *emitter) all(conds []*ir.Value) (all *ir.Value) {
	for _, c := range conds {
		all = e.And(all, c)
	}
	return all
}

func (e *emitter) load(s *signal) {
	f := s.field
	inPlace := e.sink(f) != nil && e.from[f] == e.to[f]
	set := e.loaded(s, inPlace)
	for _, r := range e.runs(s, set, inPlace && s.own()) {
		var words []*ir.Value
		if all := e.all(r.guards); len(r.cells) > 1 && !slices.ContainsFunc(r.guards, func(g *ir.Value) bool { return g != all }) {
			words = e.Lanes(e.Load(f.word.Vector(len(r.cells)), e.from[f], r.offsets[0], all))
		}
		for i := len(words); i < len(r.cells); i++ {
			words = append(words, e.Load(f.word, e.from[f], r.offsets[i], r.guards[i]))
		}
		for i, cell := range r.cells {
			e.words[moment{line{s, cell}, e.now}] = words[i]
		}
	}
}

func (e *emitter) store(w *sink) {
	f := w.field
	for _, r := range e.runs(w.signal, w.cells, true) {
		var words []*ir.Value
		for _, cell := range r.cells {
			words = append(words, e.word(moment{line{w.signal, cell}, e.now}))
		}
		whole := e.Bool(false)
		if len(words) > 1 {
			whole = e.all(r.guards)
			e.Store(e.to[f], r.offsets[0], e.Op(ir.OpPack, f.word.Vector(len(words)), words...), whole)
		}
		for i, word := range words {
			e.Store(e.to[f], r.offsets[i], word, e.And(e.Not(whole), r.guards[i]))
		}
	}
}

// publish stores the posts, and waits for the neighbours' own.
func (e *emitter) publish() {
	if len(e.posts) == 0 {
		return
	}
	e.half = e.Const(ir.I32, e.now%e.copies*e.boardBytes)
	if e.unroll%e.copies != 0 {
		e.half = e.With(ir.OpMul, e.With(ir.OpAnd, e.With(ir.OpAdd, e.count, e.now), 1), e.boardBytes)
	}
	for _, p := range e.posts {
		e.Store(e.board, e.slot(p, [2]int64{}), e.word(moment{p.line, e.now - p.age}), nil)
	}
	e.Emit(ir.Value{Op: ir.OpBarrier, Int: ir.FenceLocal})
}

// slot returns where on the board a neighbour's post is. Past the rim of the tile, that is some other work-item's.
func (e *emitter) slot(p post, item [2]int64) *ir.Value {
	index := e.Resize(ir.I32, e.ID(ir.OpLocalID, 0), false)
	if by := item[0] + item[1]*e.group[0]; by != 0 {
		index = wrap(e.Builder, e.With(ir.OpAdd, index, by), -by, e.items())
	}
	bytes := e.With(ir.OpMul, index, p.field.word.Size())
	if e.half.Op == ir.OpConst {
		return e.With(ir.OpAdd, e.Resize(ir.I64, bytes, false), p.start+e.half.Int)
	}
	return e.With(ir.OpAdd, e.Resize(ir.I64, e.Binary(ir.OpAdd, bytes, e.half), false), p.start)
}

// word returns one that has been made, is on the board, or has waited since an earlier iteration.
func (e *emitter) word(m moment) *ir.Value {
	if e.words[m] != nil {
		return e.words[m]
	}
	i := slices.IndexFunc(e.receipts, func(r receipt) bool { return r.line == m.line })
	if i >= 0 && m.trip+e.posts[e.receipts[i].post].age == e.now {
		item, _ := e.neighbour(m.cell)
		e.words[m] = e.Load(m.field.word, e.board, e.slot(e.posts[e.receipts[i].post], item), nil)
	} else {
		e.words[m], e.waiting = e.Phi(e.filler(m.field.word)), append(e.waiting, m)
	}
	return e.words[m]
}

// filler returns a word for the trips before the first. Were it a constant, a division by what it stands for would need
// an optimization barrier in every trip.
func (e *emitter) filler(t ir.Type) *ir.Value {
	if t != ir.F32 && t != ir.F64 {
		return e.Zero(t)
	}
	return e.Op(ir.OpSToF, t, e.first)
}

// compute adds a stage's code for one cell of the block.
func (e *emitter) compute(u *unit, cell [2]int64) {
	var guard *ir.Value
	if u.partial {
		guard = e.within(cell, u.lag, u.reach)
	}
	read := func(i int) *ir.Value {
		if i >= len(u.taps) {
			return e.lookUp(u, u.lookups[i-len(u.taps)], e.coordinates(cell, u.lag))
		}
		if !u.matters[i] {
			return e.Zero(u.taps[i].field.word)
		}
		at := u.taps[i].at
		return e.word(moment{line{u.inputs[i], [2]int64{cell[0] + at[0], cell[1] + at[1]}}, e.now - u.age(i)})
	}
	write := func(i int, word *ir.Value) { e.words[moment{line{u.outputs[i], cell}, e.now}] = word }
	c := connection{read: read, write: write, matters: u.matters, slots: e.slots[u.member], branchless: e.branchless}
	u.run(e.Builder, e.coordinates(cell, u.lag), guard, c)
}

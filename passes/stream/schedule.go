package stream

import (
	"math"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// A schedule is one way to launch a pipeline.
type schedule struct {
	*pipeline
	mapping
	time float64
}

// A mapping gives the cells of a pipeline to work-items.
type mapping interface {
	// estimate returns the nanoseconds that the launch takes, or infinity if it does not fit the device.
	estimate(ctx *pass.Context) float64
	extent() ir.Range
	emit(binding) []*ir.Value
}

// A binding says which memory stands for what in the kernel of a schedule.
type binding struct {
	from, to map[*field]*ir.Memory
	// slots gives each member's name for the memory of its scalars.
	slots []map[*ir.Memory]*ir.Memory
}

// best returns the schedule that seems fastest, or nil if none fits the device.
func (p *pipeline) best(ctx *pass.Context) (best *schedule) {
	var candidates []mapping
	if p.together {
		candidates = p.windows(ctx)
	} else {
		candidates = p.lineBuffers(ctx)
	}
	for _, m := range candidates {
		time := m.estimate(ctx)
		if !math.IsInf(time, 1) && (best == nil || time < best.time) {
			best = &schedule{p, m, time}
		}
	}
	return best
}

// A tiling cuts the grid among work-groups. Across the first two axes, each has a tile of its own cells, with a halo
// around them. Along the third, it walks through a chunk of rows.
type tiling struct {
	*pipeline
	// low is where a tile's own cells start in it, and own how many there are.
	low, own [2]int64
	chunk    int64
	// trips is when the loop runs, besides once for each row of the chunk.
	trips affine.Interval
}

// tiles returns the work-groups along each axis.
func (t *tiling) tiles() [3]int64 {
	size := t.grid.size
	return [3]int64{ceil(size[0], t.own[0]), ceil(size[1], t.own[1]), ceil(size[slow], t.chunk)}
}

func ceil(n, d int64) int64 { return (n + d - 1) / d }

// groups returns the range with a work-group of some size for each tile and chunk.
func (t *tiling) groups(items int64) ir.Range {
	tiles := t.tiles()
	r := ir.Linear(tiles[0] * tiles[1] * tiles[slow] * items)
	r.Local = [3]int64{items, 1, 1}
	return r
}

// work returns what any mapping of the tiling does. One access moves some lanes of a field.
func (t *tiling) work(lanes func(*field) int64, choice cost.StreamChoice) cost.Stream {
	size := t.grid.size
	w := cost.Stream{Tiles: ceil(size[0], t.own[0]) * ceil(size[1], t.own[1]), Rows: size[slow], Fill: t.trips.Hi - t.trips.Lo, Chunk: choice.Chunk, Deep: t.grid.deep()}
	flow := func(f *field, cells *affine.Cond) cost.Flow {
		return cost.Flow{Word: f.word.Size(), Stride: f.cellBytes, Lanes: lanes(f), Sparse: !t.grid.dense(cells)}
	}
	for _, in := range t.sources {
		w.Loads = append(w.Loads, flow(in.field, in.demand))
	}
	for _, out := range t.sinks {
		w.Stores = append(w.Stores, flow(out.field, out.cells))
	}
	return w
}

// contains returns the condition that a cell is in a set, and in a field.
func (f *field) contains(b *ssa.Builder, set *affine.Cond, at [3]*ir.Value) *ir.Value {
	space := f.grid.space
	m := materializer{b, func(a *affine.Atom) *ir.Value { return at[a.Tag.(int)] }}
	return m.cond(space.And(set, f.holds(space, f.grid.cell)))
}

// address returns the offset of a cell's word.
func (f *field) address(b *ssa.Builder, at [3]*ir.Value) *ir.Value {
	offset := b.Index(f.start)
	for a, c := range at {
		offset = b.Binary(ir.OpAdd, offset, b.With(ir.OpMul, c, f.stride(a)))
	}
	return offset
}

// wrap returns n modulo a size, for an n that is at least -back.
func wrap(b *ssa.Builder, n *ir.Value, back, size int64) *ir.Value {
	return b.With(ir.OpRemU, b.With(ir.OpAdd, n, ceil(max(back, 0), size)*size), size)
}

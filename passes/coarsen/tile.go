package coarsen

import (
	"cmp"
	"math"
	"slices"

	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// The interior of a range is cut into tiles, and the cells that are left, the border among them, run the kernel
// as it was, in work-groups of their own. On a GPU a tile is a few cells wide, for wide accesses. On a CPU it
// is one cell wide, and a work-item runs along a row of tiles in a loop, which the driver's compiler vectorizes.

const (
	tallest = 32
	// sampledRows is about how many rows are made in choosing a height.
	sampledRows = 4
)

// A tiling is a kernel's interior with a shape of tile.
type tiling struct {
	*tiler
	shape
	whole  *ir.Kernel
	size   [3]int64 // of the whole range
	inside box
	// transposes is set if some access runs down the columns.
	transposes bool
}

// counts returns the tiles in each dimension.
func (t tiling) counts() [3]int64 {
	return [3]int64{max(t.inside.size[0]-t.first, 0) / t.lanes, t.inside.size[1] / t.rows, t.inside.size[2] / t.layers}
}

// covered returns the cells that tiles hold.
func (t tiling) covered() box {
	b := box{t.inside.start, t.counts()}
	b.start[0], b.size = b.start[0]+t.first, [3]int64{b.size[0] * t.lanes, b.size[1] * t.rows, b.size[2] * t.layers}
	return b
}

// tiles returns the best tiling, if the kernel has a border or its cells have anything to share.
func tiles(k *ir.Kernel, r ir.Range, ctx *pass.Context) (o option, ok bool) {
	if ctx.Choice.Rows < 0 || cost.Code(k.Body) > 2*cost.GPUTileCode || k.Any(func(v *ir.Value) bool { return v.Op == ir.OpAtomic }) {
		return o, false
	}
	k, r = unflatten(k, r, ctx)
	a := ctx.Analyze(k, r)
	transposes := traits.Transposes(a)
	if transposes && !ctx.Target.GPU || !transposes && !traits.SharesLoads(a) {
		return o, false
	}
	inner, inside := interior(k, r, ctx)
	if cost.Code(inner.Body) > cost.GPUTileCode {
		return o, false
	}
	t := tiling{tiler: newTiler(inner, inside.extent(), ctx), whole: k, size: r.Global, inside: inside, transposes: transposes}
	o.time = math.Inf(1)
	for _, t.lanes = range t.widths(ctx) {
		t.first = t.phase()
		for t.layers = 1; t.layers <= min(inside.size[2], cmp.Or(ctx.Choice.Layers, 2)); t.layers *= 2 {
			if 2*t.layers <= min(inside.size[2], ctx.Choice.Layers) {
				continue
			}
			time, rows := t.bestHeight(work(k, r, ctx), ctx)
			ctx.Budget.Count(cost.Code(inner.Body) * int(t.lanes*t.layers) * sampledRows)
			if time < o.time*0.97 {
				chosen := t
				chosen.rows = rows
				o, ok = option{time, func() (*ir.Kernel, ir.Range) { return chosen.build(ctx.Target) }}, true
			}
		}
	}
	return o, ok
}

// widths returns those worth trying, the likeliest first.
func (t tiling) widths(ctx *pass.Context) []int64 {
	switch wide := factor(t.analysis); {
	case !ctx.Target.GPU || !interleaves(t.kernel, t.varying):
		return []int64{1}
	case ctx.Choice.Lanes > 0:
		return []int64{ctx.Choice.Lanes}
	case t.inside.size[1] == 1:
		return []int64{wide, 2 * wide}
	default:
		return slices.Compact([]int64{wide, max(wide/2, 1), 1})
	}
}

// leader returns where the first store of the first cell goes, in elements, if it runs along the row.
func (t tiling) leader() int64 {
	for _, x := range t.analysis.Accesses() {
		if step, _ := t.analysis.Step(x.Offset); x.Writes() && step == x.Size {
			return max(x.Offset.Const/x.Size, 0)
		}
	}
	return 0
}

// phase returns the first cell whose store is aligned.
func (t tiling) phase() int64 { return omega.RoundUp(t.leader(), t.lanes) - t.leader() }

// A sample is the work of one tile.
type sample struct {
	ops, accesses, fetched, code, registers float64
	// streams is the rows that it touches, and clashing the most of them that are a multiple of a page apart.
	streams, clashing float64
}

func (t tiling) sample(rows int64, target ir.Target) (s sample) {
	t.rows = min(rows, t.inside.size[1])
	k := t.tile(t.shape)
	r := ir.Range{Dims: 3, Global: [3]int64{2, 2, 2}} // which lets each id vary
	if target.GPU {
		k = loadsFirst(widen(k, access.Analyze(k, r)))
	}
	a := access.Analyze(k, r)
	w := cost.Of(k, r, a, target)
	s = sample{ops: w.Ops / w.Items, accesses: w.Accesses / w.Items, code: float64(cost.Code(k.Body)), registers: cost.Registers(k.Body)}
	// Accesses that are near each other are in one row, which neighbouring tiles fetch together.
	rowsOf, sets := map[*ir.Memory][]*access.Access{}, map[int64]float64{}
	for _, x := range a.Accesses() {
		step, _ := a.Step(x.Offset)
		if x.Space() != ir.Global || step == 0 || slices.ContainsFunc(rowsOf[x.Mem], func(y *access.Access) bool {
			distance, fixed := access.Distance(x, y)
			return fixed && omega.Abs(distance) < cost.CacheLine && x.Op == y.Op
		}) {
			continue
		}
		set := (x.Offset.Const + cost.CacheLine/2) % cost.Page / cost.CacheLine
		rowsOf[x.Mem], sets[set] = append(rowsOf[x.Mem], x), sets[set]+1
		s.fetched, s.streams, s.clashing = s.fetched+float64(min(omega.Abs(step), cost.Sector)), s.streams+1, max(s.clashing, sets[set])
	}
	return s
}

// bestHeight tries each height. Once a tile has two rows, each more adds the same work.
func (t tiling) bestHeight(untiled cost.Work, ctx *pass.Context) (best float64, rows int64) {
	low, high := t.sample(2, ctx.Target), t.sample(4, ctx.Target)
	limit, most, cells := float64(cost.CPUTileCode), min(cmp.Or(ctx.Choice.Rows, tallest), t.inside.size[1]), float64(box{size: t.size}.cells())
	loadsEarly, borderRegisters := ctx.Target.GPU && t.kernel.Any(cost.Branches), cost.Registers(t.whole.Body)
	best = math.Inf(1)
	if ctx.Target.GPU {
		limit = cost.GPUTileCode
	}
	if t.transposes && ctx.Choice.Rows == 0 { // square, for wide accesses both ways
		most = min(most, factor(t.analysis))
	}
	for t.rows = 1; t.rows <= most; t.rows++ {
		grown := func(two, four float64) float64 { return two + (four-two)*float64(t.rows-2)/2 }
		each := float64(t.lanes * t.rows * t.layers)
		count, border := float64(t.covered().cells())/each, 1-float64(t.covered().cells())/cells
		if count == 0 || each > 1 && grown(low.code, high.code) > limit {
			break
		}
		w := cost.Work{
			Items: count, Bytes: untiled.Bytes, Fetched: count * grown(low.fetched, high.fetched),
			Ops: count * grown(low.ops, high.ops), Accesses: count * grown(low.accesses, high.accesses),
			Pending: min(untiled.Pending*each, max(untiled.Pending, cost.WidestAccess*float64(t.lanes))), Registers: high.registers,
		}
		if t.rows < 4 {
			w.Registers = low.registers
		}
		if loadsEarly { // they all wait at once, and the launch has the registers of its border's code too
			w.Registers = max(grown(low.registers, high.registers), borderRegisters)
		}
		if !ctx.Target.GPU {
			// The cells of the border go one at a time, as do those that a vector loop leaves at the end of a row.
			w = cost.CPUTiles{
				PerRow: float64(t.counts()[0]), Border: border * cells,
				Streams: grown(low.streams, high.streams), Clashing: grown(low.clashing, high.clashing),
			}.Slowed(w)
			w.Items = count / float64(t.counts()[0]) * math.Ceil(float64(t.counts()[0])/float64(t.stretch(ctx.Target)))
			border *= cost.Scalar
		}
		w.Ops, w.Accesses = w.Ops+border*untiled.Ops, w.Accesses+2*border*untiled.Accesses
		if time := cost.Time(w, ctx.Target); time < best*0.99 || ctx.Choice.Rows > 0 {
			best, rows = time, t.rows
		}
	}
	return best, rows
}

package coarsen

import (
	"math"
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/looppad"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/simplify"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// Loop tiling. In a product of matrices, every work-item of a row loads the same a[row*k + j], and every one of a
// column the same b[j*n + column]. So a work-group takes a tile of cells, and for some trips at a time fetches each
// such operand once, as a panel in local memory. A work-item has a block of cells, and so uses each word that it takes
// from a panel several times. Each cell still runs its own trips in order, so its sum is the same.
//
// A matrix times a vector has too few sums to keep memory busy, and may walk along rows that are far apart. There most
// work-items of a group only fetch, along whichever way the words are neighbours, for a few that add.

// A panel is a load in a loop whose offset is linear in the trip and in the ids, and is the same along all axes but one.
type panel struct {
	*access.Access
	// axis is 0 or 1; if the offset has neither id, the panel has one cell.
	axis int
	// The offset is start, plus these for each trip, for each cell along the axis, and for each id in dimension 2.
	start, perTrip, perCell, perLayer int64
}

// A panelLoop is a counted loop with no effects.
type panelLoop struct {
	*ir.Value
	trips  int64
	panels []*panel
	// ops is the arithmetic of one trip for one cell, and carried the 32-bit values that it passes on.
	ops, carried float64
}

// A loopTiling is a kernel with a shape for its work-groups.
type loopTiling struct {
	cost.PanelShape
	kernel *ir.Kernel
	size   [3]int64
	loops  map[*ir.Value]*panelLoop
}

// panels is the option of tiling a free kernel's loops.
func panels(k *ir.Kernel, r ir.Range, ctx *pass.Context) (o option, ok bool) {
	shapes := cost.PanelShapes(ctx.Target, ctx.Choice.Panels)
	if len(shapes) == 0 || !k.Any(traits.IsLoop) || !interleaves(k, nil) {
		return o, false
	}
	k, r = unflatten(k, r, ctx)
	k = withAccumulators(simplify.Kernel(looppad.PadAll(k, ctx.Analyze(k, r), traits.IsLoop), r), r, ctx)
	t := loopTiling{kernel: k, size: r.Global, loops: map[*ir.Value]*panelLoop{}}
	a, written := ctx.Analyze(k, r), traits.Written(k)
	var rest []*ir.Value
	for _, v := range k.Body {
		if l := newPanelLoop(v, a, written, ctx.Target); l != nil {
			t.loops[v] = l
		} else {
			rest = append(rest, v)
		}
	}
	if len(t.loops) == 0 || slices.Max(r.Global[:]) > math.MaxInt32/2 {
		return o, false
	}
	w := cost.Panels{Cells: r.Global, Bytes: work(k, r, ctx).Bytes, Code: float64(cost.Code(rest))}
	cost.Visit(rest, a, func(v *ir.Value, times float64) {
		w.Rest += times * cost.Weight(v, ctx.Target)
		if v.Op.IsAccess() {
			w.Rest += times * 4 * cost.AccessWeight(a.Access(v), a, ctx.Target)
		}
	})
	for _, v := range k.Body {
		if l := t.loops[v]; l != nil {
			w.Loops = append(w.Loops, l.work())
		}
	}
	o.time = math.Inf(1)
	for _, t.PanelShape = range shapes {
		if time := w.Time(t.PanelShape, ctx.Target); time < o.time && t.localBytes(1) < ctx.Target.LocalBytes {
			chosen := t
			o, ok = option{time, func() (*ir.Kernel, ir.Range) { return chosen.build(ctx.Target) }}, true
		}
	}
	return o, ok
}

// newPanelLoop returns nil unless v is a loop that has panels.
func newPanelLoop(v *ir.Value, a *access.Analysis, written map[*ir.Memory]bool, target ir.Target) *panelLoop {
	if v.Op != ir.OpLoop || !counted(v) || v.HasEffect() {
		return nil
	}
	l := &panelLoop{Value: v, trips: v.Args[0].Args[1].Int}
	onData := map[*ir.Value]bool{}
	cost.Visit(v.Body, a, func(x *ir.Value, times float64) {
		var p *panel
		if x.Op == ir.OpLoad && x.Space() == ir.Global && !written[x.Mem] && x.Type.Lanes() == 1 && slices.Contains(v.Body, x) {
			p = newPanel(a.Access(x), v)
		}
		isCount := x == v.Args[0].Args[0].Args[0]
		onData[x] = !x.Op.Pure() && !isCount || slices.ContainsFunc(x.Args, func(arg *ir.Value) bool { return onData[arg] })
		switch {
		case p != nil:
			l.panels = append(l.panels, p)
		case x.Op == ir.OpLoad:
			l.ops += times * 4 * cost.AccessWeight(a.Access(x), a, target)
		case x.Op == ir.OpPhi && !isCount:
			l.carried += float64((x.Type.Size() + 3) / 4)
		case onData[x]:
			l.ops += times * cost.Weight(x, target)
		}
	})
	if l.panels == nil || l.trips > math.MaxInt32/2 {
		return nil
	}
	return l
}

// newPanel returns nil if a load is none. All the words that its offset can reach must be in its buffer: a
// work-group fetches them whatever the guards.
func newPanel(x *access.Access, loop *ir.Value) *panel {
	p := &panel{Access: x, start: x.Offset.Const}
	if !x.Offset.Valid() || !x.Bytes.Within(affine.Interval{Hi: x.Mem.Size - 1}) || (x.Offset.Const|x.Offset.Stride())%x.Size != 0 {
		return nil
	}
	for _, t := range x.Offset.Terms {
		id, isID := t.Atom.Tag.(access.ID)
		switch {
		case t.Atom.Kind == affine.Variable && t.Atom.Tag == any(loop):
			p.perTrip = t.Times
		case isID && id.Dim == 2:
			p.perLayer = t.Times
		case isID && p.perCell == 0:
			p.axis, p.perCell = id.Dim, t.Times
		default:
			return nil
		}
	}
	if p.perTrip == 0 {
		return nil
	}
	return p
}

func (l *panelLoop) work() cost.PanelLoop {
	w := cost.PanelLoop{Trips: l.trips, Ops: l.ops, Carried: l.carried}
	for _, p := range l.panels {
		w.Panels = append(w.Panels, cost.Panel{Axis: p.axis, Single: p.perCell == 0, Word: p.Size, Gap: min(max(p.perCell, -p.perCell), max(p.perTrip, -p.perTrip))})
	}
	return w
}

// width returns the cells of a tile that a panel has.
func (t loopTiling) width(p *panel) int64 {
	if p.perCell == 0 {
		return 1
	}
	return t.Block[p.axis] * t.Adders[p.axis]
}

// lanes returns how many of a block's cells are side by side, for one load from a panel to serve them all.
func (t loopTiling) lanes(axis int) int64 { return min(t.Block[axis], 4) }

// alongTrips reports whether a panel's words for one cell are nearer each other than those for one trip.
func (p *panel) alongTrips() bool {
	return p.perCell == 0 || max(p.perTrip, -p.perTrip) < max(p.perCell, -p.perCell)
}

// pitch returns the words from one trip of a panel to the next. Padding spreads a column over the banks of local memory.
func (t loopTiling) pitch(p *panel) int64 {
	if p.perCell != 0 && p.alongTrips() {
		return t.width(p) + t.lanes(p.axis)
	}
	return t.width(p)
}

func (t loopTiling) localBytes(copies int64) (bytes int64) {
	for _, l := range t.loops {
		for _, p := range l.panels {
			bytes += omega.RoundUp(copies*t.Trips*t.pitch(p)*p.Size, cost.WidestAccess)
		}
	}
	return bytes
}

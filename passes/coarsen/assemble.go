package coarsen

import (
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// One launch does the border and the tiles. The border goes first, since its cells take longest.

type assembler struct {
	*ssa.Builder
	tiling
	code   *ir.Kernel // of a tile
	item   *ir.Value
	border ssa.Border
}

func (t tiling) build(target ir.Target) (*ir.Kernel, ir.Range) {
	a := &assembler{Builder: ssa.New(), tiling: t, code: t.tile(t.shape), border: ssa.NewBorder(t.size, t.covered().start, t.covered().size)}
	a.item = a.ID(ir.OpGlobalID, 0)
	items, group := int64(0), int64(1)
	if target.GPU {
		group = cost.TileGroup
		if t.transposes { // a whole block
			group = cost.SquareSide * cost.SquareSide
		}
		group = min(group, target.MaxGroup, target.MaxLocal[0])
		a.code = loadsFirst(widen(a.code, access.Analyze(a.code, ir.Range{Dims: 3, Global: t.counts()})))
		items = a.forGPU(group)
	} else {
		items = a.forCPU(t.stretch(target))
	}
	r := ir.Linear(omega.RoundUp(items, group))
	r.Local = [3]int64{group, 1, 1}
	return ssa.WithBody(t.whole, a.Finish()), r
}

func (a *assembler) run(k *ir.Kernel, ids [3]*ir.Value, guard *ir.Value) {
	ssa.IDs{Global: ids}.Rewriter(a.Builder, guard).Body(k.Body)
}

// forGPU gives each cell of the border, and each tile, a work-item, and returns their number.
func (a *assembler) forGPU(group int64) int64 {
	border := a.border.Points()
	if border > 0 {
		a.run(a.whole, a.border.Point(a.Builder, a.item), a.Below(a.item, border))
	}
	border = omega.RoundUp(border, group)
	index, counts := a.With(ir.OpSub, a.item, border), a.counts()
	// The work-items come in blocks of tiles. Idle ones at the start of each long row line up the warps with the
	// lines of the cache.
	block, idle := [3]int64{1, 1, 1}, int64(0)
	if a.transposes {
		block = [3]int64{cost.SquareSide, cost.SquareSide, 1}
	} else if counts[0] >= 3*cost.Warp {
		block[0], idle = cost.Warp, (a.leader()+a.first)/a.lanes%cost.Warp
	}
	size := block[0] * block[1]
	blocks := [3]int64{omega.RoundUp(counts[0]+idle, block[0]) / block[0], omega.RoundUp(counts[1], block[1]) / block[1], counts[2]}
	within, ids := ssa.Unflatten(a.Builder, a.With(ir.OpRemU, index, size), block), ssa.Unflatten(a.Builder, a.With(ir.OpDivU, index, size), blocks)
	for d := range ids {
		ids[d] = a.Binary(ir.OpAdd, a.With(ir.OpMul, ids[d], block[d]), within[d])
	}
	ids, size = ssa.Shifted(a.Builder, ids, [3]int64{-idle}), size*box{size: blocks}.cells()
	a.run(a.code, ids, a.And(a.Below(index, size), ssa.Inside(a.Builder, ids, counts)))
	return border + size
}

// stretch returns how many tiles a CPU's work-item runs along: few enough for each core to get several runs.
func (t tiling) stretch(target ir.Target) int64 {
	each := box{size: t.counts()}.cells() / (4 * max(target.ComputeUnits, 1))
	return min(omega.RoundUp(each+1, cost.BorderRun), cost.TileRun)
}

// forCPU gives each run of them a work-item, and returns their number.
func (a *assembler) forCPU(stretch int64) int64 {
	// along adds a loop over one run of a row of things.
	along := func(run, guard *ir.Value, length, each int64, body func(i, guard *ir.Value)) {
		start := a.With(ir.OpMul, run, each)
		a.Count(guard, start, a.Index(1), a.With(ir.OpMinU, a.With(ir.OpAdd, start, each), length), body)
	}
	cells := a.border.Points()
	border := omega.RoundUp(cells, cost.BorderRun) / cost.BorderRun
	if border > 0 {
		along(a.item, a.Below(a.item, border), cells, cost.BorderRun, func(i, guard *ir.Value) {
			a.run(a.whole, a.border.Point(a.Builder, i), guard)
		})
	}
	runs, index := box{size: a.counts()}, a.With(ir.OpSub, a.item, border)
	runs.size[0] = omega.RoundUp(runs.size[0], stretch) / stretch
	ids := ssa.Unflatten(a.Builder, index, runs.size)
	along(ids[0], a.Below(index, runs.cells()), a.counts()[0], stretch, func(i, guard *ir.Value) {
		a.run(a.code, [3]*ir.Value{i, ids[1], ids[2]}, guard)
	})
	return border + runs.cells()
}

package stream

import (
	"slices"

	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/internal/traits"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// A GPU's loads come back in the order in which they started. So a stage that reads a table in the middle of a trip waits
// for the next trip's rows too, however well the table is cached. A load whose place follows from the cell's row is therefore
// done at the start of the trip, and one that is the same in every row before the loop. Where data chooses among a few
// such places, all are loaded:
//
//	dx[flux > 0 ? x-1 : x]    ⇒    before the loop: left = dx[x-1], own = dx[x];    in it: flux > 0 ? left : own
//
// A lookup has lost its guard, and is done wherever it stays within its memory. A load from another grid stays where it is:
// it is no sooner there for starting early, and takes a register in each cell.

// A lookup is a load that a stage's code gets through a port, after those of the taps.
type lookup struct {
	memory *ir.Memory
	word   ir.Type
	// offset is computed from the cell's row if it moves, and else from its other coordinates.
	offset *ir.Value
	moves  bool
}

// mostPlaces bounds the lookups of one load.
const mostPlaces = 4

type lookupFinder struct {
	*ssa.Rewriter
	stage *stage
	// onData holds the values that do not follow from the cell alone. axes has a bit for each coordinate that a value is
	// computed from, but for those of the data that chooses.
	onData map[*ir.Value]bool
	axes   map[*ir.Value]uint8
	// places has the builder of the lookups' offsets.
	places *ssa.Rewriter
}

// takeLookups moves out of a stage's code the loads that most cells do.
func (s *stage) takeLookups(a *access.Analysis, mostCells func(*access.Access) bool) {
	f := &lookupFinder{ssa.NewRewriter(ssa.New()), s, map[*ir.Value]bool{}, map[*ir.Value]uint8{}, ssa.NewRewriter(ssa.New())}
	written := traits.Written(s.code)
	for _, v := range s.code.Body {
		f.note(v)
		if v.Op == ir.OpLoad && v.Space() == ir.Global && v.Mem != ports && !written[v.Mem] && f.suits(a.Access(v)) && mostCells(a.Access(v)) {
			f.Set(v, f.split(v, v.Args[0], nil))
		} else {
			f.Body([]*ir.Value{v})
		}
	}
	s.code = ssa.WithBody(s.code, f.Finish())
}

func (f *lookupFinder) note(v *ir.Value) {
	f.onData[v] = !v.Op.Speculatable()
	if v.Op == ir.OpGlobalID {
		f.axes[v] = 1 << v.Int
	}
	for i, arg := range v.Args {
		f.onData[v] = f.onData[v] || f.onData[arg]
		if v.Op != ir.OpSelect || i > 0 || !f.onData[arg] {
			f.axes[v] |= f.axes[arg]
		}
	}
}

// suits reports whether a load is from a table and has few places, each of which is aligned whatever its guard.
func (f *lookupFinder) suits(x *access.Access) bool {
	aligned := x.Offset.Valid() && (x.Offset.Stride()|x.Offset.Const|x.Mem.Align)%x.Size == 0
	return aligned && x.Mem.Size >= x.Size && f.axes[x.Args[0]] <= 1<<slow && f.count(x.Args[0], 0) <= mostPlaces
}

// count returns how many values an offset may have in one cell, or too many.
func (f *lookupFinder) count(v *ir.Value, depth int) int {
	const deepest = 16
	switch i := f.onlyData(v); {
	case !f.onData[v]:
		return 1
	case depth > deepest:
	case v.Op == ir.OpSelect:
		return f.count(v.Args[1], depth+mostPlaces) + f.count(v.Args[2], depth+mostPlaces)
	case i >= 0 && v.Op.IsInteger() && v.Op.Speculatable():
		return f.count(v.Args[i], depth+1)
	}
	return mostPlaces + 1
}

// onlyData returns which operand depends on data, if just one does, and else -1.
func (f *lookupFinder) onlyData(v *ir.Value) int {
	onData := func(arg *ir.Value) bool { return f.onData[arg] }
	i := slices.IndexFunc(v.Args, onData)
	if slices.ContainsFunc(v.Args[i+1:], onData) {
		return -1
	}
	return i
}

// split returns a load's word, given that its offset is made from v by some operations, the last of which comes first.
func (f *lookupFinder) split(load, v *ir.Value, steps []*ir.Value) *ir.Value {
	switch {
	case f.onData[v] && v.Op == ir.OpSelect:
		return f.Select(f.New(v.Args[0]), f.split(load, v.Args[1], steps), f.split(load, v.Args[2], steps))
	case f.onData[v]:
		return f.split(load, v.Args[f.onlyData(v)], append(slices.Clip(steps), v))
	}
	l := lookup{load.Mem, load.Type, f.places.Demand(v), f.axes[load.Args[0]] == 1<<slow}
	for _, step := range slices.Backward(steps) {
		args := slices.Repeat([]*ir.Value{l.offset}, len(step.Args))
		for i, arg := range step.Args {
			if !f.onData[arg] {
				args[i] = f.places.Demand(arg)
			}
		}
		l.offset = f.places.Op(step.Op, step.Type, args...)
	}
	if !slices.Contains(f.stage.lookups, l) {
		f.stage.lookups = append(f.stage.lookups, l)
	}
	return f.Load(l.word, ports, f.Index(int64(len(f.stage.taps)+slices.Index(f.stage.lookups, l))), nil)
}

// A place is where a kernel looks up a word.
type place struct {
	memory *ir.Memory
	word   ir.Type
	offset *ir.Value
}

// lookUp returns the word of a unit's lookup for a cell. It is loaded where it is first asked for.
func (e *emitter) lookUp(u *unit, l lookup, cell [3]*ir.Value) *ir.Value {
	p := place{e.slots[u.member][l.memory], l.word, ssa.IDs{Global: cell}.Rewriter(e.Builder, nil).Demand(l.offset)}
	if e.lookedUp[p] == nil {
		e.lookedUp[p] = e.Load(p.word, p.memory, p.offset, e.Below(p.offset, l.memory.Size-l.word.Size()+1))
	}
	return e.lookedUp[p]
}

// startLookups loads those that move with the row, or else those that do not.
func (e *emitter) startLookups(moving bool) {
	for _, u := range e.units {
		for _, l := range u.lookups {
			for cell := range e.cells {
				if l.moves == moving {
					e.lookUp(u, l, e.coordinates(cell, u.lag))
				}
			}
		}
	}
}

// lookedUp returns the 32-bit values that a window's lookups take in each cell.
func (p *pipeline) lookedUp() (values int64) {
	for _, u := range p.units {
		for _, l := range u.lookups {
			values += ceil(l.word.Size(), 4)
		}
	}
	return values
}

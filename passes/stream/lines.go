package stream

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/internal/ssa"
	"github.com/fusec/fusec/ir"
)

// On a CPU, one work-item has a whole tile, and keeps the last few rows of each signal in a line buffer: a private ring
// that stays in its core's cache. In each trip a stage is one loop along a row, which the driver vectorizes:
//
//	for x in tile:  b[row % 3][x] = (a[(row-1) % 3][x] + a[(row+1) % 3][x] + a[row % 3][x-1] + a[row % 3][x+1]) / 4
//
// Stages that hand on words within a cell share a loop, and those words need no ring. A stage that writes few cells,
// as a halo kernel does, patches them into the ring of the signal before it, and loops over those alone.

// lines is a mapping with line buffers.
type lines struct {
	tiling
	*storage
	// span is the cells of a ring's row along the first two axes.
	span [2]int64
}

// storage is the loops and the rings of a pipeline, whatever its tiles.
type storage struct {
	sweeps []*sweep
	rings  map[*signal]*ring
	// wraps tells the axes along which cells across the grid's edge matter.
	wraps [3]bool
}

// A sweep is one loop over a row, for units with one lag and one reach.
type sweep struct {
	units []*unit
	// cells holds all that it must run for, and patches is set if those are few.
	cells   box
	patches bool
}

// A ring has the last rows of a signal, and of those that patch it.
type ring struct {
	first *signal
	rows  int64
}

// lineBuffers returns the mappings that are worth an estimate.
func (p *pipeline) lineBuffers(ctx *pass.Context) (list []mapping) {
	halo, store := p.halo(), p.storage()
	for _, shape := range cost.LineShapes(p.grid.deep(), ctx.Choice.Stream) {
		l := &lines{tiling: tiling{pipeline: p, trips: halo[slow]}, storage: store}
		for axis, most := range shape {
			size := p.grid.size[axis]
			l.low[axis], l.own[axis] = -halo[axis].Lo, ceil(size, ceil(size, most))
			l.span[axis] = l.low[axis] + l.own[axis] + halo[axis].Hi
		}
		l.span[0] = omega.RoundUp(l.span[0], cost.LineLanes) + cost.LineLanes
		list = append(list, l)
	}
	return list
}

func (p *pipeline) storage() *storage {
	s := &storage{rings: map[*signal]*ring{}}
	for _, in := range p.sources {
		s.rings[in] = &ring{first: in, rows: 1}
	}
	sweepOf := map[*unit]*sweep{}
	for _, u := range p.units {
		for axis, wraps := range u.wraps {
			s.wraps[axis] = s.wraps[axis] || wraps
		}
		cells, patches := p.patch(u, s)
		if patches || len(s.sweeps) == 0 || !s.sweeps[len(s.sweeps)-1].takes(u) {
			s.sweeps = append(s.sweeps, &sweep{cells: cells, patches: patches})
		}
		w := s.sweeps[len(s.sweeps)-1]
		w.units, sweepOf[u] = append(w.units, u), w
		for i, in := range u.live {
			if sweepOf[in.from] != w {
				s.keep(in, u.lag-u.taps[i].at[slow])
			}
		}
		for i := 0; patches && i < len(u.outputs); i++ {
			s.rings[u.outputs[i]] = s.rings[u.kept(i)]
		}
	}
	for _, w := range p.sinks {
		s.keep(w.signal, w.lag)
	}
	return s
}

// keep gives a signal a ring in which the row at some lag is still there.
func (s *storage) keep(in *signal, lag int64) {
	if s.rings[in] == nil {
		s.rings[in] = &ring{first: in}
	}
	r := s.rings[in]
	r.rows = max(r.rows, lag-r.first.lag+1)
}

// takes reports whether a unit can join a sweep: it runs over the same cells, and reads only its own of what that makes.
func (w *sweep) takes(u *unit) bool {
	for i, in := range u.live {
		if u.taps[i].at != [3]int64{} && slices.Contains(w.units, in.from) {
			return false
		}
	}
	return !w.patches && w.units[0].lag == u.lag && w.units[0].reach == u.reach
}

// kept returns the signal whose words a unit's i-th result has where it is not written, or nil if they do not matter.
func (u *unit) kept(i int) *signal {
	for j, in := range u.live {
		if u.taps[j].keeps && in.field == u.outputs[i].field {
			return in
		}
	}
	return nil
}

// patch returns the cells for which a unit must run, and whether it can write them over the words that it keeps.
// No other reader of that ring may then want the old words of those cells.
func (p *pipeline) patch(u *unit, s *storage) (cells box, ok bool) {
	all, written := p.grid.box(affine.True), affine.False
	for i, r := range u.results {
		old := u.kept(i)
		if old == nil || p.grid.dense(r.may) || p.wants(u, old, r.may, s) {
			return all, false
		}
		written = p.grid.space.Or(written, r.may)
	}
	if u.scatters {
		return all, false
	}
	return p.grid.box(written), true
}

// wants reports whether some cells of a signal, or of one whose ring it patches, may be read other than for a patch to keep them.
func (p *pipeline) wants(patcher *unit, old *signal, cells *affine.Cond, s *storage) bool {
	shared := func(in *signal) bool { return in == old || s.rings[in] != nil && s.rings[in] == s.rings[old] }
	for _, u := range p.units {
		for i, in := range u.live {
			// Each signal is kept by one unit only, so that is the next patch.
			passedOn := u.taps[i].keeps && (u == patcher || in != old)
			if shared(in) && !passedOn && !p.grid.never(u.reads[i], cells) {
				return true
			}
		}
	}
	return false
}

// exact reports whether a sweep must keep to its cells. Any other may run on to a whole number of vectors, since
// nothing that it does can fault.
func (w *sweep) exact() bool {
	faults := func(v *ir.Value) bool {
		harmless := v.Op == ir.OpLoad && v.Args[0].Op == ir.OpConst || v.Op.IsDivision() && ssa.SafeDivisor(v.Args[1])
		return v.Op.Guarded() && v.Mem != ports && !harmless
	}
	return w.patches || slices.ContainsFunc(w.units, func(u *unit) bool { return u.partial || u.code.Any(faults) })
}

func (l *lines) bytes(r *ring) int64 {
	return r.rows * l.span[0] * l.span[1] * r.first.field.word.Size()
}

func (l *lines) extent() ir.Range { return l.groups(1) }

func (l *lines) estimate(ctx *pass.Context) (time float64) {
	w := l.work(func(*field) int64 { return 1 }, ctx.Choice.Stream)
	w.Cells, w.Owned = float64(l.own[0]*l.own[1]), 1
	for in, r := range l.rings {
		if r.first == in {
			w.LocalBytes += l.bytes(r)
		}
	}
	for _, s := range l.sweeps {
		loop := cost.Sweep{Rows: float64(l.own[1] + s.units[0].reach[1].Hi - s.units[0].reach[1].Lo), Exact: s.exact()}
		loop.Cells = float64(l.own[0] + s.units[0].reach[0].Hi - s.units[0].reach[0].Lo)
		for axis, in := range s.cells {
			loop.Cells *= float64(max(in.Hi-in.Lo+1, 0)) / float64(l.grid.size[axis])
		}
		for _, u := range s.units {
			loop.Stages = append(loop.Stages, u.work)
			for _, in := range u.live {
				loop.Words += l.words(in, !slices.Contains(s.units, in.from))
			}
			for _, out := range u.outputs {
				loop.Words += l.words(out, l.rings[out] != nil)
			}
		}
		w.Sweeps = append(w.Sweeps, loop)
	}
	time, l.chunk = w.LineTime(ctx.Target)
	return time
}

// words returns the 32-bit values that a use of a signal moves, if it goes through a ring.
func (*lines) words(s *signal, inRing bool) float64 {
	if !inRing {
		return 0
	}
	return float64(s.registers())
}

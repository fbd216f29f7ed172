package stream

import (
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
)

// On a GPU, a work-item has a block of a tile's cells, and keeps the last few rows of each signal for them in registers.
// What a stage reads from another work-item's block comes through local memory. With blocks of four cells, a five-point
// stencil posts cells 0 and 3 of the row that it has just made, and receives cells -1 and 4 after the next barrier.

// A window is a mapping with sliding windows in registers.
type window struct {
	tiling
	block, group [2]int64
	// posts are the words that neighbours exchange. With two copies of them, one barrier in a trip is enough.
	posts      []post
	receipts   []receipt
	boardBytes int64
	copies     int64
	interior   bool
	unroll     int64
}

// A post is a word of each work-item's block that others read from local memory, some trips after it was made.
type post struct {
	line
	age int64
	// start is where on the board the first work-item's is.
	start int64
}

// A receipt is a line outside a work-item's block, which it reads from a neighbour's post.
type receipt struct {
	line
	post int
}

func (s *window) items() int64 { return s.group[0] * s.group[1] }

// cells yields each cell of a block.
func (s *window) cells(yield func([2]int64) bool) {
	for y := range s.block[1] {
		for x := range s.block[0] {
			if !yield([2]int64{x, y}) {
				return
			}
		}
	}
}

// neighbour returns whose block a cell of the tile is in, counted from a work-item's own, and which cell of it it is.
func (s *window) neighbour(cell [2]int64) (item, within [2]int64) {
	for axis, c := range cell {
		item[axis] = omega.Floor(c, s.block[axis])
		within[axis] = c - item[axis]*s.block[axis]
	}
	return item, within
}

// aligned reports whether a block's cells along an axis never straddle the end of the grid.
func (s *window) aligned(axis int) bool { return s.grid.size[axis]%s.block[axis] == 0 }

// A line is a signal's word in one cell of the tile, trip after trip.
type line struct {
	*signal
	cell [2]int64
}

// exchange finds the posts. It returns the 32-bit values that a work-item writes to them or reads from them in a
// trip, and those that it keeps from one trip to the next.
func (s *window) exchange() (exchanged, kept int64) {
	oldest, posted := map[line]int64{}, map[line]int{}
	for _, u := range s.units {
		for i, in := range u.live {
			for cell := range s.cells {
				at := line{in, [2]int64{cell[0] + u.taps[i].at[0], cell[1] + u.taps[i].at[1]}}
				_, seen := oldest[at]
				oldest[at] = max(oldest[at], u.age(i))
				item, within := s.neighbour(at.cell)
				if item == [2]int64{} {
					continue
				}
				from := line{in, within}
				if _, ok := posted[from]; !ok {
					posted[from], s.posts = len(s.posts), append(s.posts, post{from, u.age(i), s.boardBytes})
					s.boardBytes += omega.RoundUp(in.field.word.Size()*s.items(), 16)
				}
				s.posts[posted[from]].age = min(s.posts[posted[from]].age, u.age(i))
				if !seen {
					s.receipts = append(s.receipts, receipt{at, posted[from]})
				}
			}
		}
	}
	for _, p := range s.posts {
		oldest[p.line], exchanged = max(oldest[p.line], p.age), exchanged+p.registers()
	}
	for _, r := range s.receipts {
		oldest[r.line], exchanged = oldest[r.line]-s.posts[r.post].age, exchanged+r.registers()
	}
	for at, age := range oldest {
		if item, _ := s.neighbour(at.cell); at.from == nil && item == [2]int64{} {
			age++ // the load that is on its way
		}
		kept += age * at.registers()
	}
	return exchanged, kept
}

// registers returns the 32-bit values that a word takes.
func (s *signal) registers() int64 { return ceil(s.field.word.Size(), 4) }

// windows returns the mappings that are worth an estimate.
func (p *pipeline) windows(ctx *pass.Context) (list []mapping) {
	halo := p.halo()
	for _, shape := range cost.StreamShapes(p.grid.deep(), ctx.Target, ctx.Choice.Stream) {
		s := &window{tiling: tiling{pipeline: p, trips: halo[slow]}, block: shape.Block, group: shape.Group, interior: shape.Interior}
		if s.cut(halo) {
			list = append(list, s)
		}
	}
	return list
}

func (s *window) extent() ir.Range { return s.groups(s.items()) }

// cut finds a tile's own cells, and reports whether it has any. Stores then start where a line of the cache may.
func (s *window) cut(halo box) bool {
	for axis := range 2 {
		all := s.block[axis] * s.group[axis]
		s.low[axis] = omega.RoundUp(-halo[axis].Lo, s.block[axis])
		s.own[axis] = omega.Floor(all-s.low[axis]-halo[axis].Hi, s.block[axis]) * s.block[axis]
		if axis == 0 && s.own[axis] > 4*cost.SectorCells {
			s.own[axis] -= s.own[axis] % cost.SectorCells
		}
	}
	return min(s.own[0], s.own[1]) > 0
}

func (s *window) estimate(ctx *pass.Context) (time float64) {
	exchanged, kept := s.exchange()
	s.copies = 1
	if 2*s.boardBytes < ctx.Target.LocalBytes {
		s.copies = 2
	}
	w := s.work(s.lanes, ctx.Choice.Stream)
	w.Items, w.Cells, w.Ahead = s.items(), float64(s.block[0]*s.block[1]), s.ahead
	w.Kept, w.Exchanged, w.LocalBytes = float64(kept)+w.Cells*float64(s.lookedUp()), float64(exchanged), s.boardBytes*s.copies
	w.Owned = float64(s.grid.size[0]*s.grid.size[1]) / float64(w.Tiles*s.items()) / w.Cells
	for _, u := range s.units {
		w.Stages = append(w.Stages, u.work)
	}
	s.unroll = w.Unroll()
	time, s.chunk = w.WindowTime(ctx.Target)
	return time
}

// lanes returns how many of a block's words of a field one aligned access can move.
func (s *window) lanes(f *field) int64 {
	word := f.word.Size()
	if !s.aligned(0) || f.cellBytes != word || f.ragged() {
		return 1
	}
	bytes := s.block[0]*word | f.start | f.stride(1) | f.memory.Align | cost.WidestAccess
	return max(bytes&-bytes/word, 1)
}

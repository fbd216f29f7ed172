package stream

import (
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/ir"
)

// slow is the axis that is streamed along. A grid of two dimensions has size 1 on axis 1.
const slow = 2

const (
	// farthest bounds the distance in cells from which a stage may read, and by which staggered arrays may differ.
	farthest = 8
	// widestCell bounds the bytes of a cell, and mostFields the fields of one buffer.
	widestCell, mostFields = 64, 64
)

// A grid is a box of cells whose opposite sides are joined, so that a periodic edge is no edge.
type grid struct {
	size [3]int64
	// Sets of cells are conditions in this space on cell, whose atoms are tagged with their axis.
	space *affine.Space
	cell  [3]affine.Form
	// These remember what never, dense and bounded found.
	empty, isDense map[*affine.Cond]bool
	simpler        map[*affine.Cond]*affine.Cond
}

func newGrid() *grid {
	return &grid{space: affine.NewSpace(), empty: map[*affine.Cond]bool{}, isDense: map[*affine.Cond]bool{}, simpler: map[*affine.Cond]*affine.Cond{}}
}

func (g *grid) extent() ir.Range { return ir.Range{Dims: 3, Global: g.size} }

// deep reports whether the grid has three dimensions.
func (g *grid) deep() bool { return g.size[1] > 1 }

// never reports whether no cell is in all of some sets.
func (g *grid) never(sets ...*affine.Cond) bool {
	all := g.space.And(sets...)
	empty, ok := g.empty[all]
	if ok {
		return empty
	}
	empty, ok = g.neverByBoxes(all)
	if !ok {
		empty = g.space.Possible(all) == omega.No
	}
	g.empty[all] = empty
	return empty
}

// dense reports whether a set has some of the cells in a small block well inside the grid, and off its middle, where
// a point source may be. One that has not is taken to be thin.
func (g *grid) dense(set *affine.Cond) bool {
	if known, ok := g.isDense[set]; ok {
		return known
	}
	for corner := range int64(8) {
		with := map[*affine.Atom]affine.Form{}
		for axis, c := range g.cell {
			if !c.IsConst() {
				with[c.Terms[0].Atom] = affine.Number(g.size[axis]*3/8 + corner>>axis&1)
			}
		}
		g.isDense[set] = g.isDense[set] || g.space.Substitute(with).Cond(set) != affine.False
	}
	return g.isDense[set]
}

// A box is an interval of cells along each axis.
type box = [3]affine.Interval

// box returns one that holds a set.
func (g *grid) box(set *affine.Cond) (b box) {
	for axis, c := range g.cell {
		b[axis] = affine.Interval{Hi: g.size[axis] - 1}
		if !c.IsConst() {
			b[axis] = b[axis].Meet(extent(set, c.Terms[0].Atom))
		}
	}
	return b
}

// inBox returns the set of a box's cells.
func (g *grid) inBox(b box) *affine.Cond {
	return g.space.And(g.space.Inside(g.cell[0], b[0]), g.space.Inside(g.cell[1], b[1]), g.space.Inside(g.cell[slow], b[slow]))
}

// extent returns an interval that holds a coordinate wherever a condition does.
func extent(set *affine.Cond, coordinate *affine.Atom) affine.Interval {
	if set.Relation == affine.Some {
		in := nowhere
		for _, part := range set.Parts {
			in = in.Join(extent(part, coordinate))
		}
		return in
	}
	in := set.Narrow(coordinate)
	for _, part := range set.Parts {
		in = in.Meet(extent(part, coordinate))
	}
	return in
}

// shifted returns a set that holds the cells at some distance from those of another, and along which axes some of them
// may be across the grid's edge.
func (g *grid) shifted(set *affine.Cond, by [3]int64) (cells *affine.Cond, wraps [3]bool) {
	with, inside := map[*affine.Atom]affine.Form{}, affine.True
	for axis, c := range g.cell {
		if by[axis] == 0 {
			continue
		}
		all := affine.Interval{Hi: g.size[axis] - 1}
		wraps[axis] = !g.never(set, g.space.Not(g.space.Inside(c.Plus(by[axis]), all)))
		if !wraps[axis] && !c.IsConst() {
			with[c.Terms[0].Atom], inside = c.Plus(-by[axis]), g.space.And(inside, g.space.Inside(c.Plus(-by[axis]), all))
		}
	}
	if slices.Contains(wraps[:], true) {
		return affine.True, wraps
	}
	return g.space.And(g.space.Substitute(with).Cond(set), inside), wraps
}

// largestSet bounds the description of a set of cells, in bytes.
const largestSet = 1024

// bounded returns a set, or all cells if it has grown hard to describe.
func (g *grid) bounded(set *affine.Cond) *affine.Cond {
	switch {
	case g.simpler[set] != nil:
	case g.never(set):
		g.simpler[set] = affine.False
	case len(new(affine.Walker).Cond(set).Shape()) > largestSet, g.never(g.space.Not(set)):
		g.simpler[set] = affine.True
	default:
		g.simpler[set] = set
	}
	return g.simpler[set]
}

// An array is a buffer as planes of cells, each from the grid's first cell on.
type array struct {
	buffer *ir.Buffer
	memory *ir.Memory
	grid   *grid
	size   [3]int64
	// A cell has some bytes, in words of one type.
	cellBytes int64
	word      ir.Type
	fields    []*field
	// folded is set if it is one line of cells, cut into rows.
	folded bool
	// evidence is the bytes that the launch behind the guess moves.
	evidence int64
}

// stride returns the bytes from a cell to the next along an axis; along axis 3, to the next plane.
func (a *array) stride(axis int) int64 {
	stride := a.cellBytes
	for _, size := range a.size[:axis] {
		stride *= size
	}
	return stride
}

// offset returns where a cell starts within a plane.
func (a *array) offset(cell [3]affine.Form) (at affine.Form) {
	for axis, c := range cell {
		at = at.AddTimes(a.stride(axis), c)
	}
	return at
}

// cellAt returns the cell with some byte of a plane, and which of its bytes that is.
func (a *array) cellAt(s *affine.Space, offset affine.Form) (cell [3]affine.Form, within affine.Form) {
	for axis := slow; axis >= 0; axis-- {
		cell[axis] = s.Div(offset, a.stride(axis))
		offset = offset.AddTimes(-a.stride(axis), cell[axis])
	}
	return cell, offset
}

// fieldAt returns the field with a word at some byte of a plane's cells, or nil.
func (a *array) fieldAt(plane, within int64) *field {
	words := a.cellBytes / a.word.Size()
	if plane < 0 || plane >= int64(len(a.fields))/words || within%a.word.Size() != 0 {
		return nil
	}
	return a.fields[plane*words+within/a.word.Size()]
}

// ragged reports whether the buffer ends within the last row, as a line that was folded may.
func (a *array) ragged() bool { return a.buffer.Size < a.stride(3) }

// whole reports whether each byte of the buffer is a field's.
func (a *array) whole() bool {
	return a.buffer.Size%a.cellBytes == 0 && a.buffer.Size <= int64(len(a.fields))*a.word.Size()/a.cellBytes*a.stride(3)
}

// A field is one word for each cell of an array.
type field struct {
	*array
	start  int64 // the offset of its first word
	number int   // among all the graph's fields
}

// holds returns the condition that a cell of the grid is one of the field's. The buffer may end within its last cell.
func (f *field) holds(s *affine.Space, cell [3]affine.Form) *affine.Cond {
	inside := affine.True
	for axis, c := range cell {
		inside = s.And(inside, s.Less(c, affine.Number(f.size[axis])))
	}
	if f.ragged() {
		return s.And(inside, s.AtMost(f.offset(cell).Plus(f.start+f.word.Size()), affine.Number(f.buffer.Size)))
	}
	return inside
}

// bytes returns about how many a field has in a set of cells: all, or none if that is thin.
func (f *field) bytes(cells *affine.Cond) int64 {
	if !f.grid.dense(cells) {
		return 0
	}
	return f.size[0] * f.size[1] * f.size[slow] * f.word.Size()
}

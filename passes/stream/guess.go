package stream

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/fusec/fusec/internal/abi"
	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/cost"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/internal/pass"
	"github.com/fusec/fusec/ir"
	"github.com/fusec/fusec/ir/access"
)

// OpenCL has no arrays of rows, only offsets, so the grids are guessed from how those move. A launch over
// 64 × 32 that stores at 4*(66*(y+1) + x+1), in a buffer of 4*66*34*3 bytes, suggests cells of 4 bytes, rows of
// 66 cells, and three planes of 34 rows. Each plane is a field. So is each lane, if a cell is a vector or a struct.
//
// A line of cells is folded into rows, and the neighbour of the last in one is then the first in the next.
//
// A guess is only a way to name bytes. All that follows is proved of the offsets themselves, so a wrong one
// costs a fusion and no result.

// arrays holds the guess for each buffer that has one.
type arrays map[*ir.Buffer]*array

// guessArrays takes the word of launches over several dimensions or with neighbours a row away, stores before
// loads and large before small. What only flat launches touch then takes the shape of its company.
func guessArrays(nodes []*ir.Node, ctx *pass.Context) arrays {
	found := arrays{}
	for _, stores := range []bool{true, false} {
		fromStores := maps.Clone(found)
		for _, n := range nodes {
			a := ctx.Analyze(n.Kernel, n.Range)
			neighbours := sync.OnceValue(func() []int64 { return distances(a) })
			for _, x := range a.Accesses() {
				b := abi.BufferOf(n, x.Mem)
				if b == nil || x.Writes() != stores || fromStores[b] != nil {
					continue
				}
				guess := guessArray(b, x, a, n.Range, neighbours)
				if guess != nil && (found[b] == nil || guess.beats(found[b])) {
					found[b] = guess
				}
			}
		}
	}
	found.spreadAll(nodes, ctx)
	for _, n := range nodes {
		if found.foldLine(n, ctx.Analyze(n.Kernel, n.Range)) {
			found.spreadAll(nodes, ctx)
		}
	}
	return found
}

func (found arrays) spreadAll(nodes []*ir.Node, ctx *pass.Context) {
	for grew := len(found) > 0; grew; {
		grew = false
		for _, n := range nodes {
			grew = found.spread(n, ctx.Analyze(n.Kernel, n.Range)) || grew
		}
	}
}

// foldLine gives an array to a buffer in which a flat launch reads near neighbours, and reports whether it did.
func (found arrays) foldLine(n *ir.Node, a *access.Analysis) bool {
	if n.Range.Global[0] != n.Range.Items() || n.Range.Items() < cost.ShortestLine {
		return false
	}
	first := map[*ir.Memory]sample{}
	for _, x := range a.Accesses() {
		b := abi.BufferOf(n, x.Mem)
		if b == nil || found[b] != nil {
			continue
		}
		s := takeSample(x, a)
		other, ok := first[x.Mem]
		if !ok {
			first[x.Mem] = s
			continue
		}
		step, distance := s.steps[0], omega.Abs(offsetAt(x, a, other.ids)-other.offset)
		if step <= 0 || s.steps != other.steps || distance < step || distance > farthest*step || b.Size < cost.ShortestLine*step {
			continue
		}
		guess := &array{buffer: b, memory: x.Mem, cellBytes: step, word: x.Accessed(), size: [3]int64{foldedRow(b.Size / step), 1, 1}, folded: true}
		if guess.withFields() != nil {
			found[b] = guess
			return true
		}
	}
	return false
}

// foldedRow returns the length of the rows for a line of some cells. One that divides it lets its ends be joined.
func foldedRow(cells int64) int64 {
	root := int64(math.Sqrt(float64(cells)))
	for row := root; row < min(4*root, 1<<16); row++ {
		if cells%row == 0 {
			return row
		}
	}
	return omega.RoundUp(root, farthest)
}

func (a *array) beats(other *array) bool {
	return cmp.Or(cmp.Compare(a.evidence, other.evidence), cmp.Compare(other.cellBytes, a.cellBytes)) > 0
}

// A sample is an access in a work-item from the middle of its range, with the steps to its neighbours' offsets.
type sample struct {
	ids, counts, steps [3]int64
	offset             int64
}

func takeSample(x *access.Access, a *access.Analysis) (s sample) {
	for d, id := range a.Global {
		s.counts[d] = 1
		if !id.IsConst() {
			in := x.When.Narrow(id.Terms[0].Atom)
			s.ids[d], s.counts[d] = (in.Lo+in.Hi)/2, in.Hi-in.Lo+1
		}
	}
	s.offset = offsetAt(x, a, s.ids)
	for d, count := range s.counts {
		after := func(by int64) int64 {
			next := s.ids
			next[d] += by
			return offsetAt(x, a, next) - s.offset
		}
		if count > 1 {
			s.steps[d] = after(1)
		}
		// The cells of one colour of a chessboard move on by turns more and less than a row.
		if count > 2 && after(2)%(2*x.Size) == 0 && omega.Abs(after(2)/2-after(1)) <= widestCell {
			s.steps[d] = after(2) / 2
		}
	}
	return s
}

// offsetAt returns an access's offset in one work-item, with all that is unknown as near to 0 as it can be.
func offsetAt(x *access.Access, a *access.Analysis, ids [3]int64) int64 {
	with := map[*affine.Atom]affine.Form{}
	for _, leaf := range new(affine.Walker).Forms(x.Offset).Leaves {
		with[leaf] = affine.Number(min(max(0, leaf.Lo), leaf.Hi))
		if id, ok := leaf.Tag.(access.ID); ok {
			with[leaf] = affine.Number(ids[id.Dim])
		}
	}
	return a.Space.Substitute(with).Form(x.Offset).Const
}

// guessArray returns the array that an access suggests, or nil.
func guessArray(b *ir.Buffer, x *access.Access, a *access.Analysis, r ir.Range, neighbours func() []int64) *array {
	type move struct{ step, count int64 }
	var moves []move
	s := takeSample(x, a)
	for d, step := range s.steps {
		if step != 0 {
			moves = append(moves, move{omega.Abs(step), s.counts[d]})
		}
	}
	slices.SortFunc(moves, func(m, n move) int { return cmp.Compare(m.step, n.step) })
	if len(moves) == 1 {
		flat := moves[0]
		for _, pitch := range pitches(neighbours(), b.Size/flat.step) {
			moves = append(moves, move{pitch * flat.step, flat.count / pitch})
		}
	}
	if len(moves) < 2 {
		return nil
	}
	if stride := x.Offset.Stride(); moves[0].step == 2*stride { // a launch over every other cell
		moves[0] = move{stride, 2 * moves[0].count}
	}
	guess := &array{buffer: b, memory: x.Mem, cellBytes: moves[0].step, word: x.Accessed(), size: [3]int64{1, 1, 1}}
	for i, m := range moves[1:] {
		if m.step%moves[i].step != 0 || m.step == moves[i].step {
			return nil
		}
		guess.size[i] = m.step / moves[i].step
	}
	// As many planes as divide the buffer, and each hold what the launch runs over.
	last := moves[len(moves)-1]
	layers := b.Size / last.step
	planes := max(min(layers/max(last.count, 1), mostFields), 1)
	for planes > 1 && layers%planes != 0 {
		planes--
	}
	if layers == 0 {
		return nil
	}
	guess.size[slow], guess.evidence = layers/planes, r.Items()*guess.cellBytes
	return guess.withFields()
}

// distances returns how many work-items apart the accesses of a flat launch to one memory are, in order.
func distances(a *access.Analysis) (list []int64) {
	first := map[*ir.Memory]sample{}
	for _, x := range a.Accesses() {
		s := takeSample(x, a)
		other, ok := first[x.Mem]
		if !ok {
			first[x.Mem] = s
		} else if step := omega.Abs(s.steps[0]); step != 0 && s.steps == other.steps {
			list = append(list, omega.Abs(offsetAt(x, a, other.ids)-other.offset)/step)
		}
	}
	slices.Sort(list)
	return list
}

// pitches returns the cells in a row, and in a layer if there are any, that such distances suggest.
func pitches(distances []int64, cells int64) (found []int64) {
	row := int64(1)
	for _, distance := range distances {
		if distance <= 2*farthest*row || distance >= cells/(2*farthest) || len(found) == 2 {
			continue
		}
		// A diagonal neighbour is a little more or less than a row away.
		for i := range int64(2*farthest + 1) {
			pitch := (distance/row + (i+1)/2*(1-i%2*2)) * row
			if cells%pitch == 0 {
				found, row = append(found, pitch), pitch
				break
			}
		}
	}
	return found
}

// withFields gives an array its fields. It returns nil if it can have none, or too many.
func (a *array) withFields() *array {
	word, planes := a.word.Size(), a.buffer.Size/a.stride(3)
	if a.folded {
		planes, a.size[slow] = 1, ceil(a.buffer.Size/a.cellBytes, a.size[0])
	}
	if a.buffer.Exposed || a.word.Lanes() > 1 || a.cellBytes > widestCell || a.cellBytes%word != 0 || planes < 1 || planes*a.cellBytes/word > mostFields {
		return nil
	}
	for plane := range planes {
		for within := int64(0); within < a.cellBytes; within += word {
			a.fields = append(a.fields, &field{array: a, start: plane*a.stride(3) + within})
		}
	}
	return a
}

// spread gives the buffers of a flat launch the size of one of them that has an array, and reports whether it gave any.
func (found arrays) spread(n *ir.Node, a *access.Analysis) (grew bool) {
	known := slices.IndexFunc(n.Args, func(arg ir.Arg) bool { return found[arg.Buffer] != nil })
	if known < 0 || n.Range.Global[0] != n.Range.Items() {
		return false
	}
	for _, x := range a.Accesses() {
		b := abi.BufferOf(n, x.Mem)
		if b == nil || found[b] != nil {
			continue
		}
		like := found[n.Args[known].Buffer]
		guess := &array{buffer: b, memory: x.Mem, size: like.size, folded: like.folded, cellBytes: takeSample(x, a).steps[0], word: x.Accessed()}
		if guess.cellBytes > 0 && guess.cellBytes <= min(widestCell, b.Size) && guess.withFields() != nil {
			found[b], grew = guess, true
		}
	}
	return grew
}

// place puts arrays of about one size on one grid, as staggered ones are, and numbers their fields. It
// forgets those whose fields would be too many.
func (found arrays) place(buffers []*ir.Buffer, ctx *pass.Context) (fields []*field) {
	var grids []*grid
	for _, b := range buffers {
		a := found[b]
		if a == nil || len(fields)+len(a.fields) > fieldLimit || slices.Max(a.size[:]) >= 1<<30 {
			delete(found, b)
			continue
		}
		i := slices.IndexFunc(grids, func(g *grid) bool { return near(g.size, a.size) })
		if i < 0 {
			i, grids = len(grids), append(grids, newGrid())
		}
		a.grid = grids[i]
		for axis, size := range a.size {
			a.grid.size[axis] = max(a.grid.size[axis], size)
		}
		for _, f := range a.fields {
			f.number, fields = len(fields), append(fields, f)
		}
	}
	for _, g := range grids {
		g.space.Account = ctx.Budget.Open("a grid", len(fields))
		for axis, size := range g.size {
			g.cell[axis] = g.space.New(affine.Variable, affine.Interval{Hi: size - 1}, axis)
		}
	}
	return fields
}

// near reports whether two sizes differ by no more than a border, and not as the levels of a hierarchy do.
func near(a, b [3]int64) bool {
	for axis := range a {
		if gap := omega.Abs(a[axis] - b[axis]); gap > min(farthest, min(a[axis], b[axis])/2-1) && gap > 0 {
			return false
		}
	}
	return true
}

package ssa

import "github.com/fusec/fusec/ir"

// A Border is the points of a box that are not in a hole. They are numbered slab by slab, those of dimension 2 first.
type Border struct{ slabs []slab }

type slab struct{ start, size [3]int64 }

func (s slab) points() int64 { return s.size[0] * s.size[1] * s.size[2] }

// NewBorder returns that of a box of some size, around a hole with a start and a size of its own.
func NewBorder(size, holeStart, holeSize [3]int64) (border Border) {
	rest := slab{size: size}
	for d := 2; d >= 0; d-- {
		low, high, end := rest, rest, holeStart[d]+holeSize[d]
		low.size[d] = holeStart[d]
		high.start[d], high.size[d] = end, size[d]-end
		for _, s := range []slab{low, high} {
			if s.points() > 0 {
				border.slabs = append(border.slabs, s)
			}
		}
		rest.start[d], rest.size[d] = holeStart[d], holeSize[d]
	}
	return border
}

// Points returns how many there are.
func (border Border) Points() (count int64) {
	for _, s := range border.slabs {
		count += s.points()
	}
	return count
}

// Point returns the coordinates of the index-th.
func (border Border) Point(b *Builder, index *ir.Value) (point [3]*ir.Value) {
	var count int64
	for i, s := range border.slabs {
		here := Shifted(b, Unflatten(b, b.With(ir.OpSub, index, count), s.size), s.start)
		for d := 0; i > 0 && d < 3; d++ {
			here[d] = b.Select(b.Below(index, count), point[d], here[d])
		}
		point, count = here, count+s.points()
	}
	return point
}

// Shifted returns a point that is some way from another.
func Shifted(b *Builder, point [3]*ir.Value, by [3]int64) [3]*ir.Value {
	for d := range point {
		point[d] = b.With(ir.OpAdd, point[d], by[d])
	}
	return point
}

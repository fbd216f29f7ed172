package stream

import (
	"math/rand/v2"
	"testing"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
)

func TestBoxesAgreeWithTheSolver(t *testing.T) {
	r, answers := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
	g := &grid{size: [3]int64{9, 5, 7}, space: affine.NewSpace()}
	for axis, size := range g.size {
		g.cell[axis] = g.space.New(affine.Variable, affine.Interval{Hi: size - 1}, axis)
	}
	var draw func(depth int) *affine.Cond
	draw = func(depth int) *affine.Cond {
		switch {
		case depth == 0:
			axis := r.IntN(3)
			return g.space.AtLeastZero(g.cell[axis].Plus(-r.Int64N(g.size[axis])).Times(r.Int64N(7) - 3).Plus(r.Int64N(3) - 1))
		case r.IntN(3) == 0:
			return g.space.Or(draw(depth-1), g.space.Not(draw(depth-1)))
		}
		return g.space.And(draw(depth-1), draw(depth-1))
	}
	for range 3000 {
		set := draw(3)
		empty, ok := g.neverByBoxes(set)
		if want := g.space.Possible(set) == omega.No; !ok || empty != want {
			t.Fatalf("%v: decided %v, empty %v; the solver says %v", set, ok, empty, want)
		}
		answers[empty]++
	}
	if min(answers[true], answers[false]) < 300 {
		t.Errorf("the sets are one-sided: %v", answers)
	}
	if _, ok := g.neverByBoxes(g.space.Less(g.cell[0], g.cell[1])); ok {
		t.Error("a diagonal was taken for boxes")
	}
}

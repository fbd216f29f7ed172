package affine

import (
	"math/rand/v2"
	"testing"
)

// valueAt returns a symbolic form at a value of its one symbol.
func valueAt(s *Space, f, symbol Form, n int64) int64 {
	return s.Substitute(map[*Atom]Form{symbol.Terms[0].Atom: Number(n)}).Form(f).Const
}

// A ceiling is compared with every point of a small box.
func TestCeilingHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		s := NewSpace()
		x, y, n := s.New(Variable, Interval{0, 7}, nil), s.New(Variable, Interval{-2, 5}, nil), s.Symbol(0, Interval{1, 12})
		linear := func() Form {
			return x.Times(random.Int64N(9)-4).AddTimes(random.Int64N(9)-4, y).AddTimes(random.Int64N(5)-2, n).Plus(random.Int64N(21) - 10)
		}
		form := func() Form {
			return []Form{linear(), linear().Add(s.Div(linear(), 3)), s.Min(linear(), linear()), linear().Add(s.Div(n.Plus(3), 4))}[random.IntN(4)]
		}
		f, when := form(), s.And(s.AtLeastZero(form()), s.Or(s.AtLeastZero(form()), s.AtLeastZero(form())))
		wrong := s.And(when, s.Not(s.Under(f, s.Ceiling(f, when))))
		for point := range int64(8 * 8 * 12) {
			at := map[*Atom]Form{x.Terms[0].Atom: Number(point % 8), y.Terms[0].Atom: Number(point/8%8 - 2), n.Terms[0].Atom: Number(point/64 + 1)}
			if s.Substitute(at).Cond(wrong) != False {
				t.Fatalf("the form is above its ceiling at point %d", point)
			}
		}
	}
}

func TestCeilingIsReached(t *testing.T) {
	s := NewSpace()
	item, group, n := s.New(Variable, Interval{0, 255}, nil), s.New(Variable, Interval{0, 15}, nil), s.Symbol(0, Interval{1, 4096})
	id := item.AddTimes(256, group)
	for _, c := range []struct {
		f    Form
		when *Cond
		want int64
	}{
		{id.Times(4), s.Less(id, n), 4 * 999},
		{group, s.Less(id, n), 3},
		{id, s.Less(group, s.Div(n.Plus(255), 256)), 1023},
	} {
		found := s.Ceiling(c.f, c.when)
		if len(found) != 1 || len(found[0]) != 1 || valueAt(s, found[0][0], n, 1000) != c.want {
			t.Errorf("got %v, want %d at 1000", found, c.want)
		}
	}
}

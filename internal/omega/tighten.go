package omega

import (
	"math/bits"
	"slices"
)

// Rows are looked up by their direction: all but the constant. x + 2y >= 3 and x + 2y >= 5 have one direction,
// and only the second is kept; -x - 2y >= -5 has the opposite one, and with the second makes x + 2y = 5.

type slot struct {
	hash uint64
	row  Row
}

// direction returns a hash that is linear in the coefficients, so that of the opposite direction is its negative.
func direction(r Row) (hash uint64) {
	for _, c := range r[1:] {
		hash = (hash + uint64(c)) * 0x9e3779b97f4a7c15
	}
	return hash
}

// clear empties the table, and leaves room for some rows.
func (s *solver) clear(rows int) {
	size := 2 << bits.Len(uint(rows))
	s.slots = slices.Grow(s.slots[:0], size)[:size]
	clear(s.slots)
	s.charge(rows)
}

// find returns the slot of the row whose direction is sign times that of r, or else an empty one.
func (s *solver) find(r Row, sign int64) *slot {
	hash := direction(r) * uint64(sign)
	same := func(a, b int64) bool { return a == sign*b }
	for i := hash >> 40; ; i++ {
		at := &s.slots[i&uint64(len(s.slots)-1)]
		if at.row == nil || at.hash == hash && slices.EqualFunc(at.row[1:], r[1:], same) {
			return at
		}
	}
}

// tighten keeps the strongest of parallel inequalities, and turns opposite ones that touch into
// equalities. It reports false if two contradict each other.
func (s *solver) tighten(rows []Row) (zero, positive []Row, ok bool) {
	s.clear(len(rows))
	positive = rows[:0]
	for _, r := range rows {
		if factor, _ := reduce(r); factor == 0 {
			if r[0] < 0 {
				return nil, nil, false
			}
		} else if twin := s.find(r, 1); twin.row != nil {
			twin.row[0] = min(twin.row[0], r[0])
		} else {
			*twin = slot{direction(r), r}
			positive = append(positive, r)
		}
	}
	for _, r := range positive {
		switch opposite := s.find(r, -1).row; {
		case opposite == nil || r[0] > -opposite[0]:
		case r[0] < -opposite[0]:
			return nil, nil, false
		default:
			zero = append(zero, slices.Clone(r))
		}
	}
	return zero, positive, true
}

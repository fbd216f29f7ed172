// Package omega decides whether linear constraints have a solution in integers, by Pugh's Omega test:
// equalities are solved exactly, and variables are then eliminated from the inequalities in pairs of
// bounds, with the real shadow to refute and the dark shadow to confirm.
package omega

import (
	"math"
	"math/bits"
	"slices"
)

// A Row is a constant followed by one coefficient for each variable. Missing coefficients are zero.
type Row []int64

// An Answer says whether there is a solution.
type Answer uint8

// Maybe is the answer when the numbers or the work grow too large.
const (
	No Answer = iota
	Maybe
	Yes
)

const (
	workLimit     = 20000 // rows made
	splinterLimit = 24    // cases tried between the two shadows
)

// Solve reports whether some integers make each row of zero equal to 0, and each of positive at least 0.
func Solve(zero, positive []Row) Answer {
	answer, _ := SolveWithin(zero, positive, math.MaxInt64)
	return answer
}

// SolveWithin is Solve, but gives up after about a number of steps. It also returns the steps that it took.
func SolveWithin(zero, positive []Row, steps int64) (Answer, int64) {
	s := &solver{work: workLimit, steps: steps}
	for _, r := range slices.Concat(zero, positive) {
		s.width = max(s.width, len(r))
	}
	answer := s.solve(s.copy(zero), s.copy(positive))
	if s.overflow {
		answer = Maybe
	}
	return answer, steps - s.steps
}

type solver struct {
	width    int
	work     int
	steps    int64
	overflow bool
	// slots is the hash table of tighten, kept between its calls.
	slots []slot
}

func (s *solver) spent() bool { return s.work <= 0 || s.steps <= 0 }

// charge counts the steps of going over some rows once.
func (s *solver) charge(rows int) {
	const overhead = 4
	s.steps -= int64(rows) * int64(s.width+overhead)
}

func (s *solver) copy(rows []Row) []Row {
	out, cells := make([]Row, len(rows)), make(Row, len(rows)*s.width)
	for i, r := range rows {
		out[i] = cells[i*s.width : (i+1)*s.width]
		copy(out[i], r)
	}
	s.work -= len(rows)
	return out
}

// Mul returns a*b, and whether its magnitude is below 2^62, which leaves room to add two such.
func Mul(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(Abs(a)), uint64(Abs(b)))
	return a * b, high == 0 && low < 1<<62
}

// Abs returns the magnitude of n.
func Abs(n int64) int64 { return max(n, -n) }

// GCD returns the greatest common divisor of a and b, which is never negative.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return Abs(a)
}

// Floor returns a/b rounded down, for a positive b.
func Floor(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// sum returns a*x + b*y.
func (s *solver) sum(a, x, b, y int64) int64 {
	p, ok := Mul(a, x)
	q, alsoOK := Mul(b, y)
	if !ok || !alsoOK {
		s.overflow = true
		return 0
	}
	return p + q
}

// reduce divides a row by the common factor of its coefficients, rounding the constant down. It returns
// that factor, 0 if there are no coefficients, and whether it divided the constant too.
func reduce(r Row) (factor int64, exact bool) {
	for _, c := range r[1:] {
		factor = GCD(factor, c)
		if factor == 1 {
			return 1, true
		}
	}
	if factor == 0 {
		return 0, r[0] == 0
	}
	exact = r[0]%factor == 0
	for i, c := range r {
		r[i] = Floor(c, factor)
	}
	return factor, exact
}

// solve owns its rows.
func (s *solver) solve(zero, positive []Row) Answer {
	for !s.spent() && !s.overflow {
		var ok bool
		if !s.substitute(zero, positive) {
			return No
		}
		zero, positive, ok = s.tighten(positive)
		if !ok {
			return No
		}
		if len(zero) > 0 {
			continue
		}
		if len(positive) == 0 {
			return Yes
		}
		v, exact := s.choose(positive)
		if !exact {
			return s.split(positive, v)
		}
		positive = s.shadow(positive, v, false)
	}
	return Maybe
}

// substitute removes one variable for each equality, and reports false if one has no solution.
func (s *solver) substitute(zero, positive []Row) bool {
	for i, e := range zero {
		rows := slices.Concat(zero[i+1:], positive)
		s.charge(len(rows))
		for !s.overflow {
			factor, exact := reduce(e)
			if !exact {
				return false
			}
			if factor == 0 {
				break
			}
			v := 0
			for j := 1; j < len(e); j++ {
				if e[j] != 0 && (v == 0 || Abs(e[j]) < Abs(e[v])) {
					v = j
				}
			}
			if Abs(e[v]) == 1 {
				for _, r := range rows {
					for j, times := 0, -r[v]*e[v]; times != 0 && j < len(r); j++ {
						r[j] = s.sum(1, r[j], times, e[j])
					}
				}
				break
			}
			// Euclid's step: a change of variable that leaves e's other coefficients below the v-th.
			s.charge(len(rows))
			for j := 1; j < len(e); j++ {
				if q := e[j] / e[v]; j != v && q != 0 {
					e[j] -= q * e[v]
					for _, r := range rows {
						r[j] = s.sum(1, r[j], -q, r[v])
					}
				}
			}
		}
	}
	return true
}

// choose picks the variable to eliminate: one whose shadow is exact if there is one, making fewest rows.
func (s *solver) choose(rows []Row) (best int, exact bool) {
	least := int64(math.MaxInt64)
	for v := 1; v < s.width; v++ {
		var lowers, uppers, steepLower, steepUpper int64
		for _, r := range rows {
			if c := r[v]; c > 0 {
				lowers, steepLower = lowers+1, max(steepLower, c)
			} else if c < 0 {
				uppers, steepUpper = uppers+1, max(steepUpper, -c)
			}
		}
		steep := min(steepLower, steepUpper)
		cost := lowers*uppers - lowers - uppers
		if steep > 1 {
			cost += 1<<20 + int64(bits.Len64(uint64(steep)))<<10
		}
		if lowers+uppers > 0 && cost < least {
			best, exact, least = v, steep <= 1, cost
		}
	}
	return best, exact
}

// shadow eliminates v. Every solution lies in the real shadow; every point of the dark one has a solution.
func (s *solver) shadow(rows []Row, v int, dark bool) (out []Row) {
	var cells Row
	add := func() Row {
		if len(cells) < s.width {
			cells = make(Row, len(rows)*s.width)
		}
		out, cells = append(out, cells[:s.width:s.width]), cells[s.width:]
		return out[len(out)-1]
	}
	out = make([]Row, 0, len(rows))
	for _, lower := range rows {
		if lower[v] == 0 {
			copy(add(), lower)
		}
		for i := 0; lower[v] > 0 && i < len(rows) && !s.spent(); i++ {
			upper := rows[i]
			if upper[v] >= 0 {
				continue
			}
			a, b, r := -upper[v], lower[v], add()
			for j := range r {
				r[j] = s.sum(a, lower[j], b, upper[j])
			}
			if dark {
				r[0] = s.sum(1, r[0], 1-a, b-1)
			}
			s.work--
			s.charge(1)
		}
	}
	return out
}

// split decides rows from which v cannot be eliminated exactly.
func (s *solver) split(rows []Row, v int) Answer {
	if s.solve(nil, s.shadow(rows, v, false)) == No {
		return No
	}
	if s.overflow || s.spent() {
		return Maybe
	}
	answer := s.solve(nil, s.shadow(rows, v, true))
	if answer == Yes {
		return Yes
	}
	if s.spent() {
		return Maybe
	}
	// Any other solution lies on one of a few planes close to a lower bound of v.
	var steepest int64
	for _, r := range rows {
		steepest = max(steepest, -r[v])
	}
	var planes []Row
	for _, r := range rows {
		if r[v] <= 0 {
			continue
		}
		last := Floor(s.sum(steepest, r[v]-1, -1, r[v]), steepest)
		if last+int64(len(planes)) >= splinterLimit {
			return s.enumerate(rows)
		}
		for i := range last + 1 {
			planes = append(planes, append(Row{r[0] - i}, r[1:]...))
		}
	}
	return max(answer, s.cases(rows, planes))
}

// enumerate tries each value of a linear form that the rows hold in a narrow band, if there is one.
func (s *solver) enumerate(rows []Row) Answer {
	var band Row
	width := int64(splinterLimit)
	s.clear(len(rows))
	for _, r := range rows {
		*s.find(r, 1) = slot{direction(r), r}
	}
	for _, r := range rows {
		q := s.find(r, -1).row
		if q != nil && r[0]+q[0] < width && r[0]+q[0] >= 0 {
			band, width = r, r[0]+q[0]
		}
	}
	if band == nil {
		return Maybe
	}
	var planes []Row
	for i := range width + 1 {
		planes = append(planes, append(Row{band[0] - i}, band[1:]...))
	}
	return s.cases(rows, planes)
}

func (s *solver) cases(rows, planes []Row) Answer {
	answer := No
	for _, plane := range planes {
		if s.spent() {
			return Maybe
		}
		answer = max(answer, s.solve([]Row{plane}, s.copy(rows)))
		if answer == Yes {
			break
		}
	}
	return answer
}

// RoundUp returns the least multiple of a positive number that is at least n.
func RoundUp(n, multiple int64) int64 { return (n + multiple - 1) / multiple * multiple }

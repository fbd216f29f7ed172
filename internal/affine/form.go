// Package affine is the index algebra of the access analysis: integer linear forms over bounded atoms,
// conditions on them, and a test of whether a condition can hold. Numbers here never wrap.
package affine

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/fusec/fusec/internal/omega"
)

// Inf stands for no bound. Every finite number is smaller in magnitude.
const Inf = int64(1) << 62

// A Form is a constant plus a multiple of each of some atoms. Forms are never changed once made.
type Form struct {
	Const int64
	Terms []Term // in the order in which their atoms were made
}

// A Term is a nonzero multiple of an atom.
type Term struct {
	Times int64
	Atom  *Atom
}

// overflowed is the result of arithmetic whose numbers grew too large. It spreads as NaN does.
var overflowed = Form{Const: math.MinInt64}

// Number returns the form that is always n.
func Number(n int64) Form {
	if n <= -Inf || n >= Inf {
		return overflowed
	}
	return Form{Const: n}
}

// Valid reports whether no step in making f overflowed.
func (f Form) Valid() bool { return f.Const != overflowed.Const }

// IsConst reports whether f is always f.Const.
func (f Form) IsConst() bool { return len(f.Terms) == 0 && f.Valid() }

// Plus returns f + n.
func (f Form) Plus(n int64) Form {
	if !f.Valid() || !Number(n).Valid() || !Number(f.Const+n).Valid() {
		return overflowed
	}
	return Form{f.Const + n, f.Terms}
}

// Add returns f + g.
func (f Form) Add(g Form) Form { return f.AddTimes(1, g) }

// Sub returns f - g.
func (f Form) Sub(g Form) Form { return f.AddTimes(-1, g) }

// Times returns n * f.
func (f Form) Times(n int64) Form { return Form{}.AddTimes(n, f) }

// AddTimes returns f + n*g.
func (f Form) AddTimes(n int64, g Form) Form {
	ok := f.Valid() && g.Valid()
	sum := func(x, y int64) int64 {
		product, fits := omega.Mul(n, y)
		ok = ok && fits && Number(x+product).Valid()
		return x + product
	}
	out, rest := Form{sum(f.Const, g.Const), make([]Term, 0, len(f.Terms)+len(g.Terms))}, f.Terms
	for _, t := range g.Terms {
		for len(rest) > 0 && rest[0].Atom.id < t.Atom.id {
			out.Terms, rest = append(out.Terms, rest[0]), rest[1:]
		}
		var have int64
		if len(rest) > 0 && rest[0].Atom == t.Atom {
			have, rest = rest[0].Times, rest[1:]
		}
		t.Times = sum(have, t.Times)
		if t.Times != 0 {
			out.Terms = append(out.Terms, t)
		}
	}
	if !ok {
		return overflowed
	}
	out.Terms = append(out.Terms, rest...)
	return out
}

// Equal reports whether f and g are the same valid form.
func (f Form) Equal(g Form) bool { return f.Const == g.Const && f.Parallel(g) }

// Parallel reports whether f and g differ by a constant.
func (f Form) Parallel(g Form) bool { return f.Valid() && g.Valid() && slices.Equal(f.Terms, g.Terms) }

// Coefficient returns the multiple of a in f.
func (f Form) Coefficient(a *Atom) int64 {
	for _, t := range f.Terms {
		if t.Atom == a {
			return t.Times
		}
	}
	return 0
}

// Only returns the sum of the terms for which keep is true, without the constant.
func (f Form) Only(keep func(Term) bool) Form {
	return Form{Terms: slices.DeleteFunc(slices.Clone(f.Terms), func(t Term) bool { return !keep(t) })}
}

// Stride returns the greatest common divisor of the coefficients, which is 0 for a constant.
func (f Form) Stride() (g int64) {
	for _, t := range f.Terms {
		g = omega.GCD(g, t.Times)
	}
	return g
}

// Known reports whether f depends on no Unknown atom.
func (f Form) Known() bool {
	return f.Valid() && !slices.ContainsFunc(f.Terms, func(t Term) bool { return t.Atom.unknown })
}

// Depth returns how deeply the atoms of f nest.
func (f Form) Depth() (depth int) {
	for _, t := range f.Terms {
		depth = max(depth, t.Atom.depth)
	}
	return depth
}

// Key returns a string that is equal for equal forms of one Space.
func (f Form) Key() string {
	key := binary.AppendVarint(make([]byte, 0, 32), f.Const)
	key = binary.AppendVarint(key, int64(len(f.Terms)))
	for _, t := range f.Terms {
		key = binary.AppendVarint(binary.AppendVarint(key, t.Times), int64(t.Atom.id))
	}
	return string(key)
}

// An Interval holds the integers from Lo to Hi, both included. Either may be infinite.
type Interval struct{ Lo, Hi int64 }

// Everything is the interval without bounds.
var Everything = Interval{-Inf, Inf}

// Within reports whether j holds all of i.
func (i Interval) Within(j Interval) bool { return i.Lo >= j.Lo && i.Hi <= j.Hi }

// Finite reports whether i has both bounds.
func (i Interval) Finite() bool { return i.Lo > -Inf && i.Hi < Inf }

// Meet returns the intersection of i and j.
func (i Interval) Meet(j Interval) Interval { return Interval{max(i.Lo, j.Lo), min(i.Hi, j.Hi)} }

// Join returns the least interval that holds i and j.
func (i Interval) Join(j Interval) Interval { return Interval{min(i.Lo, j.Lo), max(i.Hi, j.Hi)} }

// Times returns the bounds of x*y, for x in i and y in j, unless they are too large.
func (i Interval) Times(j Interval) (in Interval, ok bool) {
	in = Interval{Inf, -Inf}
	for _, pair := range [][2]int64{{i.Lo, j.Lo}, {i.Lo, j.Hi}, {i.Hi, j.Lo}, {i.Hi, j.Hi}} {
		corner, fits := omega.Mul(pair[0], pair[1])
		if !fits {
			return Everything, false
		}
		in = in.Join(Interval{corner, corner})
	}
	return in, true
}

// addTimes returns the bounds of x + n*y, for x in i and y in j.
func (i Interval) addTimes(n int64, j Interval) Interval {
	if n < 0 {
		j.Lo, j.Hi = j.Hi, j.Lo
	}
	end := func(x, y, open int64) int64 {
		product, ok := omega.Mul(n, y)
		if !ok || x == open || !Number(x+product).Valid() {
			return open
		}
		return x + product
	}
	return Interval{end(i.Lo, j.Lo, -Inf), end(i.Hi, j.Hi, Inf)}
}

// Bounds returns an interval that holds every value of f.
func (f Form) Bounds() Interval {
	if !f.Valid() {
		return Everything
	}
	plain := Interval{f.Const, f.Const}
	for _, t := range f.Terms {
		plain = plain.addTimes(t.Times, t.Atom.Interval)
	}
	// A remainder is written n - d*(n/d), whose terms cancel; so bound it as a whole.
	for _, t := range slices.Backward(f.Terms) {
		if n, d, ok := f.dividendOf(t); ok {
			rest := f.AddTimes(-t.Times, t.Atom.Form()).AddTimes(t.Times/d, n)
			step := omega.GCD(n.Stride(), d)
			least := n.Const - omega.Floor(n.Const, step)*step
			return plain.Meet(rest.Bounds().addTimes(-t.Times/d, Interval{least, d - step + least}))
		}
	}
	return plain
}

// dividendOf finds whether t is a multiple of d*(n/d), where n has an atom of f.
func (f Form) dividendOf(t Term) (n Form, d int64, ok bool) {
	q := t.Atom
	if q.Kind != Quotient {
		return n, 0, false
	}
	shared := func(u Term) bool { return f.Coefficient(u.Atom) != 0 }
	if t.Times%q.Divisor == 0 && slices.ContainsFunc(q.Of.Terms, shared) {
		return q.Of, q.Divisor, true
	}
	for _, u := range f.Terms {
		if p := u.Atom; p != q && p.Kind == Quotient && q.Divisor%p.Divisor == 0 && p.Of.Equal(q.Of) &&
			t.Times%(q.Divisor/p.Divisor) == 0 {
			return p.Form(), q.Divisor / p.Divisor, true
		}
	}
	return n, 0, false
}

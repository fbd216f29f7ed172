package affine

import (
	"slices"

	"github.com/fusec/fusec/internal/omega"
)

// How large a form gets, for given Symbols, is found by eliminating every other atom (Fourier-Motzkin). For 256*group + item,
// with item below 256, under the condition group < (n + 255)/256:
//
//	top <= 256*group + item
//	top <= 256*group + 255                  item is gone
//	top <= 256*((n + 255)/256) - 1          and group
//
// Each step only adds inequalities that follow, or forgets some, so the bound holds though it may not be reached.

// Symbolic reports whether f is made of Symbols and their quotients alone, as a constant is.
func (f Form) Symbolic() bool {
	return f.Valid() && !slices.ContainsFunc(f.Terms, func(t Term) bool { return !t.Atom.symbolic() })
}

func (a *Atom) symbolic() bool { return a.Kind == Symbol || a.Kind == Quotient && a.Of.Symbolic() }

// HasSymbol reports whether the walk has met a Symbol.
func (w *Walker) HasSymbol() bool {
	return slices.ContainsFunc(w.Leaves, func(a *Atom) bool { return a.Kind == Symbol })
}

// A Ceiling is the greatest of some numbers, each the least of some symbolic forms. With no numbers it bounds what never
// happens, and a number with no forms is infinite.
type Ceiling [][]Form

// Finite reports whether the ceiling bounds anything.
func (c Ceiling) Finite() bool {
	return !slices.ContainsFunc(c, func(least []Form) bool { return len(least) == 0 })
}

// Highest returns a number that the ceiling is never above.
func (c Ceiling) Highest() int64 {
	highest := -Inf
	for _, least := range c {
		each := Inf
		for _, f := range least {
			each = min(each, f.Bounds().Hi)
		}
		highest = max(highest, each)
	}
	return highest
}

// Fixed returns the greatest of the numbers that no Symbol changes, or -Inf.
func (c Ceiling) Fixed() int64 {
	varies := func(least []Form) bool {
		return slices.ContainsFunc(least, func(f Form) bool { return len(f.Terms) > 0 })
	}
	return slices.DeleteFunc(slices.Clone(c), varies).Highest()
}

// Ceiling maps a ceiling.
func (m *Mapper) Ceiling(c Ceiling) Ceiling {
	out := make(Ceiling, len(c))
	for i, least := range c {
		for _, f := range least {
			out[i] = append(out[i], m.Form(f))
		}
	}
	return out
}

// Under returns the condition that f is at most a ceiling.
func (s *Space) Under(f Form, c Ceiling) *Cond {
	some := False
	for _, least := range c {
		all := True
		for _, bound := range least {
			all = s.And(all, s.AtMost(f, bound))
		}
		some = s.Or(some, all)
	}
	return some
}

// Higher returns the greater of two ceilings, without the numbers that never decide.
func (s *Space) Higher(c, d Ceiling) Ceiling {
	c = slices.Clone(c)
	for _, least := range d {
		if !slices.ContainsFunc(c, func(other []Form) bool { return s.leastAtMost(least, other) }) {
			c = append(slices.DeleteFunc(c, func(other []Form) bool { return s.leastAtMost(other, least) }), least)
		}
	}
	return c
}

// leastAtMost reports whether the least of some forms is never above the least of others.
func (s *Space) leastAtMost(these, those []Form) bool {
	return !slices.ContainsFunc(those, func(g Form) bool {
		return !slices.ContainsFunc(these, func(f Form) bool { return s.Possible(s.Less(g, f)) == omega.No })
	})
}

// The limits past which a projection forgets: alternatives within each other, inequalities, and bounds on one number.
const (
	deepestCase = 4
	mostRows    = 256
	mostBounds  = 3
)

// Ceiling returns a bound on f wherever a condition holds.
func (s *Space) Ceiling(f Form, when *Cond) Ceiling {
	if !f.Valid() {
		return Ceiling{nil}
	}
	// Counted in its own steps, the form is rounded down to one that it can take.
	step := max(f.Stride(), 1)
	steps, _ := f.Plus(-f.Const).split(step)
	top := s.New(Variable, Everything, nil)
	p := projection{space: s, top: top.Terms[0].Atom, atoms: []*Atom{top.Terms[0].Atom}}
	p.require(steps.Sub(top))
	c := p.given(when, 0)
	for _, least := range c {
		for i := range least {
			least[i] = least[i].Times(step).Plus(f.Const)
		}
	}
	return c
}

// A projection is a conjunction being built. As a system, it is passed by value.
type projection struct {
	space   *Space
	top     *Atom
	atoms   []*Atom
	rows    []Form // each is at least 0
	pending []*Cond
}

func (p projection) given(c *Cond, depth int) (found Ceiling) {
	p.assume(c)
	if len(p.pending) == 0 || depth == deepestCase || len(p.pending[0].Parts) > deepestCase {
		return p.solve()
	}
	alternatives := p.pending[0].Parts
	p.pending = p.pending[1:]
	for _, alternative := range alternatives {
		found = p.space.Higher(found, p.given(alternative, depth+1))
	}
	return found
}

func (p *projection) assume(c *Cond) {
	switch c.Relation {
	case NonNegative:
		p.require(c.Form)
	case All:
		for _, part := range c.Parts {
			p.assume(part)
		}
	case Some:
		p.pending = append(p.pending, c)
	}
}

func (p *projection) require(f Form) {
	if !f.Valid() {
		return
	}
	p.rows = append(p.rows, f)
	for _, t := range f.Terms {
		if !t.Atom.symbolic() && !slices.Contains(p.atoms, t.Atom) {
			p.define(t.Atom)
		}
	}
}

func (p *projection) define(a *Atom) {
	s, f := p.space, a.Form()
	p.atoms = append(p.atoms, a)
	p.require(f.Sub(Number(a.Lo)))
	p.require(Number(a.Hi).Sub(f))
	switch a.Kind {
	case Quotient:
		remainder := a.Of.AddTimes(-a.Divisor, f)
		p.require(remainder)
		p.require(Number(a.Divisor - 1).Sub(remainder))
	case Choice:
		p.assume(s.Or(s.And(a.If, s.Equal(f, a.Of)), s.And(s.Not(a.If), s.Equal(f, a.Else))))
	}
}

// solve returns the ceiling of the rows, which has one number, or none if they cannot hold.
func (p projection) solve() Ceiling {
	s, rows, left := p.space, p.rows, slices.Clone(p.atoms[1:])
	for len(left) > 0 {
		cheapest := slices.MinFunc(left, func(a, b *Atom) int { return pairs(rows, a) - pairs(rows, b) })
		rows, left = eliminate(rows, cheapest), slices.DeleteFunc(left, func(a *Atom) bool { return a == cheapest })
	}
	var least []Form
	for _, row := range rows {
		times := -row.Coefficient(p.top)
		if times == 0 && row.Bounds().Hi < 0 {
			return nil
		}
		if times <= 0 {
			continue
		}
		bound := []Form{s.Div(row.AddTimes(times, p.top.Form()), times)}
		if bound[0].Bounds().Finite() && !s.leastAtMost(least, bound) {
			least = append(slices.DeleteFunc(least, func(f Form) bool { return s.leastAtMost(bound, []Form{f}) }), bound...)
		}
	}
	return Ceiling{least[:min(len(least), mostBounds)]}
}

// pairs returns how many rows the elimination of an atom makes.
func pairs(rows []Form, a *Atom) int {
	var below, above int
	for _, row := range rows {
		if times := row.Coefficient(a); times > 0 {
			below++
		} else if times < 0 {
			above++
		}
	}
	return below * above
}

// eliminate returns rows that follow from the given ones, and do not name an atom.
func eliminate(rows []Form, a *Atom) (out []Form) {
	add := func(f Form) {
		if !f.Valid() {
			return
		}
		f, _ = f.split(max(f.Stride(), 1))
		if i := slices.IndexFunc(out, f.Parallel); i >= 0 {
			out[i].Const = min(out[i].Const, f.Const)
		} else if len(out) < mostRows {
			out = append(out, f)
		}
	}
	for _, row := range rows {
		if row.Coefficient(a) == 0 {
			add(row)
		}
	}
	for _, low := range rows {
		for _, high := range rows {
			if up, down := low.Coefficient(a), -high.Coefficient(a); up > 0 && down > 0 {
				common := omega.GCD(up, down)
				add(low.Times(down/common).AddTimes(up/common, high))
			}
		}
	}
	return out
}

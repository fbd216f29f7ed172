package affine

import (
	"slices"

	"github.com/fusec/fusec/internal/budget"
	"github.com/fusec/fusec/internal/omega"
)

// caseLimit bounds the systems that one question may solve.
const caseLimit = 400

// Possible reports whether c holds for some values of its atoms. An answer that rests on an Unknown
// taking some value is Maybe. Alternatives are tried in order, so put first those likely to refute c.
func (s *Space) Possible(c *Cond) omega.Answer {
	if c == False {
		return omega.No
	}
	left := s.Account.Left()
	q := &search{space: s, fuel: caseLimit, steps: left}
	answer := q.try(system{}, c)
	s.Account.Spend(left - q.steps)
	if answer == omega.Maybe && q.steps <= 0 && left < budget.QuestionSteps {
		s.Account.Deny()
	}
	return answer
}

// caseSteps is what setting up a system costs, in the solver's steps.
const caseSteps = 400

type search struct {
	space *Space
	fuel  int
	steps int64
}

// A system is a conjunction being built, with the alternatives that it has yet to choose among.
// It is passed by value, and each branch appends to slices that its parent no longer reads past.
type system struct {
	atoms   []*Atom
	rows    []omega.Row
	pending []*Cond
	unknown bool
}

func (q *search) try(sys system, c *Cond) omega.Answer {
	q.fuel--
	if q.fuel < 0 || q.steps <= 0 {
		return omega.Maybe
	}
	q.assume(&sys, c)
	answer, steps := omega.SolveWithin(nil, sys.rows, q.steps)
	q.steps -= steps + caseSteps
	if answer == omega.No || len(sys.pending) == 0 {
		if sys.unknown {
			return min(answer, omega.Maybe)
		}
		return answer
	}
	alternatives := sys.pending[0].Parts
	sys.pending = sys.pending[1:]
	for _, alternative := range alternatives {
		answer = q.try(sys, alternative)
		if answer != omega.No {
			return answer
		}
	}
	return omega.No
}

func (q *search) assume(sys *system, c *Cond) {
	switch c.Relation {
	case NonNegative:
		q.require(sys, c.Form)
	case All:
		for _, p := range c.Parts {
			q.assume(sys, p)
		}
	case Some:
		sys.pending = append(sys.pending, c)
	}
}

// require adds f >= 0.
func (q *search) require(sys *system, f Form) {
	if !f.Valid() {
		sys.unknown = true
		return
	}
	for _, t := range f.Terms {
		if !slices.Contains(sys.atoms, t.Atom) {
			q.define(sys, t.Atom)
		}
	}
	row := make(omega.Row, 1+len(sys.atoms))
	row[0] = f.Const
	for _, t := range f.Terms {
		row[1+slices.Index(sys.atoms, t.Atom)] = t.Times
	}
	sys.rows = append(sys.rows, row)
}

func (q *search) define(sys *system, a *Atom) {
	sys.atoms = append(sys.atoms, a)
	f := a.Form()
	if a.Lo > -Inf {
		q.require(sys, f.Plus(-a.Lo))
	}
	if a.Hi < Inf {
		q.require(sys, Number(a.Hi).Sub(f))
	}
	switch s := q.space; a.Kind {
	case Unknown:
		sys.unknown = true
	case Quotient:
		remainder := a.Of.AddTimes(-a.Divisor, f)
		q.require(sys, remainder)
		q.require(sys, Number(a.Divisor-1).Sub(remainder))
	case Choice:
		q.assume(sys, s.Or(s.And(a.If, s.Equal(f, a.Of)), s.And(s.Not(a.If), s.Equal(f, a.Else))))
	}
}

package affine

import (
	"github.com/fusec/fusec/internal/budget"
	"github.com/fusec/fusec/internal/omega"
)

// A Kind is the kind of an atom.
type Kind uint8

// The kinds of atom.
const (
	Variable Kind = iota // takes every value in its interval
	Unknown              // takes some values in its interval
	Quotient             // Of / Divisor, rounded down
	Choice               // Of where If holds, and Else elsewhere
	Symbol               // a size: it takes every value in its interval, but the same one in all launches and work-items
)

// An Atom is an integer that is not a linear form of others.
type Atom struct {
	Kind Kind
	Interval
	// Tag is whatever the maker of a Variable or Unknown wants to remember of it.
	Tag      any
	Of, Else Form
	Divisor  int64
	If       *Cond
	// Extreme is -1 for a Choice known to be the lesser of its sides, and 1 for the greater.
	Extreme int64
	// Number tells the Symbols apart.
	Number int

	id      int
	depth   int
	unknown bool
}

// Form returns the form that is a.
func (a *Atom) Form() Form { return Form{Terms: []Term{{1, a}}} }

// A Space makes atoms and conditions, and keeps one copy of each. Forms of two spaces do not mix;
// a Mapper takes them from one to the other.
type Space struct {
	// Account pays for the questions that are asked in the space. It may be nil.
	Account *budget.Account

	count int
	atoms map[atomKey]*Atom
	conds map[condKey]*Cond
	// symbols is by their Number.
	symbols map[int]*Atom
}

type atomKey struct {
	of, otherwise string
	divisor       int64
	cond          *Cond
}

// NewSpace returns an empty space.
func NewSpace() *Space { return &Space{atoms: map[atomKey]*Atom{}, conds: map[condKey]*Cond{}} }

func (s *Space) number() int {
	s.count++
	return s.count
}

// New returns a new Variable or Unknown; if its interval holds one number, it returns that.
func (s *Space) New(kind Kind, in Interval, tag any) Form {
	if in.Lo == in.Hi {
		return Number(in.Lo)
	}
	return (&Atom{Kind: kind, Interval: in, Tag: tag, id: s.number(), unknown: kind == Unknown}).Form()
}

// Symbol returns the Symbol with a number, whose interval is the same wherever it is named.
func (s *Space) Symbol(number int, in Interval) Form {
	if s.symbols == nil {
		s.symbols = map[int]*Atom{}
	}
	if s.symbols[number] == nil {
		s.symbols[number] = &Atom{Kind: Symbol, Interval: in, Number: number, id: s.number()}
	}
	return s.symbols[number].Form()
}

func (s *Space) intern(a Atom) Form {
	key := atomKey{a.Of.Key(), a.Else.Key(), a.Divisor, a.If}
	if s.atoms[key] == nil {
		a.id, a.depth, a.unknown = s.number(), 1+max(a.Of.Depth(), a.Else.Depth()), !a.Of.Known() || !a.Else.Known()
		if a.If != nil {
			a.depth, a.unknown = max(a.depth, 1+a.If.depth), a.unknown || a.If.unknown
		}
		s.atoms[key] = &a
	}
	return s.atoms[key].Form()
}

// Div returns f / d rounded down, for a positive d.
func (s *Space) Div(f Form, d int64) Form {
	if !f.Valid() || d >= Inf {
		return overflowed
	}
	whole, rest := f.split(d)
	bounds := rest.Bounds()
	if bounds.Finite() && omega.Floor(bounds.Lo, d) == omega.Floor(bounds.Hi, d) {
		return whole.Plus(omega.Floor(bounds.Lo, d))
	}
	// Low digits that cannot carry do not matter: (g*a + r) / (g*e) is a / e where r/g is constant.
	for _, t := range rest.Terms {
		if g := omega.GCD(t.Times, d); g > 1 {
			if high, ok := rest.divideEvenly(g); ok {
				return whole.Add(s.Div(high, d/g))
			}
		}
	}
	if last := rest.Terms[len(rest.Terms)-1]; last.Times == 1 && last.Atom.Kind == Quotient && len(rest.Terms) == 1 {
		inner := last.Atom
		if product, ok := omega.Mul(d, inner.Divisor); ok {
			return whole.Add(s.Div(inner.Of.AddTimes(inner.Divisor, Number(rest.Const)), product))
		}
	}
	in := Everything
	if bounds.Lo > -Inf {
		in.Lo = omega.Floor(bounds.Lo, d)
	}
	if bounds.Hi < Inf {
		in.Hi = omega.Floor(bounds.Hi, d)
	}
	return whole.Add(s.intern(Atom{Kind: Quotient, Interval: in, Of: rest, Divisor: d}))
}

// split returns forms with f = d*whole + rest, where rest has no term that d divides.
func (f Form) split(d int64) (whole, rest Form) {
	whole.Const = omega.Floor(f.Const, d)
	rest.Const = f.Const - whole.Const*d
	for _, t := range f.Terms {
		if t.Times%d == 0 {
			whole.Terms = append(whole.Terms, Term{t.Times / d, t.Atom})
		} else {
			rest.Terms = append(rest.Terms, t)
		}
	}
	return whole, rest
}

// divideEvenly returns f / d rounded down, if that needs no new atom.
func (f Form) divideEvenly(d int64) (Form, bool) {
	whole, rest := f.split(d)
	b := rest.Bounds()
	return whole.Plus(omega.Floor(b.Lo, d)), b.Finite() && omega.Floor(b.Lo, d) == omega.Floor(b.Hi, d)
}

// Mod returns the remainder, from 0 to d-1, of f / d.
func (s *Space) Mod(f Form, d int64) Form { return f.AddTimes(-d, s.Div(f, d)) }

// Content returns the greatest number that divides all of a form that is not constant, and the form divided by it.
func (s *Space) Content(f Form) (int64, Form) {
	common := omega.GCD(f.Stride(), f.Const)
	return common, s.Div(f, common)
}

// Choose returns x where c holds, and y elsewhere.
func (s *Space) Choose(c *Cond, x, y Form) Form {
	return s.choose(c, x, y, x.Bounds().Join(y.Bounds()), 0)
}

func (s *Space) choose(c *Cond, x, y Form, in Interval, extreme int64) Form {
	switch {
	case c == True || x.Equal(y):
		return x
	case c == False:
		return y
	case !x.Valid() || !y.Valid():
		return overflowed
	}
	return s.intern(Atom{Kind: Choice, Interval: in, If: c, Of: x, Else: y, Extreme: extreme})
}

// Min returns the lesser of x and y.
func (s *Space) Min(x, y Form) Form {
	if s.AtMost(y, x) == True {
		return y
	}
	a, b := x.Bounds(), y.Bounds()
	return s.choose(s.AtMost(x, y), x, y, Interval{min(a.Lo, b.Lo), min(a.Hi, b.Hi)}, -1)
}

// Max returns the greater of x and y.
func (s *Space) Max(x, y Form) Form {
	if s.AtMost(x, y) == True {
		return y
	}
	a, b := x.Bounds(), y.Bounds()
	return s.choose(s.AtMost(y, x), x, y, Interval{max(a.Lo, b.Lo), max(a.Hi, b.Hi)}, 1)
}

// A Mapper makes forms and conditions again, with other forms in place of some Variables and Unknowns.
type Mapper struct {
	to    *Space
	leaf  func(*Atom) Form
	atoms map[*Atom]Form
	conds map[*Cond]*Cond
}

// Substitute returns a Mapper within s that replaces the given atoms and keeps the others.
func (s *Space) Substitute(with map[*Atom]Form) *Mapper {
	return s.mapper(func(a *Atom) Form {
		if f, ok := with[a]; ok {
			return f
		}
		return a.Form()
	})
}

// Import returns a Mapper into s that gives each atom a new copy, independent of all others. Symbols stay themselves.
func (s *Space) Import() *Mapper { return s.ImportWith(nil) }

// ImportWith is Import, but for the given atoms, which it replaces with forms of s.
func (s *Space) ImportWith(with map[*Atom]Form) *Mapper {
	return s.mapper(func(a *Atom) Form {
		if f, ok := with[a]; ok {
			return f
		}
		if a.Kind == Symbol {
			return s.Symbol(a.Number, a.Interval)
		}
		return s.New(a.Kind, a.Interval, a.Tag)
	})
}

func (s *Space) mapper(leaf func(*Atom) Form) *Mapper {
	return &Mapper{s, leaf, map[*Atom]Form{}, map[*Cond]*Cond{}}
}

// Form maps a form.
func (m *Mapper) Form(f Form) Form {
	out := Form{Const: f.Const}
	for _, t := range f.Terms {
		out = out.AddTimes(t.Times, m.atom(t.Atom))
	}
	return out
}

func (m *Mapper) atom(a *Atom) Form {
	f, ok := m.atoms[a]
	if ok {
		return f
	}
	switch a.Kind {
	case Quotient:
		f = m.to.Div(m.Form(a.Of), a.Divisor)
	case Choice:
		f = m.to.Choose(m.Cond(a.If), m.Form(a.Of), m.Form(a.Else))
	default:
		f = m.leaf(a)
	}
	m.atoms[a] = f
	return f
}

// Cond maps a condition.
func (m *Mapper) Cond(c *Cond) *Cond {
	out, ok := m.conds[c]
	if ok {
		return out
	}
	if c.Relation == NonNegative {
		out = m.to.AtLeastZero(m.Form(c.Form))
	} else {
		parts := make([]*Cond, len(c.Parts))
		for i, p := range c.Parts {
			parts[i] = m.Cond(p)
		}
		out = m.to.join(c.Relation, parts)
	}
	m.conds[c] = out
	return out
}

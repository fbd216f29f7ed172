package affine

import (
	"encoding/binary"
	"slices"

	"github.com/fusec/fusec/internal/omega"
)

// A Relation is the kind of a condition.
type Relation uint8

// The relations.
const (
	NonNegative Relation = iota // Form >= 0
	All                         // of Parts
	Some                        // of Parts
)

// A Cond is a condition on atoms.
type Cond struct {
	Relation Relation
	Form     Form
	Parts    []*Cond

	id       int
	depth    int
	unknown  bool
	negation *Cond
}

type condKey struct {
	relation Relation
	text     string
}

// The conditions that always and never hold, which all spaces share.
var (
	True  = &Cond{Relation: All}
	False = &Cond{Relation: Some}
)

// Known reports whether c depends on no Unknown atom.
func (c *Cond) Known() bool { return !c.unknown }

// Conjuncts returns the conditions that must all hold for c to.
func (c *Cond) Conjuncts() []*Cond {
	if c.Relation == All {
		return c.Parts
	}
	return []*Cond{c}
}

// Flag returns a new condition about which nothing is known.
func (s *Space) Flag(tag any) *Cond {
	return s.AtLeastZero(s.New(Unknown, Interval{0, 1}, tag).Plus(-1))
}

// AtLeastZero returns the condition f >= 0.
func (s *Space) AtLeastZero(f Form) *Cond {
	switch bounds := f.Bounds(); {
	case !f.Valid():
		return s.Flag(nil)
	case bounds.Lo >= 0:
		return True
	case bounds.Hi < 0:
		return False
	}
	// Only the high digits decide: 256*group + item < 1024 is group < 4.
	for i := -1; i < len(f.Terms); i++ {
		d := f.Stride()
		if i >= 0 {
			d = omega.Abs(f.Terms[i].Times)
		}
		if d <= 1 {
			continue
		}
		if high, ok := f.divideEvenly(d); ok {
			return s.AtLeastZero(high)
		}
	}
	if t := f.Terms[0]; len(f.Terms) == 1 && t.Atom.Kind == Quotient {
		scaled := t.Atom.Of.Times(t.Times).AddTimes(t.Atom.Divisor, Number(f.Const))
		if t.Times < 0 {
			scaled = scaled.Plus(t.Atom.Divisor - 1)
		}
		if scaled.Valid() {
			return s.AtLeastZero(scaled)
		}
	}
	key := condKey{NonNegative, f.Key()}
	if s.conds[key] == nil {
		s.conds[key] = &Cond{Form: f, id: s.number(), depth: f.Depth(), unknown: !f.Known()}
	}
	return s.conds[key]
}

// AtMost returns the condition x <= y.
func (s *Space) AtMost(x, y Form) *Cond { return s.AtLeastZero(y.Sub(x)) }

// Less returns the condition x < y.
func (s *Space) Less(x, y Form) *Cond { return s.AtMost(x.Plus(1), y) }

// Equal returns the condition x == y.
func (s *Space) Equal(x, y Form) *Cond { return s.And(s.AtMost(x, y), s.AtMost(y, x)) }

// Inside returns the condition that f lies in a finite interval.
func (s *Space) Inside(f Form, in Interval) *Cond {
	return s.And(s.AtMost(Number(in.Lo), f), s.AtMost(f, Number(in.Hi)))
}

// And returns the condition that all the parts hold.
func (s *Space) And(parts ...*Cond) *Cond { return s.join(All, parts) }

// Or returns the condition that one of the parts holds.
func (s *Space) Or(parts ...*Cond) *Cond { return s.join(Some, parts) }

func (s *Space) join(r Relation, parts []*Cond) *Cond {
	neutral, decisive := True, False
	if r == Some {
		neutral, decisive = False, True
	}
	c := &Cond{Relation: r}
	var key []byte
	for _, part := range parts {
		flat := []*Cond{part}
		if part.Relation == r {
			flat = part.Parts
		}
		earlier := c.Parts // the parts of one condition have been compared with each other
		for _, p := range flat {
			if p == decisive || p.negation != nil && slices.Contains(earlier, p.negation) {
				return decisive
			}
			if !slices.Contains(earlier, p) {
				c.Parts, key = append(c.Parts, p), binary.AppendVarint(key, int64(p.id))
				c.depth, c.unknown = max(c.depth, p.depth), c.unknown || p.unknown
			}
		}
	}
	switch k := (condKey{r, string(key)}); {
	case len(c.Parts) == 0:
		return neutral
	case len(c.Parts) == 1:
		return c.Parts[0]
	case s.conds[k] != nil:
		return s.conds[k]
	default:
		c.id, s.conds[k] = s.number(), c
		return c
	}
}

// Not returns the negation of c.
func (s *Space) Not(c *Cond) *Cond {
	switch {
	case c == True:
		return False
	case c == False:
		return True
	case c.negation != nil:
	case c.Relation == NonNegative:
		c.negation = s.AtLeastZero(c.Form.Times(-1).Plus(-1))
	default:
		parts := make([]*Cond, len(c.Parts))
		for i, p := range c.Parts {
			parts[i] = s.Not(p)
		}
		c.negation = s.join(All+Some-c.Relation, parts)
	}
	return c.negation
}

// Narrow returns the interval that a is in wherever c holds, going by the conjuncts that name only a.
func (c *Cond) Narrow(a *Atom) Interval {
	in := a.Interval
	for _, p := range c.Conjuncts() {
		if f := p.Form; p.Relation == NonNegative && len(f.Terms) == 1 && f.Terms[0].Atom == a {
			if f.Terms[0].Times > 0 {
				in.Lo = max(in.Lo, -f.Const)
			} else {
				in.Hi = min(in.Hi, f.Const)
			}
		}
	}
	return in
}

// Bounds returns an interval that holds f wherever c does, going by [Cond.Narrow].
func (c *Cond) Bounds(f Form) Interval {
	if !f.Valid() {
		return Everything
	}
	in := Interval{f.Const, f.Const}
	for _, t := range f.Terms {
		in = in.addTimes(t.Times, c.Narrow(t.Atom))
	}
	return in
}

// Highest returns a bound on an id, given a condition.
func Highest(id Form, when *Cond) int64 {
	high := id.Const
	for _, t := range id.Terms {
		high += t.Times * when.Narrow(t.Atom).Hi
	}
	for _, c := range when.Conjuncts() {
		if limit := c.Form.Add(id); c.Relation == NonNegative && limit.IsConst() {
			high = min(high, limit.Const)
		}
	}
	return high
}

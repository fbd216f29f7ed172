package sizes

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fusec/fusec/internal/affine"
	"github.com/fusec/fusec/internal/omega"
	"github.com/fusec/fusec/ir"
)

// The proofs know only linear forms. Within a class of sizes, each expression of a Problem is one:
//
//	(n + 255) / 256 * 256       256 * q, where q is a quotient of the symbol n
//	4 * rows * cols             4 * p, where p is a symbol of its own
//	min(n / 256, 1024)          1024, on the condition that n / 256 is not less, as it now is not

// A Span is the values that one size takes in a class: the multiples of Step from Least to Most.
type Span struct {
	Least, Most, Step int64
	// Firm is set if the code would be worse for a narrower one, even if no larger size fits.
	Firm bool
}

// A Class is a Problem over a range of sizes, with its expressions as symbolic forms of one space.
type Class struct {
	Problem *Problem
	Space   *affine.Space
	// Scalars, Extents and Buffers are as in the Problem.
	Scalars map[int]affine.Form
	Extents map[int][3]*affine.Form
	Buffers map[int]affine.Form
	// Conditions are what the forms rest on, and what has been required since.
	Conditions []Condition

	sizes   []affine.Form
	symbols []symbol
	fault   error
}

type symbol struct {
	expr *Expr
	form affine.Form
	// factors is set for a product.
	factors []affine.Form
}

// Refuse returns an error that wraps [ErrNoRange].
func Refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrNoRange, fmt.Sprintf(format, args...))
}

// NewClass returns the class in which each size has a span, which holds its present value.
func NewClass(p *Problem, spans []Span) (*Class, error) {
	c := &Class{Problem: p, Space: affine.NewSpace(), Scalars: map[int]affine.Form{}, Extents: map[int][3]*affine.Form{}, Buffers: map[int]affine.Form{}}
	for i, span := range spans {
		c.Require(Var(i), span.Least, span.Most)
		size := Var(i)
		if span.Step > 1 {
			c.Require(Apply(Rem, size, Int(span.Step)), 0, 0)
			size = Apply(Div, size, Int(span.Step))
		}
		steps := affine.Interval{Lo: -omega.Floor(-span.Least, span.Step), Hi: omega.Floor(span.Most, span.Step)}
		c.sizes = append(c.sizes, c.symbol(size, steps).Times(span.Step))
	}
	// In order, so that each run gives the symbols the same numbers.
	for _, slot := range slices.Sorted(maps.Keys(p.Scalars)) {
		c.Scalars[slot] = c.form(p.Scalars[slot])
	}
	for _, command := range slices.Sorted(maps.Keys(p.Extents)) {
		var forms [3]*affine.Form
		for d, e := range p.Extents[command] {
			if e != nil {
				forms[d] = new(c.form(e))
			}
		}
		c.Extents[command] = forms
	}
	for _, place := range slices.Sorted(maps.Keys(p.Buffers)) {
		c.Buffers[place] = c.form(p.Buffers[place])
	}
	return c, c.fault
}

// ExtentsOf returns what follows the sizes in the range of a node that is one command. The class may be nil.
func (c *Class) ExtentsOf(n *ir.Node) (extents [3]*affine.Form) {
	if c == nil || len(n.Commands) != 1 {
		return extents
	}
	return c.Extents[n.Commands[0]]
}

// ExtentsKey returns a string that is equal for nodes with equal [Class.ExtentsOf].
func (c *Class) ExtentsKey(n *ir.Node) (key string) {
	for d, f := range c.ExtentsOf(n) {
		if f != nil {
			key += fmt.Sprintf("%d%q", d, f.Key())
		}
	}
	return key
}

// Require adds a condition, unless the class has it.
func (c *Class) Require(e *Expr, least, most int64) {
	i := slices.IndexFunc(c.Conditions, func(old Condition) bool { return old.Expr.equal(e) })
	if i < 0 {
		c.Conditions = append(c.Conditions, Condition{e, least, most})
		return
	}
	c.Conditions[i].Least, c.Conditions[i].Most = max(c.Conditions[i].Least, least), min(c.Conditions[i].Most, most)
}

// RequireAtMost adds the condition that one symbolic form is at most another, unless that is always so.
func (c *Class) RequireAtMost(f, g affine.Form) {
	if c.Space.Possible(c.Space.Less(g, f)) != omega.No {
		excess := f.Sub(g)
		c.Require(c.Expr(excess.Plus(-excess.Const)), -Limit, -excess.Const)
	}
}

// RequireMultiple adds the condition that a number divides a symbolic form, unless it always does.
func (c *Class) RequireMultiple(f affine.Form, of int64) {
	if omega.GCD(f.Stride(), f.Const)%of != 0 {
		c.Require(Apply(Rem, c.Expr(f), Int(of)), 0, 0)
	}
}

// Holds reports whether some sizes meet all the conditions.
func (c *Class) Holds(values []int64) bool {
	return AllHold(c.Conditions, values)
}

func (e *Expr) equal(other *Expr) bool {
	if e == nil || other == nil {
		return e == other
	}
	return e.Op == other.Op && e.Value == other.Value && e.X.equal(other.X) && e.Y.equal(other.Y)
}

func (c *Class) symbol(e *Expr, in affine.Interval, factors ...affine.Form) affine.Form {
	if in.Lo == in.Hi {
		return affine.Number(in.Lo)
	}
	if i := slices.IndexFunc(c.symbols, func(s symbol) bool { return s.expr.equal(e) }); i >= 0 {
		return c.symbols[i].form
	}
	f := c.Space.Symbol(len(c.symbols), in)
	c.symbols = append(c.symbols, symbol{e, f, factors})
	return f
}

// Symbol returns the value of the symbol with a number.
func (c *Class) Symbol(number int) *Expr { return c.symbols[number].expr }

// MostElements bounds a count, unless it is larger now, so that an index and a stride past that fit 32 bits.
const MostElements = 1 << 30

// largest bounds every form, and leaves the proofs room to scale it.
const largest = 1 << 48

func (c *Class) form(e *Expr) affine.Form {
	if _, ok := e.Eval(c.Problem.Values); !ok {
		c.fault = Refuse("an expression of the sizes has no value")
		return affine.Form{}
	}
	f, ok := c.derive(e)
	if !ok || !f.Bounds().Within(affine.Interval{Lo: -largest, Hi: largest}) {
		c.fault = Refuse("%s cannot be bounded", e.Format(c.Problem.Names))
		return affine.Form{}
	}
	return f
}

func (c *Class) derive(e *Expr) (affine.Form, bool) {
	switch e.Op {
	case Const:
		return affine.Number(e.Value), true
	case Variable:
		return c.sizes[e.Value], true
	}
	x, y := c.form(e.X), c.form(e.Y)
	switch e.Op {
	case Add:
		return x.Add(y), true
	case Sub:
		return x.Sub(y), true
	case Mul:
		return c.product(x, y)
	case Min, Max:
		left, _ := e.X.Eval(c.Problem.Values)
		right, _ := e.Y.Eval(c.Problem.Values)
		// Where they are equal, the constant is the simpler side.
		if left > right || left == right && y.IsConst() == (e.Op == Min) {
			x, y = y, x
		}
		c.RequireAtMost(x, y)
		if e.Op == Min {
			return x, true
		}
		return y, true
	}
	return c.division(e, x, y)
}

func (c *Class) division(e *Expr, x, y affine.Form) (affine.Form, bool) {
	dividend := x.Bounds()
	switch {
	case x.IsConst() && y.IsConst():
		n, ok := e.Eval(c.Problem.Values)
		return affine.Number(n), ok
	case y.Bounds().Lo < 1:
		return affine.Form{}, false
	case dividend.Lo < 0 || !y.IsConst(): // a form's quotient rounds down, and has a constant divisor
		return c.symbol(e, dividend.Join(affine.Interval{})), true
	case e.Op == Div:
		return c.Space.Div(x, y.Const), true
	}
	return c.Space.Mod(x, y.Const), true
}

// product gives 4*rows * cols and cols * rows one symbol.
func (c *Class) product(x, y affine.Form) (affine.Form, bool) {
	switch {
	case x.IsConst():
		return y.Times(x.Const), true
	case y.IsConst():
		return x.Times(y.Const), true
	}
	m, x := c.Space.Content(x)
	n, y := c.Space.Content(y)
	if x.Key() > y.Key() {
		x, y = y, x
	}
	in, ok := x.Bounds().Times(y.Bounds())
	e := Apply(Mul, c.Expr(x), c.Expr(y))
	if now, _ := e.Eval(c.Problem.Values); ok && in.Hi > MostElements/m/n && now <= MostElements/m/n {
		in.Hi = MostElements / m / n
		c.Require(e, in.Lo, in.Hi)
	}
	return c.symbol(e, in, x, y).Times(m).Times(n), ok
}

// Quotient returns the form whose product with a divisor that is not constant is f.
func (c *Class) Quotient(f, divisor affine.Form) (affine.Form, bool) {
	if f.IsConst() {
		return f, false
	}
	m, f := c.Space.Content(f)
	n, divisor := c.Space.Content(divisor)
	if f.Equal(divisor) {
		return affine.Number(m / n), m%n == 0
	}
	for _, s := range c.symbols {
		if i := slices.IndexFunc(s.factors, divisor.Equal); i >= 0 && s.form.Equal(f) {
			return s.factors[1-i].Times(m / n), m%n == 0
		}
	}
	return f, false
}

// Expr returns the expression for a symbolic form.
func (c *Class) Expr(f affine.Form) *Expr {
	var sum *Expr
	for _, t := range f.Terms {
		term := c.atom(t.Atom)
		if t.Times != 1 {
			term = Apply(Mul, term, Int(t.Times))
		}
		if sum != nil {
			term = Apply(Add, sum, term)
		}
		sum = term
	}
	if sum == nil {
		return Int(f.Const)
	}
	return sum.Plus(f.Const)
}

func (c *Class) atom(a *affine.Atom) *Expr {
	if a.Kind == affine.Symbol {
		return c.symbols[a.Number].expr
	}
	// Shifted to be positive, the dividend rounds down.
	shift := min(omega.Floor(a.Of.Bounds().Lo, a.Divisor), 0)
	return Apply(Div, c.Expr(a.Of.AddTimes(-shift, affine.Number(a.Divisor))), Int(a.Divisor)).Plus(shift)
}

// Count returns the expression for one more than a finite ceiling: how many numbers from 0 on are under it.
func (c *Class) Count(ceiling affine.Ceiling) (count *Expr) {
	positive := false
	for _, least := range ceiling {
		var each *Expr
		for _, f := range least {
			each = each.With(Min, c.Expr(f.Plus(1)))
		}
		count = count.With(Max, each)
		positive = positive || !slices.ContainsFunc(least, func(f affine.Form) bool { return f.Bounds().Lo < -1 })
	}
	if positive {
		return count
	}
	return count.With(Max, Int(0))
}

// Plus returns e + n.
func (e *Expr) Plus(n int64) *Expr {
	switch {
	case n == 0:
		return e
	case n < 0:
		return Apply(Sub, e, Int(-n))
	}
	return Apply(Add, e, Int(n))
}

// With returns the Min or the Max of two expressions, of which the first may be nil.
func (e *Expr) With(op Op, other *Expr) *Expr {
	if e == nil || e.equal(other) {
		return other
	}
	return Apply(op, e, other)
}

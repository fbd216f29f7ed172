// Package sizes is the vocabulary of sizes that change: expressions over them, what the passes are told of a graph that has
// some, and what they answer with a plan that holds for a range of them.
package sizes

import (
	"fmt"
	"math"
	"math/bits"
)

// An Op is what an [Expr] computes.
type Op string

// The operations. Division truncates, as in C. An operation with a Real anywhere in it is done in float64.
const (
	Const    Op = "const"    // Value
	Real     Op = "real"     // the float64 whose bits are Value
	Variable Op = "variable" // the size with the index Value
	Add      Op = "+"
	Sub      Op = "-"
	Mul      Op = "*"
	Div      Op = "/"
	Rem      Op = "%"
	Min      Op = "min"
	Max      Op = "max"
)

// An Expr is a function of some sizes. It is never changed once made.
type Expr struct {
	Op    Op    `json:"op"`
	Value int64 `json:"value,omitempty"`
	X     *Expr `json:"x,omitempty"`
	Y     *Expr `json:"y,omitempty"`
}

// Int returns a constant.
func Int(n int64) *Expr { return &Expr{Op: Const, Value: n} }

// Float returns a constant that is not an integer.
func Float(x float64) *Expr { return &Expr{Op: Real, Value: int64(math.Float64bits(x))} }

// Var returns the size with an index.
func Var(index int) *Expr { return &Expr{Op: Variable, Value: int64(index)} }

// Apply returns an operation on two expressions.
func Apply(op Op, x, y *Expr) *Expr { return &Expr{Op: op, X: x, Y: y} }

// IsReal reports whether the value is a float.
func (e *Expr) IsReal() bool { return e.Op == Real || e.X != nil && (e.X.IsReal() || e.Y.IsReal()) }

// Limit bounds the magnitude of every integer in an evaluation.
const Limit = 1 << 61

// Eval returns the value of an integer expression. It has none if it divides by zero, passes [Limit], or is malformed.
func (e *Expr) Eval(values []int64) (_ int64, ok bool) {
	switch {
	case e == nil:
		return 0, false
	case e.Op == Const:
		return bounded(e.Value)
	case e.Op == Variable && e.Value >= 0 && e.Value < int64(len(values)):
		return bounded(values[e.Value])
	}
	x, hasX := e.X.Eval(values)
	y, hasY := e.Y.Eval(values)
	switch {
	case !hasX || !hasY:
	case e.Op == Add:
		return bounded(x + y)
	case e.Op == Sub:
		return bounded(x - y)
	case e.Op == Mul:
		high, low := bits.Mul64(uint64(max(x, -x)), uint64(max(y, -y)))
		return x * y, high == 0 && low <= Limit
	case e.Op == Div && y != 0:
		return x / y, true
	case e.Op == Rem && y != 0:
		return x % y, true
	case e.Op == Min:
		return min(x, y), true
	case e.Op == Max:
		return max(x, y), true
	}
	return 0, false
}

func bounded(n int64) (int64, bool) { return n, -Limit <= n && n <= Limit }

// EvalReal is Eval for any expression, as a float.
func (e *Expr) EvalReal(values []int64) (_ float64, ok bool) {
	if e.Op == Real {
		return math.Float64frombits(uint64(e.Value)), true
	}
	if !e.IsReal() {
		n, ok := e.Eval(values)
		return float64(n), ok
	}
	x, hasX := e.X.EvalReal(values)
	y, hasY := e.Y.EvalReal(values)
	ok = hasX && hasY
	switch e.Op {
	case Add:
		return x + y, ok
	case Sub:
		return x - y, ok
	case Mul:
		return x * y, ok
	case Div:
		return x / y, ok && y != 0
	case Rem:
		return math.Mod(x, y), ok && y != 0
	case Min:
		return min(x, y), ok
	}
	return max(x, y), ok
}

// Substitute returns the expression with another in place of each size.
func (e *Expr) Substitute(with func(index int) *Expr) *Expr {
	switch {
	case e.Op == Variable:
		return with(int(e.Value))
	case e.X == nil:
		return e
	}
	return Apply(e.Op, e.X.Substitute(with), e.Y.Substitute(with))
}

func (e *Expr) String() string {
	if e == nil {
		return "<nil>"
	}
	return e.Format(nil)
}

// Format writes the expression as a graph file would, with some names for the sizes.
func (e *Expr) Format(names []string) string {
	switch e.Op {
	case Const:
		return fmt.Sprint(e.Value)
	case Real:
		return fmt.Sprintf("%#g", math.Float64frombits(uint64(e.Value)))
	case Variable:
		if e.Value < int64(len(names)) {
			return names[e.Value]
		}
		return fmt.Sprint("size", e.Value)
	case Min, Max:
		return fmt.Sprintf("%s(%s, %s)", e.Op, e.X.Format(names), e.Y.Format(names))
	}
	operand := func(x *Expr, binds int) string {
		if x.binding() < binds {
			return "(" + x.Format(names) + ")"
		}
		return x.Format(names)
	}
	return fmt.Sprintf("%s %s %s", operand(e.X, e.binding()), e.Op, operand(e.Y, e.binding()+1))
}

// binding says how tightly an operation holds its operands.
func (e *Expr) binding() int {
	switch e.Op {
	case Add, Sub:
		return 0
	case Mul, Div, Rem:
		return 1
	}
	return 2
}

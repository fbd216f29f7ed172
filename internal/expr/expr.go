// Package expr evaluates the arithmetic of graph files. Integers are exact and their division truncates;
// an operation with a float in it is done in float64.
package expr

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/suggest"
)

// Names gives the values of parameters and counters.
type Names map[string]number.Number

const (
	maxDepth = 64
	maxBits  = 1024 // of an integer; no type holds a larger one
)

var (
	token       = regexp.MustCompile(`^\s*(0[xX][\da-fA-F_.]+(?:[pP][-+]?)?\w*|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d)?\w*|\.?[\pL_][\pL\pN_]*|\S)`)
	namePattern = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
	integer     = regexp.MustCompile(`^(?:0x([\da-f]+)|0o([0-7]+)|0b([01]+)|(\d+))(?:u?l{0,2}|l{1,2}u)$`)
	errZero     = errors.New("it divides by zero")
	errLarge    = errors.New("an integer in it is too large")
)

// IsName reports whether an expression could refer to s.
func IsName(s string) bool { return namePattern.MatchString(s) }

// Eval returns the value of an expression.
func Eval(text string, names Names) (number.Number, error) {
	n, _, err := Follow(text, names, nil)
	return n, err
}

// A parser keeps the first error, and ends its input there.
type parser struct {
	token, rest string
	names       Names
	formulas    Formulas
	depth       int
	err         error
}

func (p *parser) fail(err error) number.Number {
	if p.err == nil {
		p.err = err
	}
	p.token, p.rest = "", ""
	return number.Int(1)
}

func (p *parser) advance() (old string) {
	old, p.token = p.token, ""
	if m := token.FindStringSubmatch(p.rest); m != nil {
		p.token, p.rest = m[1], p.rest[len(m[0]):]
	}
	return old
}

func (p *parser) accept(token string) bool {
	if p.token != token {
		return false
	}
	p.advance()
	return true
}

var levels = [][]string{{"+", "-"}, {"*", "/", "%"}}

func (p *parser) binary(level int) term {
	if level == len(levels) {
		return p.unary()
	}
	x := p.binary(level + 1)
	for slices.Contains(levels[level], p.token) {
		op := p.advance()
		x = p.combine(op, x, p.binary(level+1))
	}
	return x
}

func (p *parser) unary() term {
	p.depth++
	if p.depth > maxDepth {
		return term{Number: p.fail(fmt.Errorf("it nests more than %d deep", maxDepth))}
	}
	defer func() { p.depth-- }()
	switch t := p.advance(); {
	case t == "":
		return term{Number: p.fail(errors.New("a value is missing"))}
	case t == "+":
		return p.unary()
	case t == "-":
		return p.combine("*", term{Number: number.Int(-1)}, p.unary())
	case t == "(":
		x := p.binary(0)
		if !p.accept(")") {
			return term{Number: p.fail(errors.New("a ) is missing"))}
		}
		return x
	case p.token == "(" && IsName(t):
		return p.call(t)
	default:
		return term{p.atom(t), p.formulas[t]}
	}
}

func (p *parser) atom(t string) number.Number {
	if n, ok := p.names[t]; ok {
		return n
	}
	switch strings.ToLower(strings.TrimPrefix(t, ".")) { // YAML writes .inf and .nan
	case "inf", "infinity":
		return number.Number{Float: math.Inf(1)}
	case "nan":
		return number.Number{Float: math.Float64frombits(0x7ff8 << 48)}
	}
	if IsName(t) {
		return p.fail(fmt.Errorf("%q is not a parameter%s", t, suggest.Nearest(t, slices.Collect(maps.Keys(p.names)))))
	}
	digits := strings.ReplaceAll(strings.ToLower(t), "_", "")
	if len(digits) > maxBits {
		return p.fail(errLarge)
	}
	m := integer.FindStringSubmatch(digits)
	for i, base := range []int{16, 8, 2, 10} {
		if m != nil && m[i+1] != "" {
			whole, _ := new(big.Int).SetString(m[i+1], base)
			return p.bounded(whole)
		}
	}
	x, err := strconv.ParseFloat(strings.TrimSuffix(digits, "f"), 64)
	if err != nil {
		return p.fail(fmt.Errorf("%q is not a number that a double holds", t))
	}
	return number.Number{Float: x}
}

func (p *parser) call(name string) term {
	var args []term
	for p.advance(); len(args) == 0 || p.accept(","); {
		args = append(args, p.binary(0))
	}
	switch {
	case name != "min" && name != "max" && name != "pow":
		return term{Number: p.fail(fmt.Errorf("%q is not a function; there is min, max, pow", name))}
	case !p.accept(")"):
		return term{Number: p.fail(errors.New("a ) is missing"))}
	case len(args) < 2 || name == "pow" && len(args) > 2:
		return term{Number: p.fail(fmt.Errorf("%s cannot take %d arguments", name, len(args)))}
	}
	x := args[0]
	for _, y := range args[1:] {
		x = p.combine(name, x, y)
	}
	return x
}

func (p *parser) apply(op string, x, y number.Number) number.Number {
	if (op == "/" || op == "%") && y.Float64() == 0 {
		return p.fail(errZero)
	}
	if x.Int == nil || y.Int == nil || op == "pow" && y.Int.Sign() < 0 {
		return number.Number{Float: floats(op, x.Float64(), y.Float64())}
	}
	z := new(big.Int)
	switch op {
	case "+":
		z.Add(x.Int, y.Int)
	case "-":
		z.Sub(x.Int, y.Int)
	case "*":
		z.Mul(x.Int, y.Int)
	case "/":
		z.Quo(x.Int, y.Int)
	case "%":
		z.Rem(x.Int, y.Int)
	case "pow":
		if x.Int.BitLen() > 1 && y.Float64() > maxBits {
			return p.fail(errLarge)
		}
		z.Exp(x.Int, y.Int, nil)
	default:
		z = x.Int
		if (x.Int.Cmp(y.Int) > 0) == (op == "min") {
			z = y.Int
		}
	}
	return p.bounded(z)
}

func (p *parser) bounded(z *big.Int) number.Number {
	if z.BitLen() > maxBits {
		return p.fail(errLarge)
	}
	return number.Number{Int: z}
}

func floats(op string, x, y float64) float64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "%":
		return math.Mod(x, y)
	case "pow":
		return math.Pow(x, y)
	case "min":
		return min(x, y)
	}
	return max(x, y)
}

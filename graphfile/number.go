package graphfile

import (
	"math"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec/internal/expr"
	"github.com/fusec/fusec/internal/number"
)

// People write a size as 1e6, and then expect (n + 255) / 256 to truncate, and 1 / n as a float not to.
// So such a parameter has two readings, and what the number is wanted for picks between them.
type reading int

const (
	asFloat reading = iota
	asInteger
)

func readingFor(t number.Type) reading {
	if t.IsFloat() {
		return asFloat
	}
	return asInteger
}

var scientific = regexp.MustCompile(`^\s*[-+]?[\d_.]+[eE]\+?\d+\s*$`)

// define gives a parameter both its readings.
func (l *loader) define(name string, at *yaml.Node, text, what string) {
	float, floatFormula := l.follow(at, text, what, asFloat)
	integer, formula, err := expr.Follow(text, l.names[asInteger], l.formulas[asInteger])
	if err != nil { // a quotient has become zero, so the parameter is for floats
		integer, formula = float, floatFormula
	} else if whole, ok := float.Whole(); ok && scientific.MatchString(text) && whole.BitLen() <= 53 {
		integer = number.Number{Int: whole}
	}
	l.names[asFloat][name], l.names[asInteger][name] = float, integer
	l.formulas[asFloat][name], l.formulas[asInteger][name] = floatFormula, formula
	l.declare(name, at)
}

// hide keeps the present meaning of a name, and returns the function that brings it back.
func (l *loader) hide(name string) (restore func()) {
	float, had := l.names[asFloat][name]
	integer, floatFormula, formula := l.names[asInteger][name], l.formulas[asFloat][name], l.formulas[asInteger][name]
	l.formulas[asFloat][name], l.formulas[asInteger][name] = nil, nil
	return func() {
		l.names[asFloat][name], l.names[asInteger][name] = float, integer
		l.formulas[asFloat][name], l.formulas[asInteger][name] = floatFormula, formula
		if !had {
			delete(l.names[asFloat], name)
			delete(l.names[asInteger], name)
		}
	}
}

func (l *loader) eval(at *yaml.Node, text, what string, as reading) number.Number {
	n, formula := l.follow(at, text, what, as)
	if formula != nil {
		l.fail(at, "%s cannot follow a size, as %q does; only a global size, a count and a scalar argument can", what, text)
	}
	return n
}

func (l *loader) isNumber(text string) bool {
	_, err := expr.Eval(text, l.names[asFloat])
	return err == nil
}

// forC returns the value of an expression as C writes it. Nothing says which reading is wanted there.
func (l *loader) forC(at *yaml.Node, text string) string {
	float, integer := l.eval(at, text, "options", asFloat), l.eval(at, text, "options", asInteger)
	spelled := integer.String()
	switch {
	case float.Float64() != integer.Float64() && float.String() != spelled:
		l.fail(at, "options: ${%s} is %v in floats and %v in integers; write its parameters as 1000 or 1000.0, not 1e3", text, float, integer)
	case integer.Int == nil && !strings.ContainsAny(spelled, ".eIN"):
		return spelled + ".0"
	}
	return strings.NewReplacer("Inf", "INFINITY", "NaN", "NAN").Replace(spelled)
}

// leaves counts the numbers in a number, or in lists of them. Aliases may stand for far more than anything
// needs, so they are counted before any is evaluated.
func (l *loader) leaves(n *yaml.Node, depth int) (count int) {
	if n.Kind != yaml.SequenceNode {
		return 1
	}
	if depth >= maxNesting {
		l.fail(n, "lists nest more than %d deep", maxNesting)
	}
	for _, item := range n.Content {
		count += l.leaves(item, depth+1)
	}
	return count
}

// numbers appends to a list a number, or lists of them. The reading of each is chosen by its index.
func (l *loader) numbers(list []number.Number, n *yaml.Node, what string, as func(i int) reading) []number.Number {
	if n.Kind != yaml.SequenceNode {
		return append(list, l.eval(n, l.text(n, what), what, as(len(list))))
	}
	for _, item := range n.Content {
		list = l.numbers(list, item, what, as)
	}
	return list
}

// lanes reads numbers that are all for one type.
func (l *loader) lanes(n *yaml.Node, what string, t number.Type) []number.Number {
	l.must(n, l.ctx.Err())
	return l.numbers(nil, n, what, func(int) reading { return readingFor(t) })
}

func (l *loader) natural(at *yaml.Node, text, what string) int {
	return l.whole(at, l.eval(at, text, what, asInteger), what)
}

const maxCount = math.MaxInt64 >> 16

func (l *loader) whole(at *yaml.Node, n number.Number, what string) int {
	whole, ok := n.Whole()
	if !ok || whole.Sign() < 0 || !whole.IsInt64() || whole.Int64() > maxCount {
		l.fail(at, "%s must be a whole number from 0 to 2^47, not %v", what, n)
	}
	return int(whole.Int64())
}

func (l *loader) count(n *yaml.Node, what string) int { return l.natural(n, l.text(n, what), what) }

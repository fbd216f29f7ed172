package graphfile

import (
	"maps"
	"slices"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/expr"
	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/internal/suggest"
)

// A parameter that is a size has a formula as well as a value, and so has each later one that is computed from it. Where a command
// takes a [fusec.Size], it gets that formula. Anywhere else but in a buffer's count, a number that has a formula is an error, since it
// would silently stay as it was. Each [reading] has formulas of its own, so a change gives what --set would have.

type sizing struct {
	sizeNames []string
	formulas  [2]expr.Formulas      // by reading
	made      map[string]fusec.Size // by their text
}

// declareSizes notes which parameters are sizes.
func (l *loader) declareSizes(listed *yaml.Node, more []string, params mapping) {
	names := lo.Map(oneOrMore(listed), func(n *yaml.Node, _ int) string { return l.text(n, "a size") })
	l.sizing = sizing{sizeNames: lo.Uniq(append(names, more...)), formulas: [2]expr.Formulas{{}, {}}, made: map[string]fusec.Size{}}
	for _, name := range l.sizeNames {
		if params.values[name] == nil {
			l.fail(listed, "the size %q is not a parameter%s", name, suggest.Nearest(name, slices.Collect(maps.Keys(params.values))))
		}
	}
}

// declare makes a size of a parameter that has just been defined, if it is to be one.
func (l *loader) declare(name string, at *yaml.Node) {
	i := slices.Index(l.sizeNames, name)
	if i < 0 {
		return
	}
	if l.names[asInteger][name].Int == nil {
		l.fail(at, "the size %s must be an integer", name)
	}
	l.Sizes = lo.Assign(l.Sizes, map[string]fusec.Size{name: fusec.NewSize(name, l.whole(at, l.names[asInteger][name], name))})
	l.formulas[asInteger][name], l.formulas[asFloat][name] = sizes.Var(i), sizes.Var(i)
	if l.names[asFloat][name].Int == nil {
		l.formulas[asFloat][name] = sizes.Apply(sizes.Mul, sizes.Float(1), sizes.Var(i))
	}
}

// follow returns the value of an expression, and its formula, or nil if it follows no size.
func (l *loader) follow(at *yaml.Node, text, what string, as reading) (number.Number, *sizes.Expr) {
	n, formula, err := expr.Follow(text, l.names[as], l.formulas[as])
	if err != nil {
		l.fail(at, "%s: %w", what, err)
	}
	return n, formula
}

// sizedCount reads a count that may follow sizes.
func (l *loader) sizedCount(n *yaml.Node, what string) (int, *sizes.Expr) {
	first, formula := l.follow(n, l.text(n, what), what, asInteger)
	return l.whole(n, first, what), formula
}

// size returns the Size for a formula.
func (l *loader) size(formula *sizes.Expr) fusec.Size {
	text := formula.Format(l.sizeNames)
	if _, ok := l.made[text]; !ok {
		l.made[text] = fusec.SizeOf(text, lo.Map(l.sizeNames, func(name string, _ int) fusec.Size { return l.Sizes[name] })...)
	}
	return l.made[text]
}

package graphfile

import (
	"maps"
	"slices"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/fusec/fusec"
	"github.com/fusec/fusec/internal/expr"
	"github.com/fusec/fusec/internal/sizes"
	"github.com/fusec/fusec/internal/suggest"
)

// A parameter that is a size has a formula as well as a value, and so has each later one that is computed from it. Where a command
// takes a [fusec.Size], it gets that formula. Anywhere else but in a buffer, a number that has a formula is an error, since it would
// silently stay as it was.

type sizing struct {
	sizeNames []string
	formulas  expr.Formulas
	made      map[string]fusec.Size // by their text
	// fixing is set where sizes may be taken as they now are.
	fixing bool
}

// declareSizes notes which parameters are sizes.
func (l *loader) declareSizes(listed *yaml.Node, more []string, params mapping) {
	names := lo.Map(oneOrMore(listed), func(n *yaml.Node, _ int) string { return l.text(n, "a size") })
	l.sizing = sizing{sizeNames: lo.Uniq(append(names, more...)), formulas: expr.Formulas{}, made: map[string]fusec.Size{}}
	for _, name := range l.sizeNames {
		if params.values[name] == nil {
			l.fail(listed, "the size %q is not a parameter%s", name, suggest.Nearest(name, slices.Collect(maps.Keys(params.values))))
		}
	}
}

// follow gives a parameter that has just been defined its formula, if it has one.
func (l *loader) follow(name string, at *yaml.Node, text string) {
	i := slices.Index(l.sizeNames, name)
	if i < 0 {
		l.formulas[name] = l.formula(at, text, name)
		return
	}
	if l.names[asInteger][name].Int == nil {
		l.fail(at, "the size %s must be an integer", name)
	}
	l.Sizes = lo.Assign(l.Sizes, map[string]fusec.Size{name: fusec.NewSize(name, l.natural(at, name, name))})
	l.formulas[name] = sizes.Var(i)
}

// formula returns an expression as a function of the sizes, or nil if it follows none.
func (l *loader) formula(at *yaml.Node, text, what string) *sizes.Expr {
	if len(l.sizeNames) == 0 {
		return nil
	}
	if _, err := expr.Eval(text, l.names[asInteger]); err != nil { // it is for floats, or its reader reports the fault
		return nil
	}
	_, formula, err := expr.Follow(text, l.names[asInteger], l.formulas)
	if err != nil {
		l.fail(at, "%s: %w", what, err)
	}
	return formula
}

// size returns the Size for a formula.
func (l *loader) size(formula *sizes.Expr) fusec.Size {
	text := formula.Format(l.sizeNames)
	if _, ok := l.made[text]; !ok {
		l.made[text] = fusec.SizeOf(text, lo.Map(l.sizeNames, func(name string, _ int) fusec.Size { return l.Sizes[name] })...)
	}
	return l.made[text]
}

// formulaOf is formula for a node, which may be no number.
func (l *loader) formulaOf(n *yaml.Node, what string) *sizes.Expr {
	if isNull(n) || n.Kind != yaml.ScalarNode {
		return nil
	}
	return l.formula(n, n.Value, what)
}

// fixed calls f, which may take the sizes as they now are.
func (l *loader) fixed(f func()) {
	was := l.fixing
	l.fixing = true
	f()
	l.fixing = was
}

// mustBeFixed fails if an expression follows sizes where nothing can.
func (l *loader) mustBeFixed(at *yaml.Node, text, what string) {
	if !l.fixing && l.formula(at, text, what) != nil {
		l.fail(at, "%s cannot follow a size, as %q does; only a global size, a count and a scalar argument can", what, text)
	}
}

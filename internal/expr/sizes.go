package expr

import (
	"errors"
	"fmt"

	"github.com/fusec/fusec/internal/number"
	"github.com/fusec/fusec/internal/sizes"
)

// Formulas gives the expression behind each name that follows sizes.
type Formulas map[string]*sizes.Expr

// maxTerms bounds a formula, which an update evaluates, and which doubles with each name that is used twice.
const maxTerms = 1000

// A term is a value as it now is, and as a function of sizes if it follows any.
type term struct {
	number.Number
	formula *sizes.Expr
}

// Follow is Eval, and also returns the value as a function of sizes, or nil if it follows none.
func Follow(text string, names Names, formulas Formulas) (number.Number, *sizes.Expr, error) {
	p := &parser{rest: text, names: names, formulas: formulas}
	p.advance()
	t := p.binary(0)
	if p.token != "" {
		p.fail(fmt.Errorf("%q is not expected", p.token))
	}
	if p.err != nil {
		return number.Number{}, nil, fmt.Errorf("in %q: %w", text[:min(len(text), 200)], p.err)
	}
	return t.Number, t.formula, nil
}

// combine applies an operation.
func (p *parser) combine(op string, x, y term) term {
	result := term{Number: p.apply(op, x.Number, y.Number)}
	if x.formula == nil && y.formula == nil {
		return result
	}
	result.formula = sizes.Apply(sizes.Op(op), p.formulaOf(x), p.formulaOf(y))
	if op == "pow" {
		p.fail(errors.New("pow cannot take a size; write the product"))
	} else if terms(result.formula) > maxTerms {
		p.fail(fmt.Errorf("as a function of sizes it has more than %d terms", maxTerms))
	}
	return result
}

func (p *parser) formulaOf(t term) *sizes.Expr {
	switch {
	case t.formula != nil:
		return t.formula
	case t.Int == nil:
		return sizes.Float(t.Float)
	case !t.Int.IsInt64():
		p.fail(errLarge)
	}
	return sizes.Int(t.Int.Int64())
}

func terms(e *sizes.Expr) int {
	if e.X == nil {
		return 1
	}
	return terms(e.X) + terms(e.Y)
}

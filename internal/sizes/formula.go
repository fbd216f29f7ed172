package sizes

import (
	"slices"

	"github.com/samber/lo"
)

// A Parameter is a size that an update can change. It is known by its address.
type Parameter struct {
	Name  string
	First int64
}

// A Formula is an expression with the parameters that its sizes stand for.
type Formula struct {
	*Expr
	Parameters []*Parameter
}

// Times returns the formula for a multiple.
func (f Formula) Times(n int64) *Formula { return &Formula{Apply(Mul, f.Expr, Int(n)), f.Parameters} }

// Among returns the expression over a list that has all its parameters.
func (f Formula) Among(all []*Parameter) *Expr {
	return f.Substitute(func(i int) *Expr { return Var(slices.Index(all, f.Parameters[i])) })
}

func (f Formula) String() string {
	return f.Format(lo.Map(f.Parameters, func(p *Parameter, _ int) string { return p.Name }))
}
